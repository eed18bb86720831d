"""Writing rows. Each format is a module with `write(rows, columns, scheme, file)`."""

from collections.abc import Iterable
from importlib import import_module
from pathlib import Path
from typing import IO

from citeprompt.data.columns import Row
from citeprompt.data.table import READERS, Columns
from citeprompt.errors import InputError, choices
from citeprompt.files import atomic
from citeprompt.scheme import Scheme

# By file ending. Only the module that is needed is imported.
WRITERS = {
    "csv": "csv",
    "tsv": "tsv",
    "jsonl": "jsonl",
    "json": "json",
    "parquet": "parquet",
    "xlsx": "xlsx",
    "ttl": "turtle",
    "html": "html",
}
TABLES = [format for format in WRITERS if f".{format}" in READERS]  # those that we can read back


def format_named(name: str, path: Path | None = None) -> str:
    format = name.lower().removeprefix(".")
    if format not in WRITERS:
        raise InputError(f"{name!r} is not an output format. {choices(format, WRITERS)}", path)
    return format


def write_rows(
    rows: Iterable[Row], columns: Columns, path: Path, scheme: Scheme | None = None
) -> None:
    """Write a file in the format of its ending. It appears only once it is whole."""
    format = format_named(path.suffix, path)
    with atomic(path) as draft, draft.open("wb") as file:
        write_stream(rows, columns, scheme, file, format)


def write_stream(
    rows: Iterable[Row], columns: Columns, scheme: Scheme | None, file: IO[bytes], format: str
) -> None:
    import_module(f"{__name__}.{WRITERS[format]}").write(rows, columns, scheme, file)
