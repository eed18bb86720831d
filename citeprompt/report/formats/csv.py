"""CSV in UTF-8."""

import csv
from collections.abc import Iterable
from types import SimpleNamespace
from typing import IO, Any

from citeprompt.data.columns import Row
from citeprompt.data.formats.delimited import FORMULA
from citeprompt.data.table import Columns
from citeprompt.report.formats.cells import as_text
from citeprompt.scheme import Scheme


def write(
    rows: Iterable[Row],
    columns: Columns,
    scheme: Scheme | None,
    file: IO[bytes],
    separator: str = ",",
) -> None:
    # The writer quotes a lone \r only if its own line end has one; ours is \n, for pipes.
    lines = SimpleNamespace(write=lambda line: file.write(line[:-2].encode() + b"\n"))
    writer = csv.writer(lines, delimiter=separator)
    writer.writerow(map(_cell, columns))
    writer.writerows(map(_cell, map(row.get, columns)) for row in rows)


def _cell(cell: Any) -> Any:
    if cell is None or isinstance(cell, int | float):
        return cell if cell == cell else None
    text = cell if isinstance(cell, str) else as_text(cell)
    return f"'{text}" if FORMULA.match(text) else text
