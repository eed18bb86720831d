"""What CSV and xlsx share: a header somewhere near the top, and rows of cells under it."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import zip_longest
from pathlib import Path
from typing import Any

from citeprompt.data.columns import Row, field_of, find_columns
from citeprompt.errors import InputError

HEADER_WITHIN = 50  # rows; titles and notes may stand above it


def header_score(cells: Sequence[Any]) -> int:
    """How many fields these cells name; 0 if the text is not among them."""
    fields = {field_of(cell) for cell in cells} - {None}
    return len(fields) if "text" in fields else 0


def named_rows(
    header: Sequence[Any], lines: Iterable[tuple[int, Sequence[Any]]], path: Path
) -> Iterator[tuple[int, Row]]:
    """Rows as dicts, after an empty one that names the columns of a table with no rows."""
    given = ["" if cell is None else str(cell) for cell in header]
    find_columns(given, path)
    while not given[-1].strip():
        given.pop()
    names: Row = {}
    for place, name in enumerate(given, 1):
        while name in names:
            name = f"{name}.{place}"
        names[name] = None
    yield 0, names
    for line, cells in lines:
        if len(cells) > len(names):
            if any(cell is not None and str(cell).strip() for cell in cells[len(names) :]):
                raise InputError(
                    f"this row has more cells than the header's {len(names)}. Name every column, "
                    'and put "quotes" around text that holds the separator.',
                    path,
                    line,
                )
            cells = cells[: len(names)]
        yield line, dict(zip_longest(names, cells))
