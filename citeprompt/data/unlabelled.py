"""Citing sentences with no labels, from a corpus, kept clear of the dev and test splits."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import astuple, replace
from itertools import groupby, islice
from pathlib import Path

import orjson

from citeprompt import __version__
from citeprompt.cache import cached
from citeprompt.citation import Citation
from citeprompt.data.columns import citation_reader
from citeprompt.data.table import open_table
from citeprompt.errors import InputError
from citeprompt.files import PathName, as_paths, fingerprint, stamp
from citeprompt.papers.citations import citations_of
from citeprompt.papers.paper import Paper
from citeprompt.papers.read import Failure, read_source
from citeprompt.papers.sources import find_sources, holds_papers
from citeprompt.progress import log, progress

WORDS = range(6, 100)  # of a sentence; others are mostly debris from tables and captions
MIN_A_SOURCE = 100  # sentences, so that a few of many small files are enough
_SHINGLE = 5  # words
_WORD = re.compile(r"[^\W\d_]{2,}")


class NearMatches:
    """`text in matches`: is it one of the sentences, but for markers, spacing or a cut end?"""

    def __init__(self, texts: Iterable[str]) -> None:
        self._shingles = {shingle for text in texts for shingle in _shingles(text)}

    def __contains__(self, text: str) -> bool:
        shingles = _shingles(text)
        return len(shingles & self._shingles) >= max(1, min(len(shingles) / 2, 8))


def _shingles(text: str) -> set[str]:
    words = _WORD.findall(text.lower())
    return {" ".join(words[at : at + _SHINGLE]) for at in range(max(1, len(words) - _SHINGLE + 1))}


def corpus_citations(
    paths: PathName | Iterable[PathName], limit: int, held_out: Iterable[str] = ()
) -> list[Citation]:
    """Up to `limit` citations, each of another sentence, in equal shares from the corpus's files.

    The corpus is papers or tables. A table's labels are not read.
    """
    if not (given := as_paths(paths)):
        return []

    def read(folder: Path) -> None:
        (folder / "rows.json").write_bytes(orjson.dumps(list(map(astuple, _read(given, limit)))))

    entry = cached("citations", fingerprint(__version__, stamp(given), limit), read)
    matches = NearMatches(held_out)
    citations = (Citation(*row) for row in orjson.loads((entry / "rows.json").read_bytes()))
    return [citation for citation in citations if citation.text not in matches]


def _read(paths: Sequence[Path], limit: int) -> list[Citation]:
    failures: list[Failure] = []
    streams = [stream for path in paths for stream in _streams(path, failures)]
    found: dict[str, Citation] = {}
    with progress("Reading the corpus", limit, "sentence") as bar:
        while streams and len(found) < limit:
            share, open_streams = max((limit - len(found)) // len(streams), MIN_A_SOURCE), []
            for stream in streams:
                drawn = list(islice(stream, min(share, limit - len(found))))
                found.update((it.text, it) for it in drawn if len(it.text.split()) in WORDS)
                open_streams += [stream] * (len(drawn) == share)
                bar.update(len(drawn))
            streams = open_streams
    if failures:
        log.warning(f"Papers skipped as unreadable: {len(failures):,}. The first: {failures[0]}")
    if not found:
        cause = failures[0] if failures else "Check --corpus."
        raise InputError(f"no citing sentence was found here. {cause}", paths[0])
    return list(found.values())


def _streams(path: Path, failures: list[Failure]) -> Iterator[Iterator[Citation]]:
    def of_papers(items: Iterable[Paper | Failure]) -> Iterator[Citation]:
        for item in items:
            if isinstance(item, Failure):
                failures.append(item)
                continue
            for text, alike in groupby(citations_of(item), lambda citation: citation.text):
                markers = list(alike)
                yield markers[len(text) % len(markers)]  # any of them, but the same every time

    if holds_papers(path):
        yield from (of_papers(read_source(source)) for source in find_sources(path))
    else:
        table = open_table(path)
        read = citation_reader(tuple(table.columns))
        yield (replace(read(row), label=None) for _, row in table.rows())
