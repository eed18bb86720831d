"""The paper formats, how each is recognised, and which function reads it."""

import gzip
import io
import re
from dataclasses import dataclass, replace
from importlib import import_module
from pathlib import Path, PurePath
from typing import IO, Any, cast

from citeprompt.errors import InputError
from citeprompt.papers.paper import Paper

MAX_PAPER_BYTES = 128 * 2**20  # of one paper, unpacked
HEAD_BYTES = 2**18  # looked at to tell what a file is
TOO_LARGE = f"this is larger than {MAX_PAPER_BYTES >> 20} MB, the limit for one paper."


@dataclass(frozen=True, slots=True)
class Format:
    endings: tuple[str, ...]
    signature: bytes | None = None  # how the contents start, for a file whose name says nothing
    reader: str | None = None  # "module.function", given the bytes and the name
    companions: bool = False  # the reader is also given the path, to find the files beside it

    def read(self, data: bytes, name: str, path: Path | None) -> list[Paper]:
        module, _, function = str(self.reader).rpartition(".")
        reader = getattr(import_module(f"citeprompt.papers.{module}"), function)
        found = reader(data, name, path) if self.companions else reader(data, name)
        return [replace(found, id=name)] if isinstance(found, Paper) else list(found)


# These three hold many papers, so read.py streams them.
TAR = Format((".tar", ".tgz"), rb".{257}ustar")
ZIP = Format((".zip", ".meca"))
S2ORC = Format((".json", ".jsonl", ".ndjson"), rb'\s*(\[\s*)?\{\s*"')
PDF = Format((".pdf",), rb"%PDF-", "pdf.read_pdf")
LATEX = Format((".tex", ".ltx"), rb".*?\\document(class|style)", "latex.read_latex", True)
FORMATS = (
    TAR,
    ZIP,
    S2ORC,
    PDF,
    Format(
        (".xml", ".nxml", ".tei", ".jats"), rb"\s*<(\?xml|!DOCTYPE art|article|TEI)", "xml.read_xml"
    ),
    Format((".md", ".markdown", ".qmd", ".rmd"), None, "markdown.read_markdown", True),
    LATEX,
)
_BY_ENDING = {ending: format for format in FORMATS for ending in format.endings}
UNKNOWN = f"this is not a paper format that CitePrompt reads ({', '.join(_BY_ENDING)}, .gz)."


def ending_of(name: str) -> str:
    """The ending in lower case, not counting ".gz". An arXiv number is no ending."""
    ending = PurePath(name.lower().removesuffix(".gz")).suffix
    return ending if ending[1:2].isalpha() else ""


def format_of(name: str, head: bytes = b"") -> Format | None:
    """The format by the file's ending, else by its first bytes."""
    named = _BY_ENDING.get(ending_of(name))
    if named and named is not TAR:  # arXiv calls a single gzipped file ".tar.gz" too
        return named
    head = head.removeprefix(b"\xef\xbb\xbf")
    shown = (f for f in FORMATS if f.signature and re.match(f.signature, head, re.DOTALL))
    return next(shown, named)


def unzipped(file: IO[bytes]) -> io.BufferedReader:
    """The file's contents, gzipped or not, as a stream whose `peek` shows their head."""
    stream = io.BufferedReader(cast(Any, file), HEAD_BYTES)
    if stream.peek().startswith(b"\x1f\x8b"):
        return io.BufferedReader(cast(Any, _Gunzip(fileobj=stream)), HEAD_BYTES)
    return stream


class _Gunzip(gzip.GzipFile):
    def readinto(self, buffer: Any) -> int:
        # A shard that is cut short must first give up all that comes before the cut.
        filled = 0
        try:
            while filled < len(buffer) and (count := self.readinto1(memoryview(buffer)[filled:])):
                filled += count
        except EOFError:
            if not filled:
                raise
        return filled


def contents(stream: IO[bytes]) -> bytes:
    """All that is left of a stream, up to the limit for one paper."""
    whole = io.BytesIO()
    while piece := stream.read(HEAD_BYTES):
        if whole.write(piece) and whole.tell() > MAX_PAPER_BYTES:
            raise InputError(TOO_LARGE)
    return whole.getvalue()
