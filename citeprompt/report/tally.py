"""How each cited work is used across papers: who uses it, and who only mentions it."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from citeprompt.data.columns import Row, whole_number
from citeprompt.data.table import Columns
from citeprompt.papers.references import doi_in

_Name = tuple[str, int | None]  # a title without case, accents and punctuation, and a year


@dataclass(frozen=True)
class Work:
    title: str | None
    year: int | None
    doi: str | None
    counts: dict[str, int]  # citations, by intent
    papers: dict[str, list[str]]  # the citing papers, by intent

    @property
    def citing(self) -> int:
        return len(set().union(*self.papers.values()))


@dataclass(slots=True)
class _Entry:
    title: str | None
    year: int | None
    uses: Counter[tuple[str, str | None]]  # by intent and citing paper


class Tally:
    """Counts classified rows by cited work, joined by DOI, else by title and year."""

    def __init__(self, labels: Sequence[str]) -> None:
        self.labels = list(labels)
        self._entries: dict[tuple[str | None, _Name | None], _Entry] = {}

    def add(self, row: Mapping[str, Any]) -> None:
        """Count a row, unless it has no intent, or neither a DOI nor a title."""
        title, doi = _text(row.get("reference_title")), doi_of(row.get("reference_doi"))
        year = whole_number(row.get("reference_year"))
        key = doi, work_name(title, year)
        if any(key) and (intent := _text(row.get("intent"))):
            if intent not in self.labels:  # someone has corrected the rows
                self.labels.append(intent)
            if key not in self._entries:
                self._entries[key] = _Entry(title, year, Counter())
            self._entries[key].uses[intent, _text(row.get("paper"))] += 1

    def works(self) -> list[Work]:
        """The works, those with the most citing papers first."""
        dois: dict[_Name | None, set[str]] = {}
        for doi, name in self._entries:
            if doi and name:
                dois.setdefault(name, set()).add(doi)
        joined: dict[str | _Name | None, list[_Entry]] = {}
        for (doi, name), entry in self._entries.items():
            # A reference with no DOI joins the work of its title and year, if there is just one.
            known = [doi] if doi else list(dois.get(name, ()))
            joined.setdefault(known[0] if len(known) == 1 else name, []).append(entry)
        works = [
            self._work(key if isinstance(key, str) else None, it) for key, it in joined.items()
        ]
        return sorted(works, key=lambda work: (-work.citing, -sum(work.counts.values())))

    @property
    def columns(self) -> Columns:
        work = {"reference_title": str, "reference_year": int, "reference_doi": str}
        kinds = {"citations": int, "papers": int, "cited_by": list[str]}
        by_intent = {f"{name}_{it}": kind for name, kind in kinds.items() for it in self.labels}
        return work | {"citations": int, "papers": int} | by_intent

    def rows(self) -> Iterator[Row]:
        """The works as a table."""
        names = list(self.columns)
        for work in self.works():
            totals = work.title, work.year, work.doi, sum(work.counts.values()), work.citing
            papers = work.papers.values()
            cells = *totals, *work.counts.values(), *map(len, papers), *papers
            yield dict(zip(names, cells, strict=True))

    def _work(self, doi: str | None, entries: list[_Entry]) -> Work:
        counts = dict.fromkeys(self.labels, 0)
        papers: dict[str, set[str]] = {label: set() for label in self.labels}
        for entry in entries:
            for (intent, paper), count in entry.uses.items():
                counts[intent] += count
                papers[intent].update([paper] if paper else [])
        title = next((entry.title for entry in entries if entry.title), None)
        year = next((entry.year for entry in entries if entry.year), None)
        return Work(title, year, doi, counts, {it: sorted(papers[it]) for it in papers})


def doi_of(cell: object) -> str | None:
    """The bare DOI in a cell, in lower case: DOIs ignore case."""
    doi = doi_in(cell[:500]) if isinstance(cell, str) else None
    return doi and doi.lower()


@lru_cache(maxsize=4096)
def work_name(title: str | None, year: int | None) -> _Name | None:
    letters = re.sub(r"[\W_]+", "", unicodedata.normalize("NFKD", title or "").casefold())
    return (letters, year) if letters else None


def _text(cell: object) -> str | None:
    return None if cell is None or cell != cell else str(cell).strip() or None
