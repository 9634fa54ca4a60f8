"""Arguments and options that mean the same in every command that reads text."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from aboveboard.cli.bundles import bundled
from aboveboard.errors import InputError

if TYPE_CHECKING:
    from aboveboard.reader.options import ReaderOptions

EngineKind = Literal["vllm", "llama.cpp", "systemone"]
PrecisionName = Literal["auto", "float32", "bfloat16", "int8"]

Pack = Annotated[str, typer.Argument(metavar="PACK", help="A built-in pack's name, or a JSON file of questions.")]
Items = Annotated[Path, typer.Argument(metavar="FILE", help='A table, or lines of {"id", "state"}.')]
LabelledItems = Annotated[Path, typer.Argument(metavar="FILE", help='A table, or lines of {"id", "state", "labels"}.')]
Reader = Annotated[
    str | None,
    typer.Option("--reader", metavar="DIR", help="A trained reader, or a decoder's folder or name on the hub."),
]
Columns = Annotated[
    list[str] | None, typer.Option("--column", metavar="NAME", help="A column to read. Repeat it for several.")
]
Questions = Annotated[
    list[str] | None, typer.Option("--question", metavar="ID", help="Ask only this question. Repeat it for several.")
]
Routing = Annotated[Path | None, typer.Option("--routing", metavar="FILE", help="Review bands, as TOML.")]
LeaveOutSeen = Annotated[
    bool, typer.Option("--leave-out-seen", help="Go on without the items that the reader has learned from.")
]
Seed = Annotated[int, typer.Option("--seed", min=0, metavar="N", help="For what is drawn at random.")]
Precision = Annotated[PrecisionName, typer.Option("--precision", help="auto takes the fastest whose answers hold.")]
Base = Annotated[str | None, typer.Option("--base", metavar="DIR", help="Where the reader's base model is now.")]
Engine = Annotated[EngineKind | None, typer.Option("--engine", help="Read on a serving engine, at --url.")]
Url = Annotated[str | None, typer.Option("--url", metavar="URL", help="The engine's address.")]
EngineModel = Annotated[
    str | None, typer.Option("--engine-model", metavar="NAME", help="The engine's name for the model or adapter.")
]
AllowHosts = Annotated[
    list[str] | None,
    typer.Option("--allow-host", metavar="HOST", help="Let text go to this host, which is not this machine."),
]


def _settings(
    precision: Precision = "auto",
    base: Base = None,
    engine: Engine = None,
    url: Url = None,
    engine_model: EngineModel = None,
    allow_hosts: AllowHosts = None,
) -> ReaderOptions:
    from aboveboard.reader.options import ReaderOptions

    if bool(engine) != bool(url) or (not engine and (engine_model or allow_hosts)):
        raise InputError("Reading on an engine needs both --engine and --url.")
    served = engine and {"kind": engine, "url": url, "model": engine_model, "allow_hosts": allow_hosts or ()}
    return ReaderOptions.checked({"precision": precision, "base": base, "engine": served}, "Options")


with_settings = bundled("settings", _settings)
