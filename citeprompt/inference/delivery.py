"""Where a job's rows go: a DataFrame, a file, a folder of parts, or a function."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

from citeprompt.data.columns import Row, standard_reader, standard_row
from citeprompt.data.table import Columns, open_table
from citeprompt.errors import InputError
from citeprompt.files import PathName, protect_inputs
from citeprompt.inference.account import Account
from citeprompt.inference.inputs import Held, files_of, tables_in
from citeprompt.inference.job import Job
from citeprompt.inference.load import model_folder
from citeprompt.inference.reading import Outcome
from citeprompt.inference.suggest import protect_labels, suggestion_columns, suggestions
from citeprompt.progress import log
from citeprompt.report.formats import TABLES, format_named, write_rows
from citeprompt.report.tables import counted
from citeprompt.report.tally import Tally
from citeprompt.scheme import Scheme

if TYPE_CHECKING:
    import pandas as pd

Sink = Callable[[Iterable[Row], Columns, Scheme | None], None]


def deliver(
    job: Job,
    out: PathName | Sink | None,
    format: str | None,
    overwrite: bool,
    tally: PathName | None = None,
    suggest: int | None = None,
) -> "pd.DataFrame | Outcome":
    path = None if out is None or callable(out) else Path(out)
    tally = None if tally is None else Path(tally)
    in_parts = path is not None and _is_folder(str(out))
    format = _check(job, path, in_parts, format, tally, suggest)
    if path and path.is_file() and (suggest or not job.model) and not overwrite:
        protect_labels(path)
    works = Tally(job.scheme.names) if tally and job.scheme else None
    columns = job.columns if suggest is None else suggestion_columns(job.columns)
    frame = None
    with closing(Account(job.inputs)) as account:
        if path and in_parts:
            _to_parts(job, path, format or "parquet", overwrite, account, works)
        else:
            if path:
                path.parent.mkdir(parents=True, exist_ok=True)
            # A cluster shares the output's folder with us, but not our temporary one.
            scratch = path.parent if path else Path() if job.scheduler else None
            with closing(job.rows(account, scratch)) as stream:
                rows = _tallied(stream, job.columns, works) if works else stream
                rows = rows if suggest is None else suggestions(rows, job.columns, suggest)
                if path:
                    write_rows(rows, columns, path, job.scheme)
                elif callable(out):
                    out(rows, columns, job.scheme)
                else:
                    frame = as_frame(rows, columns)
    if path:
        what = "suggestions from " * (suggest is not None) + counted(account.outcome.rows, "row")
        log.info("Wrote %s to %s.", what, path)
    if works and tally:
        write_rows(works.rows(), works.columns, tally)
        log.info("Wrote the tally to %s.", tally)
    if frame is None:
        return account.outcome
    frame = frame if suggest else _with_given_frame(frame, job)
    frame.attrs["failures"] = [str(failure) for failure in account.outcome.failures]
    return frame


def as_frame(rows: Iterable[Row], columns: Columns) -> "pd.DataFrame":
    import pandas as pd

    held = list(rows)
    types = {int: "Int64", float: "float64"}
    return pd.DataFrame(
        {
            name: pd.Series([row.get(name) for row in held], dtype=types.get(kind))
            for name, kind in columns.items()
        }
    )


def _with_given_frame(frame: "pd.DataFrame", job: Job) -> "pd.DataFrame":
    """A DataFrame that was given keeps its own index and types."""
    shard = job.inputs.shards[0]
    if not (isinstance(shard, Held) and hasattr(shard.items, "columns")):
        return frame
    given: pd.DataFrame = shard.items.rename(columns=job.renamed)
    return given.assign(**{name: frame[name].array for name in frame.columns[len(shard.columns) :]})


def _to_parts(
    job: Job, folder: Path, format: str, overwrite: bool, account: Account, works: Tally | None
) -> None:
    from citeprompt.inference.parts import write_parts

    names = {path.name for path in write_parts(job, folder, format, overwrite, account)}
    if works:  # from the parts, since some may be an earlier command's
        paths = (path for path in tables_in(folder) if path.name in names)
        rows = (row for path in paths for _, row in open_table(path).rows())
        for _ in _tallied(rows, job.columns, works):
            pass


def _tallied(rows: Iterable[Row], columns: Columns, works: Tally) -> Iterator[Row]:
    read = standard_reader(columns)
    for row in rows:
        works.add(standard_row(row, read(row)))
        yield row


def _is_folder(out: str) -> bool:
    return out.endswith(("/", os.sep)) or Path(out).is_dir() or not Path(out).suffix


def _check(
    job: Job,
    path: Path | None,
    in_parts: bool,
    format: str | None,
    tally: Path | None,
    suggest: int | None,
) -> str | None:
    """Refuse, before any work, what could only fail after it."""
    format = format and format_named(format)
    if path and not in_parts and format not in (None, format_named(path.suffix, path)):
        raise InputError(f"the ending is not that of --format {format}. Drop --format.", path)
    if path and in_parts and path.exists() and not path.is_dir():
        raise InputError("give the file an ending, such as .csv, or name a folder.", path)
    if suggest is not None and (suggest < 1 or in_parts):
        raise InputError("--suggest needs a number of rows from 1 up, and a file as --out.")
    if tally:
        if format_named(tally.suffix, tally) not in TABLES or tally.is_dir():
            raise InputError(f"the tally is a table: {', '.join(TABLES)}.", tally)
        if path and path.resolve() in (tally.resolve(), *tally.resolve().parents):
            raise InputError("the tally needs a file of its own, outside --out.", tally)
        if in_parts and format not in (None, *TABLES):
            raise InputError(f"--tally needs parts that are tables: {', '.join(TABLES)}.")
    for target in filter(None, (path, tally)):
        protect_inputs(target, (file for shard in job.inputs.shards for file in files_of(shard)))
        if job.model_name is not None and not in_parts:
            protect_inputs(target, model_folder(job.model_name).rglob("*"))
    return format
