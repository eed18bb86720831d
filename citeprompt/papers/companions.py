"""The files that a manuscript names, looked for in its own folder and nowhere else."""

import os
from dataclasses import dataclass
from pathlib import Path

from citeprompt.errors import InputError
from citeprompt.files import NOT_UTF8, read_text
from citeprompt.progress import log


def decoded(data: bytes, name: str) -> str:
    try:
        return data.decode("utf-8-sig").replace("\r\n", "\n").replace("\r", "\n")
    except UnicodeDecodeError as error:
        raise InputError(NOT_UTF8, name, data.count(b"\n", 0, error.start) + 1) from None


@dataclass(frozen=True, slots=True)
class Companions:
    main: Path | None  # None for a manuscript that is not on disk
    name: str

    def find(self, *names: str) -> Path | None:
        """The first of these files that exists, unless ".." or a link leads out of the folder."""
        folder = self.main.parent.resolve() if self.main else None
        for name in names:
            if folder and "\0" not in name:
                path = Path(os.path.realpath(folder / name))
                if path.is_relative_to(folder) and os.path.isfile(path):  # noqa: PTH113
                    return path
        return None

    def with_ending(self, ending: str) -> list[Path]:
        """Those beside the manuscript: its namesake, or else all that are not another's."""
        if not self.main:
            return []
        if namesake := self.find(self.main.stem + ending):
            return [namesake]
        beside = sorted(self.main.parent.glob(f"[!.]*{ending}"))
        names = (path.name for path in beside if not path.with_suffix(self.main.suffix).exists())
        return [path for name in names if (path := self.find(name))]

    def text(self, path: Path) -> str:
        try:
            return read_text(path)
        except InputError as error:  # in an archive, the full path is a scratch folder's
            raise InputError(str(error).replace(str(path), path.name, 1), self.name) from None

    def report(self, missing: list[str]) -> None:
        if missing:
            shown = ", ".join(list(dict.fromkeys(missing))[:5])
            log.warning("%s: read without %s, not found in the paper's folder.", self.name, shown)
