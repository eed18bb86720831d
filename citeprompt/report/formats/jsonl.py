"""JSON Lines."""

from collections.abc import Iterable
from typing import IO

from citeprompt.data.columns import Row
from citeprompt.data.table import Columns
from citeprompt.report.formats.cells import as_json
from citeprompt.scheme import Scheme


def write(rows: Iterable[Row], columns: Columns, scheme: Scheme | None, file: IO[bytes]) -> None:
    for row in rows:
        file.write(line_of(row, columns) + b"\n")


def line_of(row: Row, columns: Columns) -> bytes:
    line = as_json({name: row.get(name) for name in columns})
    # Some readers end a line at these too.
    for ending in "\x85\u2028\u2029" if not line.isascii() else "":
        line = line.replace(ending.encode(), b"\\u%04x" % ord(ending))
    return line
