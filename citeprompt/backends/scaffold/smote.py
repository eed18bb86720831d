"""SMOTE (Chawla et al., 2002) on attention vectors."""

import numpy as np
from imblearn.over_sampling import SMOTE
from numpy.typing import NDArray

NEIGHBOURS = 5


def synthetic_targets(targets: NDArray[np.int64]) -> NDArray[np.int64]:
    """The labels of the rows that would make every label as common as the commonest."""
    labels, counts = np.unique(targets, return_counts=True)
    return np.repeat(labels, counts.max() - counts)


def synthetic_vectors(
    vectors: NDArray[np.float32], targets: NDArray[np.int64], seed: int
) -> NDArray[np.float32]:
    """One for each of `synthetic_targets`, between two neighbours of that label."""
    made = [vectors[:0]]
    for label, lacking in zip(
        *np.unique(synthetic_targets(targets), return_counts=True), strict=True
    ):
        own = vectors[targets == label]
        if len(own) == 1:  # it has no neighbour
            made.append(own.repeat(lacking, 0))
            continue
        # A label at a time, so that a rare one doesn't limit the others' neighbours.
        smote = SMOTE(
            sampling_strategy={label: len(own) + lacking},
            k_neighbors=min(NEIGHBOURS, len(own) - 1),
            random_state=seed,
        )
        made.append(smote.fit_resample(vectors, targets)[0][len(vectors) :])
    return np.concatenate(made)
