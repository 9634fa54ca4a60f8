"""Finding the reader that a card pins. A card holds no path, so that it is the same on every machine."""

import contextlib
import functools
import threading
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from aboveboard.errors import InputError
from aboveboard.extras import require_text
from aboveboard.files import write_files
from aboveboard.models.source import cache_folder, from_hub
from aboveboard.reader.card import ReaderCard
from aboveboard.reader.opening import card_of, open_reader
from aboveboard.reader.options import ReaderOptions
from aboveboard.reader.reader import Reader
from aboveboard.scorecard.asked import ReaderPin

EXACT = ReaderOptions(precision="float32")
"""In lower precision an answer moves with the rest of its batch, and with the machine."""
READERS_KEPT_OPEN = 4

_opening = threading.Lock()


class Found(NamedTuple):
    """A reader whose files have been checked, and whose model is not loaded yet."""

    card: ReaderCard
    folder: Path

    def open(self) -> Reader:
        with _opening:
            return _opened(self.folder, self.card.hash)


class Readers:
    """`given` are readers' folders that the user named. Without any, they are looked for by name in those `near`."""

    def __init__(self, given: Sequence[Path] = (), near: Sequence[Path] = ()) -> None:
        self._given, self._near = [folder.resolve() for folder in given], [folder.resolve() for folder in near]
        self._found: dict[str, Found] = {}

    def pin(self, name: str | Path | None) -> ReaderPin:
        """The reader that a spec names. Where it lies is noted, so that this machine finds it again."""
        require_text()
        card = card_of(name)
        if card.kind in ("engines", "matcher"):
            raise InputError(f"The reader {card.name} cannot give a text feature. Name a decoder or a trained encoder.")
        if name and Path(name).is_dir():
            folder = Path(name).resolve()
            pin = ReaderPin(name=folder.name, hash=card.hash)
            with contextlib.suppress(InputError):
                write_files({_note(pin): str(folder)})
        else:
            assert card.base
            pin = ReaderPin(name=card.base.name, hash=card.hash, revision=card.base.revision)
            folder = from_hub(pin.name, pin.revision)
        self._found[pin.hash] = Found(card, folder)
        return pin

    def find(self, pin: ReaderPin) -> Found:
        """Any reader with another hash is refused."""
        if pin.hash not in self._found:
            require_text()
            self._found[pin.hash] = self._search(pin)
        return self._found[pin.hash]

    def _search(self, pin: ReaderPin) -> Found:
        faults = []
        for folder in self._given or self._usual_places(pin):
            try:
                if not folder.is_dir():
                    raise InputError(f"There is no folder {folder}.")
                if (card := card_of(folder)).hash == pin.hash:
                    return Found(card, folder)
                faults.append(f"{folder} is another reader, with the hash {card.hash[:12]}.")
            except InputError as error:
                faults.append(str(error))
        raise InputError(
            f"This card reads text with the reader {pin.name} (hash {pin.hash[:12]}) and no other. "
            f"{' '.join(faults) or 'It was not found.'} Put its folder beside the model's, or in $ABOVEBOARD_READERS."
        )

    def _usual_places(self, pin: ReaderPin) -> Iterator[Path]:
        folders = [folder / Path(pin.name).name for folder in self._near]
        with contextlib.suppress(OSError):
            folders.append(Path(_note(pin).read_text(encoding="utf-8")))
        yield from filter(Path.is_dir, dict.fromkeys(folders))
        if pin.revision:
            yield from_hub(pin.name, pin.revision)


def _note(pin: ReaderPin) -> Path:
    return cache_folder() / "readers" / pin.hash


@functools.lru_cache(maxsize=READERS_KEPT_OPEN)
def _opened(folder: Path, digest: str) -> Reader:
    reader = open_reader(folder, EXACT)
    if reader.hash != digest:
        raise InputError(f"The reader in {folder} has changed since it was checked. Run the command again.")
    return reader
