"""The rows most worth labelling next."""

import heapq
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from citeprompt.data.columns import Row, column_key, standard_reader
from citeprompt.data.table import Columns, is_empty, open_table
from citeprompt.errors import InputError

_CANDIDATES = 50  # kept of each intent, for each row asked for
_SAME_PAPER = 0.05  # added to a row's confidence for each row already taken from its paper


class _Candidate(NamedTuple):
    cost: float
    place: int
    sentence: str
    paper: str | None
    row: Row


def suggestion_columns(columns: Columns) -> Columns:
    return columns if _label_columns(columns) else {**columns, "label": str}


def suggestions(rows: Iterable[Row], columns: Columns, count: int) -> Iterator[Row]:
    """The intents take turns to give their least sure row, with no sentence twice."""
    heaps, taken = _candidates(rows, columns, count * _CANDIDATES)
    papers: Counter[str | None] = Counter()
    chosen: list[Row] = []
    while heaps and len(chosen) < count:
        heap = heaps.pop(0)
        while heap:
            best = heapq.heappop(heap)
            cost = best.row["confidence"] + _SAME_PAPER * (papers[best.paper] if best.paper else 0)
            if best.sentence in taken:
                continue
            if cost > best.cost:  # its paper has given a row since
                heapq.heappush(heap, best._replace(cost=cost))
                continue
            chosen.append(best.row)
            taken.add(best.sentence)
            papers[best.paper] += 1
            heaps.append(heap)
            break
    if not chosen:
        raise InputError("there is nothing to suggest: no sentence is without a label.")
    yield from chosen


def protect_labels(path: Path) -> None:
    """Refuse to write rows to label over a table in which someone has labelled some."""
    try:
        table = open_table(path)
    except InputError:
        return
    labels = _label_columns(table.columns)
    if labels and any(_has_label(row, labels) for _, row in table.rows()):
        cure = "Write to another file, or add --overwrite."
        raise InputError(f"this table holds labels, which would be lost. {cure}", path)


def _candidates(
    rows: Iterable[Row], columns: Columns, limit: int
) -> tuple[list[list[_Candidate]], set[str]]:
    """The least sure rows of each intent, sorted, and the sentences that are labelled already."""
    read, labels = standard_reader(columns), _label_columns(columns)
    pools: dict[str, dict[str, _Candidate]] = {}
    labelled = set()
    for place, row in enumerate(rows):
        citation = read(row)
        sentence = " ".join(citation.text.casefold().split())
        if _has_label(row, labels):
            labelled.add(sentence)
        elif row["intent"]:
            pool = pools.setdefault(row["intent"], {})
            candidate = _Candidate(row["confidence"], place, sentence, citation.paper, row)
            pool[sentence] = min(candidate, pool.get(sentence, candidate))
            if len(pool) > 2 * limit:
                pools[row["intent"]] = {it.sentence: it for it in sorted(pool.values())[:limit]}
    return sorted(sorted(pool.values()) for pool in pools.values()), labelled


def _label_columns(columns: Columns) -> list[str]:
    return [name for name in columns if column_key(name) == "label"]


def _has_label(row: Row, labels: list[str]) -> bool:
    return not is_empty({name: row.get(name) for name in labels})
