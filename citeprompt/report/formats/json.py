"""One JSON array, a row a line."""

from collections.abc import Iterable
from typing import IO

from citeprompt.data.columns import Row
from citeprompt.data.table import Columns
from citeprompt.report.formats.jsonl import line_of
from citeprompt.scheme import Scheme


def write(rows: Iterable[Row], columns: Columns, scheme: Scheme | None, file: IO[bytes]) -> None:
    file.write(b"[")
    for place, row in enumerate(rows):
        file.write((b",\n" if place else b"\n") + line_of(row, columns))
    file.write(b"\n]\n")
