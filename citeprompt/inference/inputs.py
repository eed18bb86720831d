"""What a command was given, sorted into shards: tables, papers, or sentences held in memory."""

import os
import re
import zlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

from citeprompt.data.columns import Row, find_columns
from citeprompt.data.objects import as_row, each_item
from citeprompt.data.table import (
    Columns,
    Table,
    is_table_name,
    join_columns,
    open_table,
    survey,
)
from citeprompt.errors import InputError
from citeprompt.papers.failure import Failure, failure
from citeprompt.papers.formats import format_of
from citeprompt.papers.sources import Source, find_sources, holds_papers

RECEIPTS = "_progress"  # in a folder of parts; readers of Parquet skip a name that starts so

_FEW_SOURCES = 1000  # up to here, each is a shard of its own
_GROUP = 64  # sources a shard beyond that, on average
_LARGE_BYTES = 16 * 2**20  # a source that is a shard of its own even so


@dataclass(frozen=True)
class Papers:
    sources: tuple[Source, ...]
    bytes: int

    columns: ClassVar[Columns] = {
        "paper": str,
        "heading": str,
        "section": str,
        "text": str,
        "start": int,
        "end": int,
        "reference_id": str,
        "reference_title": str,
        "reference_year": int,
        "reference_doi": str,
        "paper_year": int,
        "paper_doi": str,
    }


@dataclass(frozen=True)
class Held:
    """Python objects. An empty one stays, so that the results line up with what was given."""

    items: Any

    @cached_property
    def columns(self) -> Columns:
        names = dict.fromkeys(map(str, getattr(self.items, "columns", ())))
        columns = names | dict(survey(self.rows())[0]) or {"text": str}
        find_columns(columns)
        return columns

    @property
    def size(self) -> int:
        return len(self.items)

    def rows(self) -> Iterator[Row]:
        for item in each_item(self.items):
            yield {str(name): cell for name, cell in as_row(item).items()}


Shard = Table | Papers | Held


@dataclass(frozen=True)
class Inputs:
    shards: Sequence[Shard]
    failures: Sequence[Failure] = ()

    @cached_property
    def columns(self) -> Columns:
        return join_columns(shard.columns for shard in self.shards)


def gather(given: Any) -> Inputs:
    """The inputs of `classify`: sentences, rows, a DataFrame, or paths of tables and papers."""
    if isinstance(given, os.PathLike) or (isinstance(given, str) and is_path(given, alone=True)):
        return _files([Path(given)])
    if hasattr(given, "columns") and hasattr(given, "iloc"):
        return Inputs([Held(given)])
    items = list(each_item(given))
    named = not hasattr(given, "dtype") and all(isinstance(it, str) and is_path(it) for it in items)
    if items and (named or any(isinstance(item, os.PathLike) for item in items)):
        return _files([Path(item) for item in items])
    return Inputs([Held(items)])


def gather_papers(paths: Sequence[Path]) -> Inputs:
    if not (shards := list(_grouped(list(_sources(paths))))):
        places = ", ".join(map(str, paths)) or "an empty list"
        raise InputError(f"No papers were found in {places}. See docs/papers.md for the formats.")
    return Inputs(shards)


def is_path(text: str, alone: bool = False) -> bool:
    """Whether a string is meant as a path, be it there or not. One word `alone` is no sentence."""
    if not text.strip() or len(text) > 4096 or "\n" in text:
        return False
    if os.path.exists(text):  # noqa: PTH110  # Path.exists raises on a long sentence
        return True
    if re.fullmatch(r"[!-~]+", text):
        return alone or "/" in text or _has_ending(text)
    rooted = text.startswith(("/", "./", "../", "~/")) or text.endswith("/")
    return "://" not in text and (rooted or _has_ending(text))


def tables_in(folder: Path) -> list[Path]:
    paths = (path for path in folder.iterdir() if not path.name.startswith((".", "_", "~$")))
    tables = (path for path in paths if path.is_file() and is_table_name(path))
    # A JSON part with no rows names no columns, so it is no table.
    return sorted(path for path in tables if path.stat().st_size > len("[\n]\n"))


def files_of(shard: Shard) -> list[Path]:
    if isinstance(shard, Papers):
        return [source.path for source in shard.sources]
    return [shard.path] if isinstance(shard, Table) else []


def _sources(paths: Sequence[Path]) -> Iterator[Source]:
    """The papers, leaving out our own parts: an empty one would pass for a broken paper."""
    for source in find_sources(paths):
        if not (source.path.name.startswith("part-") and source.path.with_name(RECEIPTS).is_dir()):
            yield source


def _has_ending(text: str) -> bool:
    return is_table_name(Path(text)) or format_of(text) is not None


def _files(given: list[Path]) -> Inputs:
    tables, papers = [], []
    for path in dict.fromkeys(given):
        if not os.path.exists(path):  # noqa: PTH110
            raise InputError("there is no such file or folder.", path)
        if path.is_dir() and next(_sources([path]), None) is None and tables_in(path):
            tables += tables_in(path)
        elif holds_papers(path):
            papers.append(path)
        else:
            tables.append(path)
    if not papers:
        return Inputs([_opened(path) for path in tables])
    opened: list[Shard] = []
    failures = []
    for path in tables:
        try:
            opened.append(_opened(path))
        except InputError as error:  # among papers, a stray file must not stop the batch
            failures.append(failure(str(path), error))
    return Inputs([*opened, *gather_papers(papers).shards], failures)


def _opened(path: Path) -> Table:
    return replace(open_table(path), path=path.absolute())


def _grouped(sources: Sequence[Source]) -> Iterable[Papers]:
    """Names decide where a group ends, so a file that is added or removed changes only its own."""
    group: list[Source] = []
    total = 0
    for found in sources:
        source = replace(found, path=found.path.absolute())  # a worker may start elsewhere
        size = source.path.stat().st_size
        alone = len(sources) <= _FEW_SOURCES or size > _LARGE_BYTES
        if group and (alone or zlib.crc32(source.name.encode()) % _GROUP == 0):
            yield Papers(tuple(group), total)
            group, total = [], 0
        if alone:
            yield Papers((source,), size)
        else:
            group.append(source)
            total += size
    if group:
        yield Papers(tuple(group), total)
