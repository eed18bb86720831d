"""Softmax regression on soft labels and around given scores, which scikit-learn's lacks."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import log_softmax

Floats = NDArray[np.float64]


def fit_softmax(
    features: Any,
    targets: Floats,
    penalty: float,
    offset: Floats | float = 0.0,
    start: Floats | None = None,
    steps: int = 100,
) -> Floats:
    """The weights under which softmax(offset + features @ weights) fits `targets`, with L2."""
    shape, mass = (features.shape[1], targets.shape[1]), targets.sum(1, keepdims=True)

    def loss(flat: Floats) -> tuple[float, Floats]:
        logs = log_softmax(offset + features @ flat.reshape(shape), axis=1)
        gradient = (features.T @ (np.exp(logs) * mass - targets)).ravel() + penalty * flat
        return float(penalty / 2 * flat @ flat - (targets * logs).sum()), gradient

    first = (np.zeros(shape) if start is None else start).ravel()
    found = minimize(loss, first, jac=True, method="L-BFGS-B", options={"maxiter": steps})
    return np.asarray(found.x.reshape(shape))
