"""Opening a table that is text, gzipped or not."""

import gzip
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from citeprompt.errors import InputError
from citeprompt.files import NOT_UTF8

MAX_ROW = 2**24  # characters
TOO_LONG = f"this row is longer than {MAX_ROW:,} characters. Give one sentence a row."


@contextmanager
def open_text(path: Path) -> Iterator[IO[str]]:
    try:
        with _open(path, "strict") as file:
            yield file
    except UnicodeDecodeError:
        with _open(path, "replace") as file:  # once more, only to find the line
            bad = (number for number, line in enumerate(lines(file, path), 1) if "\ufffd" in line)
            raise InputError(NOT_UTF8, path, next(bad, None)) from None
    except (EOFError, gzip.BadGzipFile, zlib.error):
        raise InputError("this gzip file is damaged or cut short. Copy it again.", path) from None


def lines(file: IO[str], path: Path) -> Iterator[str]:
    for number, line in enumerate(iter(lambda: file.readline(MAX_ROW), ""), 1):
        if len(line) == MAX_ROW:
            raise InputError(TOO_LONG, path, number)
        yield line


def _open(path: Path, errors: str) -> IO[str]:
    if path.suffix.lower() == ".gz":
        return gzip.open(path, "rt", encoding="utf-8-sig", errors=errors, newline="")
    return path.open(encoding="utf-8-sig", errors=errors, newline="")
