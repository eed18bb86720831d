"""The user's cache, which several commands may share at once."""

import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path

from citeprompt.files import atomic, remove, remove_drafts


def cache_folder() -> Path:
    return Path(os.environ.get("CITEPROMPT_CACHE") or user_cache_path("citeprompt"))


def cached(kind: str, key: str, build: Callable[[Path], None], keep: int | None = None) -> Path:
    """The cache's folder for `key`. If it is missing, `build` fills an empty folder first.

    With `keep`, only that many entries of this kind stay, those used last.
    """
    entry = cache_folder() / kind / key
    entry.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(entry.with_name(f".{key}.lock")):
        if not entry.exists():
            remove_drafts(entry)
            with atomic(entry) as draft:
                draft.mkdir()
                build(draft)
        entry.touch()
    if keep:
        for stale in sorted(entry.parent.glob("[!.]*"), key=os.path.getmtime)[:-keep]:
            with FileLock(stale.with_name(f".{stale.name}.lock")), suppress(FileNotFoundError):
                remove(stale.rename(stale.with_name(f".draft-stale-{stale.name}")))
    return entry
