"""What stands in a batch in place of a paper that can't be read."""

import re
import tarfile
import zipfile
import zlib
from dataclasses import dataclass
from gzip import BadGzipFile

from citeprompt.errors import InputError
from citeprompt.files import NOT_UTF8

_DAMAGE = (EOFError, BadGzipFile, zlib.error, tarfile.TarError, zipfile.BadZipFile)


@dataclass(frozen=True, slots=True)
class Failure:
    source: str  # the file, with its line or archive member
    cause: str

    def __str__(self) -> str:
        return f"{self.source}: {self.cause}"


def failure(name: str, error: Exception) -> Failure:
    """Put any error met in `name` into words."""
    if isinstance(error, InputError):
        placed = re.fullmatch(rf"({re.escape(name)}(?:, line \d+)?): (.*)", str(error), re.DOTALL)
        return Failure(placed[1], placed[2]) if placed else Failure(name, str(error))
    if isinstance(error, _DAMAGE):
        return Failure(name, f"the file is damaged or cut short ({error}). Fetch it again.")
    if isinstance(error, UnicodeDecodeError):
        return Failure(name, NOT_UTF8)
    if isinstance(error, RecursionError):
        return Failure(name, "its contents are nested too deeply.")
    if isinstance(error, OSError):
        return Failure(name, f"can't be read ({error.strerror or error}).")
    return Failure(name, f"can't be read ({type(error).__name__}: {error}).")
