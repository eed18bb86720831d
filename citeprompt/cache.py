"""The user's cache, which several commands may share at once."""

import os
from collections.abc import Callable
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path

from citeprompt.files import atomic, remove


def cache_folder() -> Path:
    return Path(os.environ.get("CITEPROMPT_CACHE") or user_cache_path("citeprompt"))


def cached(kind: str, key: str, build: Callable[[Path], None]) -> Path:
    """The cache's folder for `key`. If it is missing, `build` fills an empty folder first."""
    entry = cache_folder() / kind / key
    entry.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(entry.with_name(f".{key}.lock")):
        if not entry.exists():
            for abandoned in entry.parent.glob(f".draft-*-{key}"):
                remove(abandoned)
            with atomic(entry) as draft:
                draft.mkdir()
                build(draft)
    return entry
