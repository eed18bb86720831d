"""Finding the papers among files and folders."""

import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path, PurePath

import orjson

from citeprompt.errors import InputError
from citeprompt.files import PathName, as_paths
from citeprompt.papers.formats import HEAD_BYTES, LATEX, PDF, S2ORC, ending_of, format_of, unzipped

_TABLES = {".csv", ".tsv", ".tab", ".txt", ".parquet", ".pq", ".xlsx", ".xlsm", ".xls", ".ods"}
# Papers that we can't read: even inside a folder, the user should hear of them.
_UNREADABLE = {".doc", ".docx", ".odt", ".rtf", ".epub", ".djvu"}
_COMPANIONS = {".bib", ".bbl", ".bst", ".cls", ".sty", ".png", ".jpg", ".jpeg", ".eps", ".svg"}
_ASIDE = re.compile(
    r"\..*|__MACOSX|~\$.*|source\.md|.*\.run\.xml|(manifest|transfer|directives)\.xml|"
    r"(0*readme|licen[cs]e|changelog|contributing|code_of_conduct)(\.md|\.json|\.txt)?",
    re.IGNORECASE,
)
_FIGURE_FOLDER = re.compile(r"fig(ure)?s?|im(a?ge?)s?|plots?|graphics|pic(ture)?s", re.IGNORECASE)
_FIGURE = re.compile(rb"\\include(?:graphics|pdf)[^{]{0,200}\{+([^{}]+)|[{(]([^{}()]{1,200}\.pdf)")
_LATEX_MAIN = re.compile(
    rb"^[^%\n]*?\\document(?:class|style)(?![^{]{0,500}\{(?:standalone|subfiles))", re.MULTILINE
)
_PAPER_KEY = re.compile(rb'"(?:body_text|(?:pdf|grobid|jats|latex)_parse)"\s*:')
_METADATA_KEY = re.compile(rb'"has_pdf_parse"\s*:')


@dataclass(frozen=True, slots=True)
class Source:
    """One unit of input: a paper (of a LaTeX folder, its main file), a shard or an archive."""

    path: Path
    name: str  # the path from the folder that holds all the inputs, so no two are alike


def find_sources(paths: PathName | Iterable[PathName]) -> Iterator[Source]:
    """Each source once: in the order given, and sorted by name within a folder."""
    given = as_paths(paths)
    for path in given:
        if not path.exists():
            raise InputError("there is no such file or folder.", path)
    return _sources(given) if given else iter(())


def _sources(given: list[Path]) -> Iterator[Source]:
    root = os.path.commonpath([os.path.abspath(p if p.is_dir() else p.parent) for p in given])  # noqa: PTH100
    mains = {path.parent for path in given if is_latex_main(path)}
    seen = set()
    for path in given:
        if path.is_file() and len(given) > 1 and _is_companion(path, mains):
            continue  # a shell's * names a paper's companions too
        for file in papers_in(path) if path.is_dir() else [path]:
            # A name that is not UTF-8 could not be written to any output.
            name = os.fsencode(os.path.relpath(file, root)).decode(errors="backslashreplace")
            if name not in seen:
                seen.add(name)
                yield Source(file, name.replace(os.sep, "/"))


def holds_papers(path: PathName) -> bool:
    """Whether an input is papers, as opposed to a table of sentences."""
    path = Path(path)
    if path.is_dir():
        return True
    if format_of(path.name) is S2ORC:
        head = _head(path)
        return _has_papers(head) or bool(_METADATA_KEY.search(head))
    return ending_of(path.name) not in _TABLES


def papers_in(folder: Path, figures: frozenset[str] | None = None) -> Iterator[Path]:
    """The files under a folder that are papers. `figures` is set below a LaTeX main file."""
    try:
        entries = sorted(entry for entry in folder.iterdir() if not is_aside(entry.name))
    except OSError as error:
        raise InputError(f"can't be read ({error.strerror}).", folder) from None
    mains = set(filter(is_latex_main, entries))
    if mains:
        built = {main.stem for main in mains}
        figures = (figures or frozenset()) | built | _figures(folder.rglob("*.tex"))
    pandoc = [e for e in entries if ending_of(e.name) == ".md" and b"\nbibliography:" in _head(e)]
    skipped = (figures or frozenset()) | {paper.stem for paper in pandoc} | _figures(pandoc)
    for entry in entries:
        format = format_of(entry.name)
        if entry.is_dir():
            drawings = (figures or pandoc) and _FIGURE_FOLDER.fullmatch(entry.name)
            if not (entry.is_symlink() or drawings):
                yield from papers_in(entry, figures)
        elif not entry.is_file():
            continue
        elif format is LATEX:
            if entry in mains or (figures is None and b"\\cite" in _head(entry)):
                yield entry
        elif format is PDF:
            if entry.stem not in skipped:
                yield entry
        elif is_paper(entry.name, _head(entry) if needs_head(entry.name) else b""):
            yield entry


def is_aside(name: str) -> bool:
    """Whether a file or folder is hidden, or is about the papers and not one of them."""
    return bool(_ASIDE.fullmatch(name))


def needs_head(name: str) -> bool:
    return format_of(name) is S2ORC or not ending_of(name)


def is_paper(name: str, head: bytes) -> bool:
    """Whether a file met in a folder or an archive is meant as a paper, sound or not."""
    format = format_of(name, head if needs_head(name) else b"")
    if format is S2ORC:
        return _has_papers(head) or not _is_json(head)
    gzipped = name.lower().endswith(".gz") and not ending_of(name)
    return bool(format) or gzipped or ending_of(name) in _UNREADABLE


def is_latex_main(path: Path) -> bool:
    return format_of(path.name) is LATEX and bool(_LATEX_MAIN.search(_head(path)))


def _is_companion(path: Path, mains: set[Path]) -> bool:
    format = format_of(path.name)
    if format is LATEX:
        return not is_latex_main(path) and not mains.isdisjoint(path.parents)
    if format is S2ORC:
        return bool(_METADATA_KEY.search(_head(path)))
    return ending_of(path.name) in _COMPANIONS or is_aside(path.name)


def _figures(manuscripts: Iterable[Path]) -> frozenset[str]:
    names = (m[1] or m[2] for path in manuscripts for m in _FIGURE.finditer(_head(path)))
    return frozenset(PurePath(os.fsdecode(name)).name.removesuffix(".pdf") for name in names)


def _has_papers(head: bytes) -> bool:
    annotated = b'"corpusid"' in head and (b'"content"' in head or b'"body"' in head)
    return annotated or bool(_PAPER_KEY.search(head))


def _is_json(head: bytes) -> bool:
    for text in (head, head.lstrip().partition(b"\n")[0]):
        try:
            orjson.loads(text.removeprefix(b"\xef\xbb\xbf"))
        except orjson.JSONDecodeError:
            continue
        return True
    return len(head) >= HEAD_BYTES  # too long to tell, and no paper has begun


def _head(path: Path) -> bytes:
    try:
        if not path.is_file():  # opening a pipe would wait for ever
            return b""
        with path.open("rb") as file:
            return unzipped(file).peek()
    except Exception:  # reading the file in earnest will say what is wrong with it
        return b""
