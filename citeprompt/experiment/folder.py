"""A run's folder while the run is under way: its lock, its finished fits and its checkpoints."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from citeprompt.errors import InputError
from citeprompt.experiment.stored import METRICS, PREDICTIONS
from citeprompt.files import read_json, remove, sole_writer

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
def resumable(place: Path, key: str, out: Path) -> Iterator[Path]:
    """Yield a scratch folder under `place`, which the same job finds again if it is cut short."""
    with ExitStack() as lock:
        lock.enter_context(sole_writer(place / "lock", out))
        (work := place / key).mkdir(exist_ok=True)
        try:
            yield work
        except InputError:
            if not any(path.is_file() for path in place.glob("*/**/*")):  # nothing to go on from
                lock.close()
                remove(place)
            raise
    remove(place)


@contextmanager
def working_in(folder: Path, key: str) -> Iterator[Path]:
    """Yield a hidden folder to build a run's results in; they take their places once all exist."""
    with resumable(folder / _WORK, key, folder) as work:
        yield work
        (folder / METRICS).unlink(missing_ok=True)
        for name in _RESULTS:
            if (work / name).exists():  # else it was moved just before a kill
                remove(folder / name)
                (work / name).rename(folder / name)
