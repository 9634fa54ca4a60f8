"""Options that several commands take together, written once."""

import functools
import inspect
from annotationlib import Format
from collections.abc import Callable, Mapping
from typing import Any

Command = Callable[..., None]


def bundled(name: str, gather: Callable[..., object]) -> Callable[[Command], Command]:
    """In place of its parameter `name`, a command takes the options of `gather`, and is handed what that returns."""
    options = _parameters(gather)

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def run(**given: Any) -> None:
            gathered = gather(**{option: given.pop(option) for option in options})
            command(**given, **{name: gathered})

        own = _parameters(command).values()
        every = [each for one in own for each in (options.values() if one.name == name else [one])]
        vars(run)["__signature__"] = inspect.Signature([each.replace(kind=each.KEYWORD_ONLY) for each in every])
        run.__annotations__ = {each.name: each.annotation for each in every}
        return run

    return decorate


def _parameters(function: Callable[..., object]) -> Mapping[str, inspect.Parameter]:
    """What is gathered may be of a type that is imported only for the type checker."""
    return inspect.signature(function, annotation_format=Format.FORWARDREF).parameters
