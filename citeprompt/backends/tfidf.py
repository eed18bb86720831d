"""The `tfidf` baseline: logistic regression on words and word pairs. It needs no encoder."""

import numpy as np
from pydantic import Field
from sklearn.linear_model import LogisticRegression

from citeprompt.backends.task import Settings, Task, Trained, require_labels
from citeprompt.backends.terms import TermModel, blank_term_model
from citeprompt.config import Config
from citeprompt.scheme import Scheme

READS = ()
_UNSEEN = -30.0  # the score of a label that had no training row


class Regression(Settings):
    c: float = Field(default=10.0, gt=0)  # the inverse of the L2 penalty
    balance: float = Field(default=1.0, ge=0, le=1)  # a label weighs its count to the minus this


def default_settings(config: Config) -> Regression:
    return Regression()


def check(config: Config, scheme: Scheme) -> object:
    require_labels(config)
    return None


def train(task: Task, settings: Regression) -> Trained:
    return Trained(fit_terms(task, settings))


def fit_terms(task: Task, settings: Regression) -> TermModel:
    model, targets = blank_term_model(task.train, len(task.scheme.labels)), task.targets(task.train)
    weight, bias = model.weight.copy(), model.bias + _UNSEEN
    bias[seen := np.unique(targets)] = 0
    if len(seen) > 1:
        shares = np.bincount(targets)[targets] ** -settings.balance
        regression = LogisticRegression(C=settings.c, solver="newton-cg")
        regression.fit(model.features(task.train), targets, shares / shares.mean())
        scored = seen[-len(regression.coef_) :]  # of two labels, only the second has weights
        weight[:, scored], bias[scored] = regression.coef_.T, regression.intercept_
    return model.with_layer(weight, bias)
