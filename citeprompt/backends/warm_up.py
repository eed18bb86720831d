"""What the default recipe warms up on: unlabelled citations, weakly labelled by the scheme."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from citeprompt.backends.induction import induce_scheme
from citeprompt.backends.regression import Floats
from citeprompt.backends.task import Task
from citeprompt.backends.weak_labels import weak_labels
from citeprompt.citation import Citation
from citeprompt.data.unlabelled import corpus_citations
from citeprompt.scheme import Scheme

POOL = 20_000  # sentences from the table, and as many from the corpus
TABLE_ODDS = 5  # the user's own sentences are that much likelier to be drawn than the corpus's
RARITY = 0.3  # a label is drawn in proportion to its share to the power of one less this
SAMPLES = 5


@dataclass(frozen=True)
class Lesson:
    citations: list[Citation]
    chances: Floats
    report: dict[str, Any]


def reads_examples(scheme: Scheme) -> bool:
    """A scheme with no cues learns them from the examples, so its warm-up differs by seed."""
    return not any(label.cues for label in scheme.labels)


def lesson_of(task: Task, size: int) -> Lesson:
    """Up to `size` sentences with their labels' chances. It is the same for every seed."""
    random, scheme = np.random.default_rng(0), task.scheme
    table = [task.unlabelled[i] for i in random.permutation(len(task.unlabelled))[:POOL]]
    corpus = corpus_citations(task.config.corpus, POOL, task.held_out)
    if reads_examples(scheme):
        scheme = induce_scheme(scheme, task.train, table + corpus)
        shown = {replace(citation, label=None) for citation in task.train}
        table = [*task.train, *(citation for citation in table if citation not in shown)]
    pool = table + corpus
    weak = weak_labels(pool, scheme)
    odds = weak.chances @ weak.chances.mean(0).clip(1e-3) ** -RARITY
    odds[: len(table)] *= TABLE_ODDS
    odds[[citation.label is not None for citation in pool]] *= 1000
    drawn = random.choice(len(pool), min(size, len(pool)), replace=False, p=odds / odds.sum())
    citations, chances = [pool[i] for i in drawn], weak.chances[drawn]
    return Lesson(citations, chances, _report(scheme, citations, chances, weak.fired))


def _report(
    scheme: Scheme, citations: Sequence[Citation], chances: Floats, fired: list[dict[str, int]]
) -> dict[str, Any]:
    labels = {}
    for i, label in enumerate(scheme.labels):
        rows = np.flatnonzero(chances.argmax(1) == i)
        labels[label.name] = {
            "rows": len(rows),
            "sections": label.sections,
            "cues": sorted(fired[i].items(), key=lambda pair: -pair[1]),
            "samples": [citations[row].text for row in rows[:SAMPLES]],
        }
    return {"sentences": len(citations), "labels": labels}
