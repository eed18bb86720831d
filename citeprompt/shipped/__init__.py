"""Where the files that ship with the package are."""

from pathlib import Path

from citeprompt.errors import InputError, choices
from citeprompt.files import PathName

_HERE = Path(__file__).parent


def shipped(name: str) -> Path:
    """A shipped file or folder. A checkout keeps `templates` and `verbalizers` at its top."""
    return _HERE / name if (_HERE / name).exists() else _HERE.parent.parent / name


def find(name: PathName, what: str, folder: str, suffix: str) -> Path:
    """The user's file at `name`, or else the shipped one of that name."""
    if Path(name).is_file():
        return Path(name)
    known = {path.stem: path for path in sorted(shipped(folder).glob(f"*{suffix}"))}
    if str(name).lower() not in known:
        hint = choices(str(name), known)
        raise InputError(f"no such file, and no built-in {what} has that name. {hint}", name)
    return known[str(name).lower()]
