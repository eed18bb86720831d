"""The members of tar and zip archives, one at a time."""

import stat
import tarfile
import zipfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import PurePosixPath
from typing import IO, Any, cast

from citeprompt.errors import InputError

_LONGEST_HEADER = 2**20


@dataclass(frozen=True, slots=True)
class Member:
    path: PurePosixPath
    open: Callable[[], IO[bytes]]  # works for as long as the archive's stream is open

    @property
    def escapes(self) -> bool:
        return self.path.is_absolute() or ".." in self.path.parts or ":" in str(self.path)[:2]


class _Header(tarfile.TarInfo):
    def _proc_member(self, archive: tarfile.TarFile) -> Any:  # the hook that tarfile offers
        # tarfile reads a long name or a PAX record whole, whatever size it claims.
        if self.type in b"LKxgX" and self.size > _LONGEST_HEADER:
            raise tarfile.ReadError("a member's header is too large")
        return super()._proc_member(archive)  # type: ignore[misc]


def tar_members(stream: IO[bytes]) -> Iterator[Member]:
    """The plain files of a tar archive. Links and devices are never followed."""
    archive = tarfile.TarFile(
        fileobj=stream, tarinfo=_Header, encoding="utf-8", errors="backslashreplace"
    )
    while entry := archive.next():
        archive.members.clear()  # type: ignore[attr-defined]  # or it would remember millions
        if entry.isfile():
            opener = cast(Callable[[], IO[bytes]], partial(archive.extractfile, entry))
            yield Member(_path(entry.name), opener)
    # tarfile takes a header that is cut short for the end of the archive.
    if stream.tell() < archive.offset + tarfile.BLOCKSIZE:
        raise tarfile.ReadError("unexpected end of data")


def zip_members(stream: IO[bytes]) -> Iterator[Member]:
    archive = zipfile.ZipFile(stream)
    for entry in archive.infolist():
        if not (entry.is_dir() or stat.S_ISLNK(entry.external_attr >> 16)):
            yield Member(_path(entry.filename), partial(_open_zipped, archive, entry))


def _open_zipped(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> IO[bytes]:
    if entry.flag_bits & 1:
        raise InputError("this file is encrypted. Unpack the archive with its password first.")
    return archive.open(entry)


def _path(name: str) -> PurePosixPath:
    return PurePosixPath(name.replace("\\", "/"))
