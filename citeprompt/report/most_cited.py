"""The works most cited with each intent, found in bounded memory."""

from collections.abc import Hashable, Mapping, Sequence
from heapq import nlargest
from typing import Any, NamedTuple

from citeprompt.report.mention import reference_name
from citeprompt.report.tally import Tally, work_name

MAX_WORKS = 10  # for each intent
BATCH_ROWS = 50_000
_REMEMBERED_WORKS = 100_000  # shared among the intents


class Cited(NamedTuple):
    """A work, and how often it is cited with one intent."""

    name: str
    doi: str
    papers: int
    citations: int


class MostCited:
    """Tallies a batch of rows at a time, and remembers only the leading works between batches."""

    def __init__(self, labels: Sequence[str]) -> None:
        self.exact = True  # until a second batch begins
        self._leading: dict[str, dict[Hashable, Cited]] = {label: {} for label in labels}
        self._tally, self._rows = Tally(labels), 0
        self._paper: object = None

    def add(self, row: Mapping[str, Any]) -> None:
        if not (row.get("reference_title") or row.get("reference_doi")):
            return
        # A batch ends between papers where it can, so that no paper counts twice.
        if self._rows >= BATCH_ROWS * (2 if row.get("paper") == self._paper else 1):
            self._end_batch()
            self.exact = False
        self._tally.add(row)
        self._rows += 1
        self._paper = row.get("paper")

    def by_intent(self) -> dict[str, list[Cited]]:
        """For each intent, the works that most papers cite with it."""
        self._end_batch()
        return {label: [*it.values()][:MAX_WORKS] for label, it in self._leading.items() if it}

    def _end_batch(self) -> None:
        for work in self._tally.works():
            key = work.doi or work_name(work.title, work.year)
            new = Cited(
                reference_name(work.title or work.doi or "", work.year), work.doi or "", 0, 0
            )
            for label, leading in self._leading.items():
                if count := work.counts[label]:
                    name, doi, papers, citations = leading.get(key, new)
                    papers += len(work.papers[label])
                    leading[key] = Cited(name, doi, papers, citations + count)
        kept = _REMEMBERED_WORKS // len(self._leading)
        self._leading = {
            label: dict(nlargest(kept, it.items(), key=lambda x: (x[1].papers, x[1].citations)))
            for label, it in self._leading.items()
        }
        self._tally, self._rows = Tally(list(self._leading)), 0
