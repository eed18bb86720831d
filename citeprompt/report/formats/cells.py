"""A user's columns can hold anything. This is how it is written where a format lacks the type."""

from typing import Any

import orjson

from citeprompt.errors import InputError

_OPTIONS = orjson.OPT_SERIALIZE_NUMPY | orjson.OPT_NON_STR_KEYS


def as_json(value: Any) -> bytes:
    try:
        return orjson.dumps(value, str, _OPTIONS)
    except orjson.JSONEncodeError as error:
        raise InputError(f"a cell can't be written ({error}). Leave its column out.") from None


def as_text(cell: Any) -> str:
    return as_json(cell).decode() if isinstance(cell, list | tuple | dict) else str(cell)
