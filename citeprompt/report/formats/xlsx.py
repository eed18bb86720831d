"""An Excel workbook, in which text is always stored as text and never as a formula."""

import io
import math
from collections.abc import Iterable
from datetime import date, datetime
from tempfile import TemporaryDirectory
from typing import IO, Any

from xlsxwriter import Workbook
from xlsxwriter.exceptions import FileCreateError

from citeprompt.data.columns import Row, field_of
from citeprompt.data.table import Columns
from citeprompt.errors import InputError
from citeprompt.report.formats.cells import as_text
from citeprompt.scheme import Scheme

MAX_ROWS, MAX_CHARACTERS = 1_048_575, 32_767  # Excel's own limits
_CURE = "Write .csv or .parquet instead."
_WIDTHS: dict[str | None, int] = {"text": 90, "reference_title": 40, "heading": 24, "paper": 20}


def write(rows: Iterable[Row], columns: Columns, scheme: Scheme | None, file: IO[bytes]) -> None:
    with TemporaryDirectory(prefix="citeprompt-") as scratch:
        options = {"constant_memory": True, "tmpdir": scratch, "default_date_format": "yyyy-mm-dd"}
        packed = io.BytesIO()  # a zip archive that meets a full disk complains again as it closes
        book = Workbook(packed, options)
        sheet = book.add_worksheet("citations")
        bold, wrapped = book.add_format({"bold": True}), book.add_format({"text_wrap": True})
        for place, name in enumerate(columns):
            field = field_of(name)
            sheet.set_column(
                place, place, _WIDTHS.get(field, 14), wrapped if field == "text" else None
            )
            _write_text(sheet, 0, place, name, bold)
        line = 0
        for line, row in enumerate(rows, 1):
            if line > MAX_ROWS:
                raise InputError(f"a sheet holds at most {MAX_ROWS:,} rows. {_CURE}")
            for place, name in enumerate(columns):
                _write_cell(sheet, line, place, row.get(name))
        sheet.freeze_panes(1, 0)
        sheet.autofilter(0, 0, line, len(columns) - 1)
        try:
            book.close()
        except FileCreateError as error:
            raise error.args[0] from None  # the OSError that it wraps, such as a full disk
    file.write(packed.getbuffer())


def _write_cell(sheet: Any, line: int, place: int, cell: Any) -> None:
    if cell is None or (isinstance(cell, float) and math.isnan(cell)):
        return
    if isinstance(cell, bool):
        sheet.write_boolean(line, place, cell)
    elif isinstance(cell, int | float) and abs(cell) < 1e15:  # Excel keeps 15 digits
        sheet.write_number(line, place, cell)
    elif isinstance(cell, date) and not (isinstance(cell, datetime) and cell.tzinfo):
        sheet.write_datetime(line, place, cell)
    else:
        _write_text(sheet, line, place, as_text(cell))


def _write_text(sheet: Any, line: int, place: int, text: str, style: Any = None) -> None:
    if len(text) > MAX_CHARACTERS:
        limit = f"{MAX_CHARACTERS:,} characters"
        raise InputError(f"row {line:,} has a cell longer than a sheet's {limit}. {_CURE}")
    if text.startswith("<r>") and text.endswith("</r>"):  # XlsxWriter would write it as XML
        sheet.write_rich_string(line, place, text[0], text[1], text[2:])
    else:
        sheet.write_string(line, place, text, style)
