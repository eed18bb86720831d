"""Reading users' text files, and writing so that nothing half-written is taken as whole."""

import hashlib
import json
import os
import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from citeprompt.errors import InputError

PathName = str | os.PathLike[str]

FORMAT_VERSION = 1  # of saved models, runs, schemes and verbalizers
MAX_TEXT_BYTES = 64 * 2**20
NOT_UTF8 = "this is not UTF-8 text. Save the file as UTF-8 and try again."


def read_text(path: Path) -> str:
    """A small UTF-8 file's text, without its byte-order mark and with Unix line ends."""
    try:
        if path.stat().st_size > MAX_TEXT_BYTES:
            raise InputError(f"the file is larger than {MAX_TEXT_BYTES >> 20} MB.", path)
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(NOT_UTF8, path, error.object.count(b"\n", 0, error.start) + 1) from None
    except OSError as error:
        raise InputError(f"can't be read ({error.strerror}).", path) from None


def read_json(path: Path) -> Any:
    try:
        return json.loads(read_text(path))
    except json.JSONDecodeError as error:
        raise InputError(f"this is not valid JSON ({error.msg}).", path, error.lineno) from None
    except RecursionError:
        raise InputError("the JSON is nested too deeply.", path) from None


def write_text(path: Path, text: str) -> None:
    with atomic(path) as draft:
        draft.write_text(text, encoding="utf-8")


def write_json(path: Path, value: object) -> None:
    write_text(path, json.dumps(value, indent=2, ensure_ascii=False) + "\n")


def check_format(stored: Mapping[str, Any], what: str, path: Path) -> None:
    """Refuse a file that a later release wrote. One that states no version is in version 1."""
    version = stored.get("format_version", 1)
    if type(version) is not int or not 1 <= version <= FORMAT_VERSION:
        raise InputError(
            f"this {what} is in format version {version}, and this release of CitePrompt reads "
            f"versions up to {FORMAT_VERSION}. Upgrade CitePrompt to open it.",
            path,
        )


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a hidden name to write a file or folder under; it becomes `path` once complete."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".draft-{os.urandom(4).hex()}-{path.name}")
    old = draft.with_name(f".old{draft.name}")
    try:
        yield draft
        if draft.is_dir() and path.is_dir():
            path.rename(old)
        draft.replace(path)
        remove(old)
    finally:
        remove(draft)


@contextmanager
def sole_writer(lock: Path, out: Path) -> Iterator[None]:
    """Hold the file `lock`, or refuse to write to `out`."""
    from filelock import FileLock, Timeout

    lock.parent.mkdir(parents=True, exist_ok=True)
    try:
        held = FileLock(lock).acquire(blocking=False)
    except Timeout:
        raise InputError("another command is writing here. Wait, or change --out.", out) from None
    with held:
        yield


def remove_drafts(path: Path) -> None:
    """Clear what a killed `atomic(path)` left. Only for a path that nobody else is writing."""
    for abandoned in path.parent.glob(f".draft-*-{path.name}"):
        remove(abandoned)


def remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def protect_inputs(out: Path, inputs: Iterable[PathName]) -> None:
    """Refuse an output that is, or holds, one of the inputs."""
    for name in inputs:
        given = Path(name)
        if not (given.exists() and out.exists()):
            continue
        if out.samefile(given) or out.resolve() in given.resolve().parents:
            raise InputError(f"writing here would destroy the input {name}. Change --out.", out)


def as_paths(names: PathName | Iterable[PathName] | None) -> list[Path]:
    """The Python twins take one path wherever they take several."""
    if isinstance(names, str | os.PathLike):
        return [Path(names)]
    return [Path(name) for name in names or ()]


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def fingerprint(*values: object) -> str:
    """A short key for plain values and dataclasses, the same in every process."""
    return hashlib.sha256(repr(values).encode(errors="replace")).hexdigest()[:20]


def stamp(paths: Iterable[Path]) -> list[tuple[str, int, int]]:
    """Names, sizes and times of the files at or under `paths`: it changes when they do."""
    files = (file for path in paths for file in [path, *sorted(path.rglob("*"))] if file.is_file())
    return [(str(file.resolve()), file.stat().st_size, file.stat().st_mtime_ns) for file in files]
