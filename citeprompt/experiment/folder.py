"""A run's folder while the run is under way: its lock, its finished fits and its checkpoints."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from citeprompt.errors import InputError
from citeprompt.experiment.stored import METRICS, PREDICTIONS
from citeprompt.files import read_json, remove

MODEL, REPORT = "model", "report.html"
_WORK = ".unfinished"
_RESULTS = (MODEL, PREDICTIONS, REPORT, METRICS)  # the last marks a run as finished


def is_done(folder: Path, key: str, overwrite: bool) -> bool:
    """Whether `folder` holds this very run. Anything else that it would replace is refused."""
    if folder.exists() and not folder.is_dir():
        raise InputError("this is a file, and a run needs a folder. Change --out.", folder)
    if overwrite:
        return False
    if (folder / METRICS).exists():
        stored = read_json(folder / METRICS)
        if isinstance(stored, dict) and stored.get("fingerprint") == key:
            return True
        raise InputError(
            "this folder holds a finished run whose settings or inputs differ. Choose another "
            "--out, or add --overwrite.",
            folder,
        )
    if not (folder / _WORK).exists():
        for name in (name for name in _RESULTS if (folder / name).exists()):
            raise InputError(
                "the run would replace this. Change --out, or add --overwrite.", folder / name
            )
    return False


@contextmanager
def working_in(folder: Path, key: str) -> Iterator[Path]:
    """Yield a hidden folder to build the results in; they take their places once all exist.

    If the run is killed, that folder stays, and the same run finds it again.
    """
    work = folder / _WORK / key
    work.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(folder / _WORK / "lock").acquire(timeout=0)
    except Timeout:
        raise InputError("another run is writing here. Wait, or change --out.", folder) from None
    with lock:
        try:
            yield work
        except InputError:
            if not any(path.is_file() for path in work.rglob("*")):
                remove(work)
            raise
        (folder / METRICS).unlink(missing_ok=True)
        for name in _RESULTS:
            if (work / name).exists():  # else it was moved just before a kill
                remove(folder / name)
                (work / name).rename(folder / name)
    remove(folder / _WORK)
