from typing import Annotated

import typer

from aboveboard.cli import options
from aboveboard.cli.output import print_json, print_table


def packs(
    name: Annotated[str | None, typer.Argument(metavar="[NAME]", help="The pack to print, as JSON.")] = None,
    as_json: options.Json = False,
) -> None:
    """List the built-in packs of questions, or print one to copy and edit."""
    from aboveboard.reader.pack import built_in_names, load_pack

    if name:
        pack = load_pack(name)
        questions = [
            one.model_dump(exclude_defaults=True) | ({"if_closed": one.if_closed} if one.if_closed else {})
            for one in pack.questions
        ]
        print_json(pack.model_dump(exclude_defaults=True) | {"questions": questions})
        return
    listed = [load_pack(each) for each in built_in_names()]
    if as_json:
        shown = {"name", "description", "fields"}
        print_json([pack.model_dump(include=shown) | {"questions": list(pack.by_id)} for pack in listed])
    else:
        print_table(["Pack", "What it reads"], [[pack.name, pack.description] for pack in listed], text_columns=2)
