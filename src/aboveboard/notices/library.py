"""The wording that a release keeps: the shipped templates, less any that the lender has replaced."""

from pathlib import Path

from aboveboard.errors import InputError, suggestion
from aboveboard.notices.settings import Settings

SHIPPED = Path(__file__).with_name("templates")
MAX_TEMPLATE_BYTES = 200_000


def shipped_templates() -> dict[str, str]:
    return _read(SHIPPED)


def templates(settings: Settings, base: Path = Path()) -> dict[str, str]:
    """Name to text, as in `en/decline.html`, checked for the required parts. `base` is the policy's folder."""
    found = shipped_templates()
    if settings.templates is not None:
        from aboveboard.notices.samples import check_templates  # Jinja is slow to import, and deciding needs none

        found |= _replacements(base / settings.templates, found)
        check_templates(found, settings)
    return found


def _replacements(folder: Path, shipped: dict[str, str]) -> dict[str, str]:
    replaced = _read(folder)
    if not replaced:
        raise InputError(f"{folder} holds no templates. `aboveboard notice --templates -o DIR` writes a set to edit.")
    for name in sorted(replaced.keys() - shipped.keys()):
        raise InputError(f"{folder / name} replaces no template.{suggestion(name, shipped)} Rename or remove it.")
    return replaced


def _read(folder: Path) -> dict[str, str]:
    paths = sorted(path for path in folder.rglob("[!.]*") if path.is_file() and path.suffix != ".md")
    return {path.relative_to(folder).as_posix(): _text(path) for path in paths}


def _text(path: Path) -> str:
    try:
        if path.stat().st_size > MAX_TEMPLATE_BYTES:
            raise InputError(f"{path} is larger than {MAX_TEMPLATE_BYTES:,} bytes, the most for a template.")
        return path.read_text(encoding="utf-8-sig")
    except (OSError, UnicodeError) as error:
        raise InputError(f"{path} cannot be read as UTF-8 text: {error}.") from None
