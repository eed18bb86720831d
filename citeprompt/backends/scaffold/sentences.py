"""The structural scaffolds' sentences: from SciCite's own files where present, else a corpus."""

import math
import os
import random
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import astuple, replace
from itertools import islice, zip_longest
from pathlib import Path

from citeprompt import __version__
from citeprompt.backends.scaffold.worthiness import CITING, PLAIN, without_markers, worthiness_rows
from citeprompt.cache import cache_folder, cached
from citeprompt.citation import Citation
from citeprompt.config import Config
from citeprompt.data.benchmarks import SCAFFOLD_FILES, benchmark_folder
from citeprompt.data.columns import citation_reader
from citeprompt.data.table import open_table
from citeprompt.data.unlabelled import WORDS, corpus_citations
from citeprompt.errors import InputError
from citeprompt.files import as_paths, fingerprint, read_json, stamp, write_json
from citeprompt.papers.paper import Paper
from citeprompt.papers.read import read_source
from citeprompt.papers.sources import find_sources, holds_papers

SECTION_TITLE, WORTHINESS = "section_title", "worthiness"
CLASSES = {
    SECTION_TITLE: ("introduction", "related work", "method", "experiments", "conclusion"),
    WORTHINESS: (PLAIN, CITING),
}
_FILES = dict(zip((SECTION_TITLE, WORTHINESS), SCAFFOLD_FILES, strict=True))
_TITLES = {
    "motivation": "introduction",
    "methodology": "method",
    "evaluation": "experiments",
    "results": "experiments",
    "discussion": "conclusion",
}
_SURPLUS = 10  # citing sentences read for each one kept, as few stand in a conclusion


def is_scicite(config: Config) -> bool:
    return Path(config.data).resolve().name.lower() == "scicite"


def scaffold_file(name: str, config: Config) -> Path | None:
    """SciCite's file for a scaffold, or None if the corpus has to serve.

    SciCite is downloaded for this only when there is no corpus.
    """
    homes = [Path(os.environ.get("CITEPROMPT_DATA", "")).expanduser(), cache_folder() / "data"]
    folders = [Path(config.data)] * is_scicite(config)
    folders += [home / "scicite" for home in homes]
    if not config.corpus and not any(folder.is_dir() for folder in folders):
        folders = [benchmark_folder("scicite")]
    paths = (folder / inner / _FILES[name] for folder in folders for inner in ("scaffolds", ""))
    if (found := next(filter(Path.is_file, paths), None)) or config.corpus:
        return found
    raise InputError(
        f"this copy of SciCite has no scaffolds/{_FILES[name]}. Name papers to take the "
        f"scaffolds' sentences from, as in: citeprompt run --backend {config.backend} "
        "--corpus PAPERS. Or leave them out with --set section_title=0 worthiness=0."
    )


def scaffold_rows(name: str, config: Config, limit: int) -> list[Citation]:
    """Up to `limit` labelled sentences, the same for every seed, in equal shares if possible."""
    file = scaffold_file(name, config)
    paths = [file] if file else as_paths(config.corpus)

    def read(folder: Path) -> None:
        if file:
            found = _from_file(name, file)
        elif name == WORTHINESS:
            found = _from_papers(paths, limit)
        else:
            found = map(_titled, corpus_citations(paths, _SURPLUS * limit))
        rows = _sample(found, CLASSES[name], limit)
        if len({row.label for row in rows}) < 2:
            raise InputError(
                f"there are too few sentences here for the {name} scaffold. Name a --corpus of "
                f"whole papers, or leave the scaffold out with --set {name}=0.",
                paths[0],
            )
        write_json(folder / "rows.json", list(map(astuple, rows)))

    entry = cached("scaffolds", fingerprint(__version__, name, stamp(paths), limit), read)
    return [Citation(*row) for row in read_json(entry / "rows.json")]


def _from_file(name: str, path: Path) -> Iterator[Citation]:
    table = open_table(path)
    read = citation_reader(tuple(table.columns))
    for _, row in table.rows():
        citation, cites = read(row), row.get("is_citation") is True
        if name == SECTION_TITLE:
            yield _titled(citation)
        elif text := without_markers(citation.text, cites):
            yield Citation(text, label=CITING if cites else PLAIN)


def _from_papers(paths: Sequence[Path], limit: int) -> Iterator[Citation]:
    """Equal shares from the corpus's files. Of many small files, a random few are enough."""
    sources = list(find_sources([path for path in paths if holds_papers(path)]))
    random.Random(0).shuffle(sources)
    left = limit
    for done, source in enumerate(sources):
        papers = (item for item in read_source(source) if isinstance(item, Paper))
        rows = (row for paper in papers for row in worthiness_rows(paper))
        share = 2 * max(math.ceil(left / (len(sources) - done) / 2), 20)
        yield from (drawn := list(islice(rows, share)))
        if (left := left - len(drawn)) <= 0:
            return


def _titled(citation: Citation) -> Citation:
    title = _TITLES.get(citation.section or "", citation.section)
    return replace(Citation(citation.text, citation.start, citation.end), label=title)


def _sample(rows: Iterable[Citation], classes: Sequence[str], limit: int) -> list[Citation]:
    usable = list({row.text: row for row in rows if len(row.text.split()) in WORDS}.values())
    random.Random(0).shuffle(usable)
    turns = zip_longest(*([row for row in usable if row.label == name] for name in classes))
    return [row for turn in turns for row in turn if row][:limit]
