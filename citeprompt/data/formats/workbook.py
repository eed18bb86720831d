"""Excel workbooks."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from itertools import islice
from pathlib import Path
from typing import Any
from zipfile import ZipFile

from openpyxl import load_workbook
from openpyxl.utils.escape import unescape

from citeprompt.data.columns import Row, no_text_column
from citeprompt.data.formats.grid import HEADER_WITHIN, header_score, named_rows
from citeprompt.errors import InputError

MAX_UNPACKED = 2**31  # bytes


def rows(path: Path) -> Iterator[tuple[int, Row]]:
    with ExitStack() as stack:
        try:
            yield from _rows(path, stack)
        except InputError:
            raise
        except Exception as error:  # openpyxl lets through whatever its zip and XML parsers raise
            cure = "Save it again as .xlsx, without a password."
            raise InputError(f"this is not a whole workbook ({error}). {cure}", path) from None


def _rows(path: Path, stack: ExitStack) -> Iterator[tuple[int, Row]]:
    with ZipFile(path) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED:
            raise InputError(f"it unpacks to over {MAX_UNPACKED >> 30} GB. Save it as CSV.", path)
    tables, first = [], None
    for sheet in _open(path, stack, computed=False).worksheets:
        top = list(islice(_cells(sheet), HEADER_WITHIN))
        first = first or next(filter(any, top), None)
        scores = [header_score(cells) for cells in top]
        if any(scores) and sheet.sheet_state == "visible":
            above = scores.index(max(scores))
            tables.append((sheet, above, top[above]))
    if not tables:
        raise no_text_column(first or [], path)
    if len(tables) > 1:
        titles = ", ".join(repr(sheet.title) for sheet, *_ in tables)
        raise InputError(f"the sheets {titles} each hold a table. Save one to a file.", path)
    sheet, above, header = tables[0]
    yield from named_rows(header, islice(_values(sheet, path, stack), above + 1, None), path)


def _values(sheet: Any, path: Path, stack: ExitStack) -> Iterator[tuple[int, Sequence[Any]]]:
    """Each row's values. A second reading, begun at the first formula, gives their results."""
    computed = None
    for line, cells in enumerate(_cells(sheet), 1):
        if any(map(_is_formula, cells)):
            computed = computed or enumerate(_cells(_open(path, stack, True)[sheet.title]), 1)
            results = next(row for number, row in computed if number == line)
            cells = [_result(cell, result) for cell, result in zip(cells, results, strict=True)]
        yield line, [unescape(cell) if isinstance(cell, str) else cell for cell in cells]


def _is_formula(cell: Any) -> bool:
    return cell.startswith("=") if isinstance(cell, str) else hasattr(cell, "ref")


def _result(cell: Any, result: Any) -> Any:
    # pandas stores a sentence that starts with "=" as a formula, with no result or with 0.
    sentence = isinstance(cell, str) and " " in cell and not cell.endswith(")")
    return cell if sentence and result in (None, 0, "#NAME?") else result


def _open(path: Path, stack: ExitStack, computed: bool) -> Any:
    with warnings.catch_warnings(action="ignore"):  # about styles, which we don't read
        file = stack.enter_context(path.open("rb"))
        return load_workbook(file, read_only=True, data_only=computed)


def _cells(sheet: Any) -> Iterator[Sequence[Any]]:
    sheet.reset_dimensions()  # some programs state them wrongly, which would drop rows
    yield from sheet.iter_rows(values_only=True)
