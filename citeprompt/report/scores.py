"""Confusion matrices and macro-F1, for any number of seeds or resamples at once."""

from math import prod

import numpy as np
from numpy.typing import ArrayLike, NDArray


def confusion(gold: ArrayLike, predicted: ArrayLike, labels: int) -> NDArray[np.int64]:
    """Counts by gold label (rows) and predicted label (columns), from label numbers.

    The two arrays broadcast: shape (..., citations) gives (..., labels, labels).
    """
    cells = np.asarray(gold, np.int64) * labels + np.asarray(predicted, np.int64)
    stack = cells.shape[:-1]
    size = prod(stack) * labels**2
    cells += np.arange(0, size, labels**2).reshape(*stack, 1)
    return np.bincount(cells.ravel(), minlength=size).reshape(*stack, labels, labels)


def macro_f1(confusions: NDArray[np.int64]) -> NDArray[np.float64]:
    """Each matrix's mean F1 over the labels that are gold or predicted, as in scikit-learn."""
    hits = np.diagonal(confusions, axis1=-2, axis2=-1)
    uses = confusions.sum(axis=-1) + confusions.sum(axis=-2)
    f1 = 2 * hits / np.maximum(uses, 1)
    return np.asarray(f1.sum(axis=-1) / np.maximum(np.count_nonzero(uses, axis=-1), 1))
