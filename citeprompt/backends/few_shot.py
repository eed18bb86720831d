"""Learning from a few labels without undoing the warm-up."""

import numpy as np

from citeprompt.backends.regression import Floats, fit_softmax
from citeprompt.backends.task import Task
from citeprompt.backends.terms import TermModel, blank_term_model
from citeprompt.model import Scorer

USUAL_ROWS = 4000  # unlabelled sentences that show which terms are common


def fit_correction(warm: Scorer, shares: Floats, task: Task, anchoring: float) -> TermModel:
    """A model of terms that corrects the warm one's scores where the examples disagree with them.

    Examples chosen k a label say nothing of the labels' `shares`, so the warm model's are kept.
    """
    places = np.random.default_rng(0).permutation(len(task.unlabelled))[:USUAL_ROWS]
    model = blank_term_model([*task.train, *(task.unlabelled[i] for i in places)], len(shares))
    targets = np.eye(len(shares))[task.targets(task.train)]
    offset = warm.logits(task.train) + np.log((targets.sum(0) + 0.5) / shares)
    weight = fit_softmax(model.features(task.train), targets, anchoring, offset)
    return model.with_layer(weight, model.bias)
