"""The user's cache, which several commands may share at once."""

import json
import os
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path

from citeprompt.files import atomic, remove, remove_drafts, write_json

_SIZES = ".sizes"  # of an entry's files, to notice one that was cut short or cleaned away


def cache_folder() -> Path:
    return Path(os.environ.get("CITEPROMPT_CACHE") or user_cache_path("citeprompt"))


def cached(kind: str, key: str, build: Callable[[Path], None], room: int | None = None) -> Path:
    """The cache's folder for `key`. If it is missing or damaged, `build` fills an empty one first.

    With `room`, the other entries of this kind that were used longest ago go, until the rest fit
    in that many bytes.
    """
    entry = cache_folder() / kind / key
    entry.parent.mkdir(parents=True, exist_ok=True)
    with _lock(entry):
        if not _is_whole(entry):
            remove_drafts(entry)
            with atomic(entry) as draft:
                draft.mkdir()
                build(draft)
                write_json(draft / _SIZES, _sizes(draft))
        mark_used(entry)
    if room:
        _trim(entry, room)
    return entry


def mark_used(entry: Path) -> None:
    with suppress(FileNotFoundError):  # another process has just dropped it
        os.utime(entry, ns=(now := time.time_ns(), now))  # finer than the file system's own clock


def drop(entry: Path) -> None:
    with _lock(entry), suppress(FileNotFoundError):
        remove_drafts(entry)
        remove(entry.rename(entry.with_name(f".draft-dropped-{entry.name}")))


def _lock(entry: Path) -> FileLock:
    return FileLock(entry.with_name(f".{entry.name}.lock"))


def _sizes(entry: Path) -> dict[str, int]:
    return {path.name: path.stat().st_size for path in entry.iterdir()}


def _is_whole(entry: Path) -> bool:
    try:
        return bool(json.loads((entry / _SIZES).read_bytes()).items() <= _sizes(entry).items())
    except (FileNotFoundError, ValueError):
        return False


def _trim(newest: Path, room: int) -> None:
    entries = []
    for entry in newest.parent.glob("[!.]*"):
        with suppress(FileNotFoundError):  # another process has just dropped it
            entries.append((entry == newest, entry.stat().st_mtime_ns, _sizes(entry), entry))
    for kept, _, sizes, entry in sorted(entries, key=lambda it: it[:2], reverse=True):
        if (room := room - sum(sizes.values())) < 0 and not kept:
            drop(entry)
