"""A folder of parts, one for each shard, from which a stopped job goes on.

A part's name holds its place and a key made from all that its rows depend on. Its receipt is
written first and the part is then renamed into place, so a part that is there is whole.
"""

import os
import re
from collections.abc import Callable
from contextlib import closing
from dataclasses import asdict, dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any

from citeprompt import __version__
from citeprompt.data.table import Columns
from citeprompt.errors import InputError
from citeprompt.files import (
    FORMAT_VERSION,
    check_format,
    fingerprint,
    read_json,
    remove,
    sole_writer,
    stamp,
    write_json,
)
from citeprompt.inference.account import Account
from citeprompt.inference.inputs import RECEIPTS, Papers, Shard, files_of
from citeprompt.inference.intents import Remote, identity_of
from citeprompt.inference.job import Job, finished
from citeprompt.inference.reading import (
    Outcome,
    Reading,
    check_shared,
    crashed,
    read_shard,
    read_shards,
)
from citeprompt.model import Model
from citeprompt.papers.failure import Failure
from citeprompt.papers.formats import format_of
from citeprompt.progress import log
from citeprompt.report.formats import write_stream

_PART = re.compile(r"part-\d+-[0-9a-f]{20}\.\w+")
_COMPANIONS = {".tex", ".ltx", ".bib", ".bbl", ".sty", ".md", ".yaml", ".yml", ".inc"}


@dataclass(frozen=True)
class Part:
    """All that a worker needs to write one part, but for the model."""

    shard: Shard
    path: Path
    key: str
    settings: str  # the model, the PDF reader and the format
    columns: Columns
    renamed: dict[str, str]


def write_parts(
    job: Job, folder: Path, format: str, overwrite: bool, account: Account
) -> list[Path]:
    parts = _plan(job, folder.absolute(), format)
    with sole_writer(folder / RECEIPTS / "lock", folder):
        done = _resume(parts, folder, overwrite, retry=job.grobid is not None)
        todo = [part for part in parts if part.key not in done]
        if done:
            log.info("%d of %d parts are done already.", len(done), len(parts))
        for part in parts:
            if part.key in done:
                account.done_before(part.shard, done[part.key])
        if todo:
            _write_all(job, todo, account)
    account.finish()
    return [part.path for part in parts if part.path.exists()]


def _write_all(job: Job, parts: list[Part], account: Account) -> None:
    shards = [part.shard for part in parts]
    with job.mapper(shards) as mapper:
        if mapper and (job.remote or not job.model):
            with closing(
                mapper(partial(_read_and_write, job.remote, job.grobid), parts)
            ) as results:
                for shard, outcome in zip(shards, results, strict=True):
                    account.done_elsewhere(shard, outcome or crashed(shard))
        else:
            scratch = parts[0].path.with_name(RECEIPTS)
            with closing(read_shards(shards, job.grobid, mapper, scratch)) as readings:
                for part, reading in zip(parts, readings, strict=True):
                    _write(part, account.follow(reading), job.model)


def _read_and_write(remote: Remote | None, grobid: str | None, part: Part) -> Outcome:
    check_shared(part.path.with_name(RECEIPTS), *files_of(part.shard))
    return _write(part, read_shard(part.shard, grobid), remote.load() if remote else None)


def _write(part: Part, reading: Reading, model: Model | None) -> Outcome:
    rows, outcome = finished(iter([reading]), model, part.renamed), reading[2]
    receipt = _receipt(part.path.parent, part.key)
    # Out of sight and without its ending, so that no search for parts finds it half-written.
    draft = receipt.with_name(f"draft-{os.urandom(8).hex()}")
    try:
        with draft.open("wb") as file:
            scheme = model.scheme if model else None
            write_stream(rows, part.columns, scheme, file, part.path.suffix[1:])
        facts = {"settings": part.settings, "inputs": _inputs(part), "bytes": draft.stat().st_size}
        write_json(receipt, {"format_version": FORMAT_VERSION, **facts, **asdict(outcome)})
        draft.replace(part.path)
    finally:
        remove(draft)
    return outcome


def _plan(job: Job, folder: Path, format: str) -> list[Part]:
    model = job.model and identity_of(job.model_name or job.model)
    settings = fingerprint(model, job.grobid is None, format)
    common = fingerprint(settings, __version__, job.columns)
    companions = cache(_companions)
    parts = []
    for place, shard in enumerate(job.inputs.shards):
        if not files_of(shard):
            raise InputError("a folder of parts needs files as input. Name a file.", folder)
        key = fingerprint(common, _state(shard, companions))
        path = folder / f"part-{place:06}-{key}.{format}"
        parts.append(Part(shard, path, key, settings, job.columns, job.renamed))
    return parts


def _state(shard: Shard, companions: Callable[[Path], str]) -> list[object]:
    """What changes when a shard's files do. A manuscript's bibliography is one of them."""
    state: list[object] = [stamp(files_of(shard))]
    for source in shard.sources if isinstance(shard, Papers) else ():
        format = format_of(source.name)
        state += [source.name, format and format.companions and companions(source.path.parent)]
    return state


def _companions(folder: Path) -> str:
    paths = (path for path in folder.rglob("*") if path.suffix.lower() in _COMPANIONS)
    return fingerprint(stamp(sorted(paths)))


def _resume(parts: list[Part], folder: Path, overwrite: bool, retry: bool) -> dict[str, Outcome]:
    """The outcomes of the parts that are done. All else of ours in the folder is removed."""
    wanted = {part.key: part for part in parts}
    inputs = {name for part in parts for name in _inputs(part)}
    found = {path: _read_receipt(path) for path in folder.iterdir() if _PART.fullmatch(path.name)}
    for path, receipt in found.items():
        if overwrite or not (receipt and receipt["rows"]):
            continue
        if receipt["settings"] != parts[0].settings:
            raise _would_be_lost(path, "another model, format or PDF reader")
        if gone := [name for name in receipt["inputs"] if name not in inputs]:
            raise _would_be_lost(path, f"{gone[0]}, which is not among the inputs")
    done = {}
    for path, receipt in found.items():
        key = _key_of(path)
        # A failure may have passed: a server was down, or a file was locked.
        again = receipt and receipt["failures"] and (retry or not receipt["rows"])
        if key in wanted and receipt and receipt["bytes"] == path.stat().st_size and not again:
            path.replace(wanted[key].path)
            failures = [Failure(**failure) for failure in receipt["failures"]]
            done[key] = Outcome(receipt["rows"], receipt["papers"], failures)
        else:
            path.unlink()
    for path in (folder / RECEIPTS).iterdir():
        if path.stem not in done and path.name != "lock":
            remove(path)
    return done


def _read_receipt(part: Path) -> Any:
    path = _receipt(part.parent, _key_of(part))
    try:
        receipt = read_json(path)
    except InputError:
        return None
    check_format(receipt, "folder of parts", path)
    return receipt


def _would_be_lost(part: Path, origin: str) -> InputError:
    cure = "Write to another folder, or add --overwrite to remove such parts."
    return InputError(f"this part was made from {origin}. {cure}", part)


def _inputs(part: Part) -> list[str]:
    names = (str(path.resolve()) for path in files_of(part.shard))
    return [name.encode(errors="backslashreplace").decode() for name in names]


def _key_of(part: Path) -> str:
    return part.stem.rpartition("-")[2]


def _receipt(folder: Path, key: str) -> Path:
    return folder / RECEIPTS / f"{key}.receipt"
