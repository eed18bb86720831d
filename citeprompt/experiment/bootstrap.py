"""The paired bootstrap of macro-F1, for runs that were scored on the same rows."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from citeprompt.experiment.stored import Run
from citeprompt.report.scores import confusion, macro_f1

RESAMPLES = 2000
_CELLS_AT_ONCE = 2**21


@dataclass(frozen=True)
class Answers:
    """A run's labels as numbers, one line a seed and one column a test row.

    A row that a seed did not score, because it trained on it, has the number `len(labels)`.
    """

    labels: list[str]
    gold: NDArray[np.intp]
    predicted: NDArray[np.intp]

    def majority(self) -> list[str | None]:
        """Each row's commonest answer; a tie goes to the earliest seed."""
        votes = np.array([(self.predicted == seed).sum(axis=0) for seed in self.predicted])
        votes[self.predicted == len(self.labels)] = 0
        names = [*self.labels, None]
        return [names[it] for it in self.predicted[votes.argmax(axis=0), range(votes.shape[1])]]


def answers_of(run: Run, rows: pd.Index) -> Answers:
    labels, table = list(run.metrics["labels"]), run.predictions
    seeds, lines = np.unique(table["seed"], return_inverse=True)
    columns = rows.get_indexer(pd.Index(table["row"]))
    gold, predicted = np.full((2, len(seeds), len(rows)), len(labels))
    for numbers, name in ((gold, "label"), (predicted, "intent")):
        numbers[lines, columns] = pd.Index(labels).get_indexer(pd.Index(table[name]))
    return Answers(labels, gold, predicted)


def resampled_f1(runs: Sequence[Answers]) -> NDArray[np.float64]:
    """Each run's mean macro-F1 in each resample, of shape (runs, RESAMPLES).

    A resample draws the test rows with replacement, the same for every run. It draws each run's
    seeds too: with few shots, the choice of examples moves a score more than the test rows do.
    """
    rows = runs[0].gold.shape[1]
    random = np.random.default_rng(0)
    scores = [np.empty((RESAMPLES, len(run.gold))) for run in runs]
    step = max(1, _CELLS_AT_ONCE // max(rows, *(len(run.labels) ** 2 for run in runs)))
    for start in range(0, RESAMPLES, step):
        drawn = random.integers(rows, size=(min(step, RESAMPLES - start), rows))
        for run, f1 in zip(runs, scores, strict=True):
            for seed, (gold, predicted) in enumerate(zip(run.gold, run.predicted, strict=True)):
                counts = confusion(gold[drawn], predicted[drawn], len(run.labels) + 1)
                f1[start : start + step, seed] = macro_f1(counts[:, :-1, :-1])
    return np.array([_mean_of_drawn_seeds(f1) for f1 in scores])


def _mean_of_drawn_seeds(f1: NDArray[np.float64]) -> NDArray[np.float64]:
    # Runs with equally many seeds get the same draws, as one seed picks the same examples in each.
    drawn = np.random.default_rng(f1.shape).integers(f1.shape[1], size=f1.shape)
    return np.asarray(np.take_along_axis(f1, drawn, axis=1).mean(axis=1))


def interval(differences: NDArray[np.float64]) -> tuple[float, float]:
    """The central 95% of resampled differences."""
    low, high = np.percentile(differences, [2.5, 97.5])
    return float(low), float(high)
