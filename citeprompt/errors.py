"""The one error that users are meant to see."""

from collections.abc import Iterable
from difflib import get_close_matches
from os import PathLike


class InputError(ValueError):
    """Bad usage or input. The message says what was given and what would work."""

    def __init__(
        self, message: str, path: str | PathLike[str] | None = None, line: int | None = None
    ) -> None:
        place = f"{path}, line {line}" if line else path
        super().__init__(f"{place}: {message}" if path else message)


def choices(given: str, known: Iterable[str]) -> str:
    """The end of a message about an unknown name: the nearest known name, then all of them."""
    names = list(known)
    near = get_close_matches(given, names, n=1)
    return (f"Did you mean {near[0]!r}? " if near else "") + f"Choose from: {', '.join(names)}."
