"""CSV and TSV, whichever separator they were saved with."""

import csv
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

from citeprompt.data.columns import Row, no_text_column
from citeprompt.data.formats.grid import HEADER_WITHIN, header_score, named_rows
from citeprompt.data.formats.text import MAX_ROW, lines, open_text
from citeprompt.errors import InputError
from citeprompt.files import NOT_UTF8

# What a spreadsheet would take for a formula. We write an apostrophe before such a cell and take
# it off on reading. Apostrophes already there match too, so that every text comes back as it was.
FORMULA = re.compile(r"'*[\t\r]*(?:=|(?!@@|[+-]\d*\.?\d*(?:[eE][+-]?\d+)?\Z)[+@-])")
_SEPARATORS = ",\t;|"
_NO_SEPARATOR = "\uffff"  # in a table of one column, a comma is part of the sentence

csv.field_size_limit(max(csv.field_size_limit(), MAX_ROW))


def rows(path: Path) -> Iterator[tuple[int, Row]]:
    above, dialect = _layout(path)
    if dialect["delimiter"] in ("\t", _NO_SEPARATOR) and not _is_quoted(path, above, dialect):
        dialect["quoting"] = csv.QUOTE_NONE  # plain TSV, where a sentence may open with a quote
    records = _records(path, above, dialect)
    _, header = next(records)
    return named_rows(_values(header), ((line, _values(cells)) for line, cells in records), path)


def _layout(path: Path) -> tuple[int, dict[str, Any]]:
    """How many lines stand above the header, and the dialect in which it names most fields."""
    with open_text(path) as file:
        top = list(islice(lines(file, path), HEADER_WITHIN))
    best, layout = 0, None
    for above, line in enumerate(top):
        for separator in _SEPARATORS:
            spaced = line.count(separator) == line.count(separator + " ") > 0
            dialect = {"delimiter": separator, "skipinitialspace": spaced}
            with suppress(csv.Error):
                cells = _first_record(top[above : above + 5], dialect)
                if (score := header_score(cells)) > best:
                    alone = {"delimiter": _NO_SEPARATOR}
                    best, layout = score, (above, dialect if len(cells) > 1 else alone)
        if best > 1:
            break
    if layout:
        return layout
    first = next((line.strip() for line in top if line.strip()), "")
    if "\0" in first:  # UTF-16 with no byte-order mark
        raise InputError(NOT_UTF8, path, 1)
    raise no_text_column(re.split(f"[{_SEPARATORS}]", first) if first else [], path)


def _first_record(text: Iterable[str], dialect: dict[str, Any]) -> list[str]:
    return next(csv.reader(text, **dialect), [])


def _is_quoted(path: Path, above: int, dialect: dict[str, Any]) -> bool:
    """Whether the whole file keeps the rules for quotes."""
    with open_text(path) as file, suppress(csv.Error):
        for _ in csv.reader(islice(lines(file, path), above, None), strict=True, **dialect):
            pass
        return True
    return False


def _records(path: Path, above: int, dialect: dict[str, Any]) -> Iterator[tuple[int, list[str]]]:
    with open_text(path) as file:
        reader = csv.reader(islice(lines(file, path), above, None), strict=True, **dialect)
        line = above + 1
        try:
            for cells in reader:
                yield line, cells
                line = above + reader.line_num + 1
        except csv.Error as error:
            cure = 'Close each "quoted cell", and write a quote inside it twice.'
            raise InputError(f"this row can't be read ({error}). {cure}", path, line) from None


def _values(cells: list[str]) -> list[str | None]:
    return [unguarded(cell) if cell else None for cell in cells]


def unguarded(cell: str) -> str:
    return cell[1:] if cell[:1] == "'" and FORMULA.match(cell) else cell
