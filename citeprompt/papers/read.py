"""Streaming papers out of sources, whatever their format and however they are packed."""

import io
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO

from citeprompt.errors import InputError
from citeprompt.files import PathName, as_paths
from citeprompt.papers import formats
from citeprompt.papers.archives import Member, tar_members, zip_members
from citeprompt.papers.failure import Failure, failure
from citeprompt.papers.formats import PDF, S2ORC, TAR, ZIP, contents, ending_of, format_of, unzipped
from citeprompt.papers.paper import Paper
from citeprompt.papers.s2orc import read_s2orc
from citeprompt.papers.sources import (
    Source,
    find_sources,
    is_aside,
    is_latex_main,
    is_paper,
    papers_in,
)
from citeprompt.progress import log

__all__ = ["Failure", "read_papers", "read_source"]

MAX_ARCHIVE_DEPTH = 3
MAX_UNPACKED_BYTES = 4 * 2**30  # of the LaTeX, Markdown and bibliographies of one archive
_UNPACKED = {".bib", ".bbl", ".yaml", ".yml", ".txt", ".inc", ".tikz", ".pgf"}


def read_source(source: Source, grobid: str | None = None) -> Iterator[Paper | Failure]:
    """The papers of a source, with a `Failure` in place of each that can't be read.

    `grobid` is the address of a GROBID server, which then parses the PDFs.
    """
    return _read(partial(_open, source.path), source.name, source.path, grobid, 0)


def read_papers(paths: PathName | Iterable[PathName]) -> Iterator[Paper]:
    """Every paper in files and folders. Those that can't be read are counted in one warning."""
    given = as_paths(paths)
    read, failed, first = 0, 0, None
    try:
        for source in find_sources(given):
            for item in read_source(source):
                if isinstance(item, Failure):
                    failed, first = failed + 1, first or item
                else:
                    read += 1
                    yield item
    finally:
        if read and failed:
            papers = "1 paper" if failed == 1 else f"{failed:,} papers"
            log.warning("Skipped %s that could not be read. The first: %s", papers, first)
    if not read:
        why = str(first or "See docs/papers.md for the formats.")
        raise InputError(f"No paper could be read from {', '.join(map(str, given))}. {why}")


def _open(path: Path) -> IO[bytes]:
    return path.open("rb")


def _read(
    opener: Callable[[], IO[bytes]],
    name: str,
    path: Path | None,
    grobid: str | None,
    depth: int,
    found: bool = False,  # in an archive, where a file that is no paper is passed over
) -> Iterator[Paper | Failure]:
    try:
        with opener() as file:
            stream = unzipped(file)
            head = stream.peek()
            format = format_of(name, head)
            if found and not is_paper(name, head):
                return
            if not head.strip():
                raise InputError("the file is empty.")
            if format is None:
                raise InputError(formats.UNKNOWN)
            if format is S2ORC:
                yield from read_s2orc(stream, name, path)
            elif format in (TAR, ZIP):
                if depth == MAX_ARCHIVE_DEPTH:
                    raise InputError(f"archives are nested over {depth} deep. Unpack them first.")
                # Going back in a packed stream would unpack the outer archive again.
                packed = io.BytesIO(contents(stream)) if depth else stream
                members = tar_members(packed) if format is TAR else zip_members(packed)
                yield from _read_archive(members, name, grobid, depth + 1)
            elif format is PDF and grobid:
                from citeprompt.papers.grobid import read_with_grobid

                yield read_with_grobid(contents(stream), name, grobid)
            else:
                yield from format.read(contents(stream), name, path)
    except Exception as error:  # one bad paper never stops a batch
        yield failure(name, error)


def _read_archive(
    members: Iterator[Member], name: str, grobid: str | None, depth: int
) -> Iterator[Paper | Failure]:
    """Papers that stand alone stream by. Those with companions are read from a scratch folder."""
    with TemporaryDirectory(prefix="citeprompt-") as scratch:
        folder, room = Path(scratch), MAX_UNPACKED_BYTES
        pdfs: dict[Path, Member] = {}
        streamed = False
        for member in members:
            place, inner = folder / member.path, f"{name}/{member.path}"
            format = format_of(member.path.name)
            parts = [part for part in member.path.parts if part != ".."]
            if any(map(is_aside, parts)) or parts[:1] == ["anc"]:  # arXiv's ancillary files
                continue
            if not (
                format is PDF or (format and format.companions) or ending_of(inner) in _UNPACKED
            ):
                for item in _read(member.open, inner, None, grobid, depth, found=True):
                    streamed = True
                    yield item
                continue
            try:
                if member.escapes:
                    raise InputError("its path leads outside the archive.")
                place.parent.mkdir(parents=True, exist_ok=True)
                if format is PDF:  # a paper or a figure: only the whole folder tells
                    place.touch()
                    pdfs[place] = member
                else:
                    room -= place.write_bytes(contents(member.open()))
            except Exception as error:
                yield failure(inner, error)
            if room < 0:
                raise InputError(f"it holds over {MAX_UNPACKED_BYTES >> 30} GB of text. Unpack it.")

        wanted = dict.fromkeys(papers_in(folder))
        texts = [path for path in wanted if path not in pdfs and not _is_leftover(path)]
        if not (wanted or streamed):
            raise InputError("the archive holds no papers.")
        for path in texts:
            inner = f"{name}/{path.relative_to(folder).as_posix()}"
            yield from _read(partial(_open, path), inner, path, grobid, depth)
        one_manuscript = not streamed and [path.parent for path in texts] == [folder]
        for member in (member for place, member in pdfs.items() if place in wanted):
            for item in _read(member.open, f"{name}/{member.path}", None, grobid, depth):
                unused_figure = one_manuscript and not (isinstance(item, Paper) and item.references)
                if not unused_figure:
                    yield item


def _is_leftover(path: Path) -> bool:
    """A draft or a template, which arXiv sources often hold: another main file has the .bbl."""
    if not is_latex_main(path) or path.with_suffix(".bbl").exists():
        return False
    built = any(is_latex_main(bbl.with_suffix(".tex")) for bbl in path.parent.glob("*.bbl"))
    return built and b"\\bibitem" not in path.read_bytes()
