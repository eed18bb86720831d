"""JSON Lines and JSON, told apart by what the file holds."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

from citeprompt.data.columns import Row, field_of
from citeprompt.data.formats.text import MAX_ROW, TOO_LONG, lines, open_text
from citeprompt.errors import InputError

_DECODER = json.JSONDecoder(
    parse_constant=lambda _: None,  # SciCite has bare NaN
    # Few formats can hold an integer of over 64 bits, and all can hold its digits.
    parse_int=lambda digits: int(digits) if abs(int(digits[:21])) < 2**63 else digits,
)
_BETWEEN = re.compile(r"[\s,]*")
_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")
_BLOCK = 2**16


def rows(path: Path) -> Iterator[tuple[int, Row]]:
    with open_text(path) as file:
        opening = file.read(_BLOCK).lstrip()
        file.seek(0)
        if re.match(r"\[|\{\s*[\r\n]", opening):
            values = _spread_values(file, path, listed=opening[0] == "[")
        else:
            values = _line_values(file, path)
        for place, (line, value) in enumerate(values):
            for row in _unwrapped(value) if place == 0 else [value]:
                if not isinstance(row, dict | str | None):
                    example = '{"text": "We use the parser of [1]."}'
                    raise InputError(f"a row must be an object, such as {example}", path, line)
                yield line, row if isinstance(row, dict) else {"text": row}


def _line_values(file: IO[str], path: Path) -> Iterator[tuple[int, Any]]:
    for line, text in enumerate(lines(file, path), 1):
        if text := text.strip():
            try:
                yield line, _checked(_DECODER.decode(text), text)
            except (ValueError, RecursionError) as error:
                raise _not_json(error, path, line) from None


def _spread_values(file: IO[str], path: Path, listed: bool) -> Iterator[tuple[int, Any]]:
    """An array's items, or objects of several lines each, without holding the whole file."""
    text, line, done = file.read(_BLOCK), 1, 0
    at = text.index("[") + 1 if listed else 0
    while True:
        at = _BETWEEN.match(text, at).end()  # type: ignore[union-attr]  # it matches nothing too
        line, done = line + text.count("\n", done, at), at
        if listed and text.startswith("]", at):
            listed, at = False, at + 1
            continue
        try:
            value, end = _DECODER.raw_decode(text, at)
            yield line, _checked(value, text[at:end])
            at = end
        except json.JSONDecodeError as error:  # perhaps only cut by the end of the block
            more = file.read(max(_BLOCK, len(text) - at))
            if not more and at == len(text) and not listed:
                return
            if not more or (len(text) - at > MAX_ROW and error.pos < len(text) // 2):
                raise _not_json(error, path, line + text.count("\n", at, error.pos)) from None
            if len(text) - at > MAX_ROW:
                raise InputError(TOO_LONG, path, line) from None
            text, at, done = text[at:] + more, 0, 0
        except (ValueError, RecursionError) as error:
            raise _not_json(error, path, line) from None


def _checked(value: Any, source: str) -> Any:
    if _SURROGATE.search(source):
        json.dumps(value, ensure_ascii=False).encode()  # raises on half of a surrogate pair
    return value


def _not_json(error: Exception, path: Path, line: int) -> InputError:
    cause = getattr(error, "msg", None) or getattr(error, "reason", None) or "too deep or too long"
    return InputError(f"this is not valid JSON ({cause}). Mend or remove the row.", path, line)


def _unwrapped(value: Any) -> list[Any]:
    """The rows in a file that is one object: {"data": [rows]}, or columns as pandas writes them."""
    if not isinstance(value, dict):
        return [value]
    text = [cell for name, cell in value.items() if field_of(name) == "text"]
    lists = [it for it in value.values() if it and type(it) is list and type(it[0]) is dict]
    if not text:
        return lists[0] if len(lists) == 1 else [value]
    if not all(isinstance(cell, dict | list) for cell in value.values()):
        return [value]
    found: dict[Any, Row] = {}
    for name, column in value.items():
        for key, cell in column.items() if isinstance(column, dict) else enumerate(column):
            found.setdefault(key, {})[name] = cell
    return list(found.values())
