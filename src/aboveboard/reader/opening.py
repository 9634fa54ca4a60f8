"""Opening a reader: a trained one from its folder, a model as it comes, or a serving engine."""

import importlib
from pathlib import Path

from aboveboard.errors import InputError
from aboveboard.extras import require_text
from aboveboard.models.source import locate
from aboveboard.reader.backend import Backend
from aboveboard.reader.card import CARD_FILE, ReaderCard, load_card
from aboveboard.reader.options import ReaderOptions
from aboveboard.reader.reader import Reader


def open_reader(reader: Reader | str | Path | None = None, options: ReaderOptions | None = None) -> Reader:
    """`reader` is a trained reader's folder, or a decoder's folder or name on the hub. None is the default decoder."""
    if isinstance(reader, Reader):
        return reader
    require_text()
    options = options or ReaderOptions()
    folder, card = _trained_folder(reader), card_of(reader, options)
    if options.engine and card.kind != "engines":
        raise InputError(f"The reader {card.name} runs in this process, not on an engine. Leave out --engine.")
    if options.base and card.base:
        card = card.replace(base=card.base.replace(name=options.base))
    return Reader(card, open_backend(card, folder, options), folder)


def card_of(reader: str | Path | None, options: ReaderOptions | None = None) -> ReaderCard:
    """The card of what `open_reader` would open, without loading its model."""
    folder = _trained_folder(reader)
    return load_card(folder) if folder else _bare_card(reader, options or ReaderOptions())


def open_backend(card: ReaderCard, folder: Path | None, options: ReaderOptions) -> Backend:
    """Each kind is imported only when it is used, since a decoder's libraries take seconds to load."""
    backend: Backend = importlib.import_module(f"aboveboard.reader.{card.kind}.backend").open_backend(
        card, folder, options
    )
    return backend


def _trained_folder(reader: str | Path | None) -> Path | None:
    return Path(reader) if reader and Path(reader, CARD_FILE).is_file() else None


def _bare_card(model: str | Path | None, options: ReaderOptions) -> ReaderCard:
    if engine := options.engine:
        base = locate(model).pin if model else None
        settings = {"engine": engine.kind, "model": engine.model}
        return ReaderCard(name=engine.model or engine.kind, kind="engines", base=base, settings=dict(settings))
    if model is None:
        from aboveboard.reader.decoder.backend import DEFAULT_MODEL

        model = DEFAULT_MODEL
    base = locate(model).pin
    return ReaderCard(name=Path(base.name).name, kind="decoder", base=base)
