"""Scores of a run's predictions, and the temperature that makes its confidence honest."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from citeprompt.model import Scores, softmax
from citeprompt.report.scores import confusion, macro_f1

BINS = 10
_OVERALL = ("macro_f1", "accuracy", "calibration_error")


def scores_of(predictions: pd.DataFrame, labels: Sequence[str]) -> dict[str, Any]:
    """The part of metrics.json that follows from predictions.csv."""
    if predictions.empty:
        return dict.fromkeys(_OVERALL) | {"seeds": [], "labels": {}}
    seeds: list[dict[str, Any]] = [
        {"seed": int(str(seed))} | _seed_scores(rows, labels)
        for seed, rows in predictions.groupby("seed")
    ]
    by_label = {
        label: {
            name: _spread([seed["labels"][label][name] for seed in seeds])
            for name in ("precision", "recall", "f1")
        }
        | {"support": seeds[0]["labels"][label]["support"]}
        for label in labels
    }
    overall = {name: _spread([seed[name] for seed in seeds]) for name in _OVERALL}
    return overall | {"seeds": seeds, "labels": by_label}


def _seed_scores(rows: pd.DataFrame, labels: Sequence[str]) -> dict[str, Any]:
    gold, predicted = (
        pd.Index(labels).get_indexer(pd.Index(rows[it])) for it in ("label", "intent")
    )
    counts = confusion(gold, predicted, len(labels))
    hits, support, chosen = np.diagonal(counts), counts.sum(1), counts.sum(0)
    return {
        "macro_f1": float(macro_f1(counts)),
        "accuracy": float(hits.sum() / len(rows)),
        "calibration_error": calibration_error(rows["confidence"], gold == predicted),
        "labels": {
            label: {
                "precision": float(hits[i] / max(chosen[i], 1)),
                "recall": float(hits[i] / max(support[i], 1)),
                "f1": float(2 * hits[i] / max(chosen[i] + support[i], 1)),
                "support": int(support[i]),
            }
            for i, label in enumerate(labels)
        },
    }


def _spread(values: list[float]) -> dict[str, float]:
    deviation = float(np.std(values, ddof=1)) if len(values) > 1 else 0.0
    return {"mean": float(np.mean(values)), "std": deviation}


def calibration_error(confidence: ArrayLike, correct: ArrayLike) -> float:
    """Expected calibration error: the mean gap between confidence and accuracy, in ten bins."""
    sure = np.asarray(confidence, float)
    bins = np.minimum(sure * BINS, BINS - 1).astype(int)
    return float(np.abs(np.bincount(bins, sure - np.asarray(correct))).sum() / len(sure))


def fitted_temperature(logits: Scores, gold: NDArray[np.int64]) -> float:
    """The divisor of the logits under which the gold labels are likeliest. It changes no intent."""

    def loss(temperature: float) -> float:
        chances = softmax(logits / np.float32(temperature))[np.arange(len(gold)), gold]
        # The last term keeps a few rows, all of them right, from asking for certainty.
        return float(-np.log(chances + 1e-9).sum() + 2 * np.log(temperature) ** 2)

    return round(float(min(np.geomspace(0.1, 10, 201).tolist(), key=loss)), 3)
