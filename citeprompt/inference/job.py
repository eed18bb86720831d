"""A job of `extract` or `classify`: its columns, its workers, and its rows as one stream."""

from collections.abc import Generator, Iterator, Sequence
from contextlib import AbstractContextManager, closing, nullcontext
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

from citeprompt.data.columns import Row
from citeprompt.data.table import Columns
from citeprompt.errors import InputError
from citeprompt.files import PathName
from citeprompt.inference.account import Account
from citeprompt.inference.inputs import Inputs, Papers, Shard
from citeprompt.inference.intents import (
    Remote,
    displaced,
    identity_of,
    intent_columns,
    with_intents,
)
from citeprompt.inference.load import model_folder
from citeprompt.inference.reading import Reading, read_shards
from citeprompt.inference.workers import Mapper, cluster, on_cores
from citeprompt.model import Model
from citeprompt.scheme import Scheme

# Less than this is read in about the time that a pool takes to start.
_POOL_BYTES, _POOL_SOURCES = 6 * 2**20, 200


@dataclass(frozen=True)
class Job:
    inputs: Inputs
    model: Model | None = None  # none for `extract`
    model_name: PathName | None = None
    grobid: str | None = None
    scheduler: str | None = None
    workers: int | None = None

    def __post_init__(self) -> None:
        if self.workers is not None and self.workers < 1:
            raise InputError(f"--workers must be 1 or more, not {self.workers}.")
        if self.scheduler and self.model and self.model_name is None:
            raise InputError("workers load the model themselves. Give its name or its folder.")

    @property
    def scheme(self) -> Scheme | None:
        return self.model.scheme if self.model else None

    @cached_property
    def renamed(self) -> dict[str, str]:
        return displaced(self.inputs.columns, self.scheme) if self.scheme else {}

    @cached_property
    def columns(self) -> Columns:
        given = {self.renamed.get(name, name): kind for name, kind in self.inputs.columns.items()}
        return {**given, **(intent_columns(self.scheme) if self.scheme else {"label": str})}

    @cached_property
    def remote(self) -> Remote | None:
        if not self.scheduler or self.model_name is None:
            return None
        given, folder = Path(self.model_name), model_folder(self.model_name)
        # A built-in model goes by name, since a worker's package may be installed elsewhere.
        name = folder.absolute() if given in (folder, folder.parent) else given
        return Remote(str(name), identity_of(name))

    def mapper(self, shards: Sequence[Shard]) -> AbstractContextManager[Mapper | None]:
        """The cluster, or a pool to read these shards with, or nothing if they are few and small.

        A local pool only reads: the model is loaded once, here, and has threads of its own.
        """
        if self.scheduler:
            return cluster(self.scheduler)
        papers = [shard for shard in shards if isinstance(shard, Papers)]
        large = sum(shard.bytes for shard in papers) > _POOL_BYTES or len(papers) > _POOL_SOURCES
        if len(papers) < 2 or not (large or self.workers):
            return nullcontext()
        from loky import cpu_count

        count = self.workers or cpu_count()
        return nullcontext(partial(on_cores, count) if count > 1 else None)

    def rows(self, account: Account, scratch: Path | None) -> Generator[Row, None, None]:
        """Every row, in the order of the inputs."""
        shards = self.inputs.shards
        with (
            self.mapper(shards) as mapper,
            closing(read_shards(shards, self.grobid, mapper, scratch)) as readings,
        ):
            remote = (mapper, self.remote) if mapper and self.remote else None
            yield from finished(map(account.follow, readings), self.model, self.renamed, remote)
        account.finish()


def finished(
    readings: Iterator[Reading],
    model: Model | None,
    renamed: dict[str, str],
    remote: tuple[Mapper, Remote] | None = None,
) -> Iterator[Row]:
    if model:
        return with_intents(readings, model, renamed, remote)
    return (row for _, rows, _ in readings for row in rows)
