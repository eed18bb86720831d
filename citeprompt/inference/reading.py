"""A shard's rows, read here or by a worker that hands them over in a scratch file."""

import os
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from functools import partial
from operator import attrgetter
from pathlib import Path
from tempfile import TemporaryDirectory

import orjson

from citeprompt.data.columns import Row
from citeprompt.data.table import Table
from citeprompt.errors import InputError
from citeprompt.inference.inputs import Held, Papers, Shard, files_of
from citeprompt.inference.workers import Mapper
from citeprompt.papers.failure import Failure

_FROM_CITATION = [name for name in Papers.columns if name != "paper_doi"]
_CRASHED = "the process that was reading it died, perhaps for lack of memory."


@dataclass
class Outcome:
    """How much was read, and what could not be."""

    rows: int = 0
    papers: int = 0
    failures: list[Failure] = field(default_factory=list)


Reading = tuple[Shard, Iterator[Row], Outcome]  # the outcome is whole once the rows have run out


def read_shard(shard: Shard, grobid: str | None) -> Reading:
    outcome = Outcome()
    if isinstance(shard, Papers):
        return shard, _paper_rows(shard, grobid, outcome), outcome
    outcome.rows = shard.size
    return shard, shard.rows() if isinstance(shard, Held) else _table_rows(shard), outcome


def read_shards(
    shards: Sequence[Shard], grobid: str | None, mapper: Mapper | None, scratch: Path | None
) -> Generator[Reading, None, None]:
    """The shards in order. With a `mapper`, papers are read ahead into a folder in `scratch`."""
    papers = [shard for shard in shards if isinstance(shard, Papers)]
    if mapper is None or not papers:
        yield from (read_shard(shard, grobid) for shard in shards)
        return
    with (
        TemporaryDirectory(prefix=".citeprompt-", dir=scratch, ignore_cleanup_errors=True) as name,
        closing(mapper(partial(_spool, grobid, Path(name).absolute()), papers)) as spools,
    ):
        for shard in shards:
            if not isinstance(shard, Papers):
                yield read_shard(shard, grobid)
            elif spool := next(spools):
                yield shard, _spooled_rows(spool[0]), spool[1]
            else:
                yield shard, iter(()), crashed(shard)


def crashed(shard: Shard) -> Outcome:
    return Outcome(failures=[Failure(str(path), _CRASHED) for path in files_of(shard)])


def check_shared(*paths: Path) -> None:
    for path in paths:
        if not path.exists():
            cure = "Workers need the inputs and the output folder at the same paths as you."
            raise InputError(f"a worker can't see this. {cure}", path)


def _table_rows(table: Table) -> Iterator[Row]:
    return (row for _, row in table.rows())


def _paper_rows(shard: Papers, grobid: str | None, outcome: Outcome) -> Iterator[Row]:
    from citeprompt.papers.citations import citations_of
    from citeprompt.papers.read import read_source

    cells = attrgetter(*_FROM_CITATION)
    for source in shard.sources:
        for paper in read_source(source, grobid):
            if isinstance(paper, Failure):
                outcome.failures.append(paper)
                continue
            outcome.papers += 1
            for citation in citations_of(paper):
                outcome.rows += 1
                yield dict(zip(_FROM_CITATION, cells(citation), strict=True), paper_doi=paper.doi)


def _spool(grobid: str | None, folder: Path, shard: Papers) -> tuple[Path, Outcome]:
    check_shared(folder)
    _, rows, outcome = read_shard(shard, grobid)
    path = folder / os.urandom(8).hex()
    with path.open("wb") as file:
        file.writelines(orjson.dumps(row, option=orjson.OPT_APPEND_NEWLINE) for row in rows)
    return path, outcome


def _spooled_rows(path: Path) -> Iterator[Row]:
    with path.open("rb") as file:
        yield from map(orjson.loads, file)
    path.unlink()
