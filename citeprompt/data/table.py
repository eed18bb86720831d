"""A table in any format, read as a stream of rows."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from importlib import import_module
from itertools import islice
from pathlib import Path
from types import NoneType
from typing import Any, TypeVar

from citeprompt.data.columns import Row, field_of, find_columns
from citeprompt.errors import InputError

# Each of these modules of `formats` has `rows(path)`. Only the one that is needed is imported.
READERS = {
    ".csv": "delimited",
    ".tsv": "delimited",
    ".txt": "delimited",
    ".jsonl": "records",
    ".ndjson": "records",
    ".json": "records",
    ".parquet": "parquet",
    ".xlsx": "workbook",
}
MAX_COLUMNS = 2000

# Each column's kind of value: a Python type, `list[type]`, an Arrow type, or `object` if mixed.
Columns = Mapping[str, Any]
_Item = TypeVar("_Item")

# Only spellings that come back the same when the number is written: not 007, not 1.50.
_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,14}")
_DECIMAL = re.compile(r"-?(?:0(?!\.0000)|[1-9][0-9]{0,6})\.(?:0|[0-9]{0,7}[1-9])")
_NUMERIC_FIELDS = (None, "start", "end", "paper_year", "reference_year")


@dataclass(frozen=True)
class Table:
    path: Path
    columns: Columns
    size: int  # rows

    def rows(self) -> Iterator[tuple[int, Row]]:
        """Every row that is not wholly empty, with its line in the file."""
        typed = self.columns.items() if _reader_name(self.path) == "delimited" else ()
        numbers = [(name, kind) for name, kind in typed if kind in (int, float)]
        for line, row in _reader(self.path).rows(self.path):
            if not is_empty(row):
                for name, kind in numbers:
                    if row[name] is not None:
                        row[name] = kind(row[name])
                yield line, row


def open_table(path: Path) -> Table:
    """Read a table through once, so that its columns and its faults are known before any work."""
    reader = _reader(path)
    try:
        if hasattr(reader, "survey"):
            columns, size = reader.survey(path)
        else:
            rows = (row for _, row in reader.rows(path))
            columns, size = survey(rows, path, spelt=_reader_name(path) == "delimited")
    except OSError as error:
        raise InputError(f"can't be read ({error.strerror}).", path) from None
    find_columns(columns, path)
    return Table(path, columns, size)


def is_table_name(path: Path) -> bool:
    return _reader_name(path) is not None


def is_empty(row: Row) -> bool:
    for cell in row.values():
        if cell.strip() if isinstance(cell, str) else cell is not None and cell == cell:
            return False
    return True


def survey(
    rows: Iterable[Row], path: Path | None = None, spelt: bool = False
) -> tuple[Columns, int]:
    """The columns of these rows, and how many are not empty. `spelt` numbers are held as text."""
    kinds: dict[str, Any] = {}
    size = 0
    for row in rows:
        empty = is_empty(row)
        size += not empty
        for name, cell in row.items():
            known = kinds.setdefault(name, NoneType)
            if cell is None or empty or (type(cell) is known and known is not list):
                continue
            if spelt:
                kind = _spelt_kind(cell)
                if known is NoneType and field_of(name) in _NUMERIC_FIELDS:
                    known = kind
                kinds[name] = kind if kind is known else str
            else:
                kinds[name] = _common_kind(known, _kind(cell))
        if len(kinds) > MAX_COLUMNS:
            raise InputError(f"there are over {MAX_COLUMNS} columns. Keep fewer.", path)
    return kinds, size


def join_columns(tables: Iterable[Columns]) -> Columns:
    """The columns of several tables put under each other."""
    joined: dict[str, Any] = {}
    for columns in tables:
        for name, kind in columns.items():
            joined[name] = _common_kind(joined.get(name, NoneType), kind)
    return joined


def in_chunks(items: Iterable[_Item], size: int) -> Iterator[list[_Item]]:
    stream = iter(items)
    while chunk := list(islice(stream, size)):
        yield chunk


def _spelt_kind(cell: str) -> type:
    return int if _INTEGER.fullmatch(cell) else float if _DECIMAL.fullmatch(cell) else str


def _kind(cell: Any) -> Any:
    if type(cell) is list:
        items = set(map(type, cell))
        if len(items) == 1 and items <= {str, int, float}:
            return list[items.pop()]  # type: ignore[misc]
        return object if items else list
    return type(cell)


def _common_kind(one: Any, other: Any) -> Any:
    kinds = {one, other} - {NoneType}
    if kinds == {int, float}:
        return float
    if any(getattr(kind, "__origin__", None) is list for kind in kinds):
        kinds.discard(list)  # an empty list fits any list
    return NoneType if not kinds else kinds.pop() if len(kinds) == 1 else object


def _reader_name(path: Path) -> str | None:
    name = path.name.lower()
    reader = READERS.get(Path(name.removesuffix(".gz")).suffix)
    return reader if reader in ("delimited", "records") or not name.endswith(".gz") else None


def _reader(path: Path) -> Any:
    if not (name := _reader_name(path)):
        raise InputError(f"a table's name must end in one of {', '.join(READERS)}.", path)
    return import_module(f"citeprompt.data.formats.{name}")
