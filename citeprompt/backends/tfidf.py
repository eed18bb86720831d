"""The `tfidf` baseline: logistic regression on words and word pairs. It needs no encoder."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import Field
from safetensors.numpy import load_file, save
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression

from citeprompt.backends.context import TARGET, with_context
from citeprompt.backends.task import Settings, Task, Trained, require_labels
from citeprompt.citation import Citation
from citeprompt.config import Config
from citeprompt.files import read_json, write_json
from citeprompt.model import Scores
from citeprompt.scheme import Scheme

READS = ()
NEAR = 4  # tokens on each side of the target marker that count again
MAX_TERMS = 500_000
_TOKEN = re.compile(r"\w+|[@#]")
_TERMS, _WEIGHTS = "terms.json", "tfidf.safetensors"
_UNSEEN = -30.0  # the score of a label that had no training row


class Regression(Settings):
    c: float = Field(default=10.0, gt=0)  # the inverse of the L2 penalty
    balance: float = Field(default=1.0, ge=0, le=1)  # a label weighs its count to the minus this


@dataclass(frozen=True)
class TfidfModel:
    vectorizer: Any
    weight: Scores  # one row a term
    bias: Scores

    kind = "tfidf"

    def logits(self, citations: Sequence[Citation]) -> Scores:
        scores = self.vectorizer.transform(citations) @ self.weight + self.bias
        return np.asarray(scores, np.float32)

    def save(self, folder: Path) -> None:
        write_json(folder / _TERMS, self.vectorizer.get_feature_names_out().tolist())
        tensors = {"idf": self.vectorizer.idf_, "weight": self.weight, "bias": self.bias}
        (folder / _WEIGHTS).write_bytes(save(tensors))


def terms(citation: Citation) -> list[str]:
    tokens = _TOKEN.findall(with_context(citation, heading=False)[0].lower())
    found = [*tokens, *map(" ".join, pairwise(["^", *tokens, "$"]))]
    if TARGET in tokens:
        at = tokens.index(TARGET)
        found += [f"before:{token}" for token in tokens[max(at - NEAR, 0) : at]]
        found += [f"after:{token}" for token in tokens[at + 1 : at + 1 + NEAR]]
    return found + [f"section:{citation.section}"] * bool(citation.section)


def default_settings(config: Config) -> Regression:
    return Regression()


def check(config: Config, scheme: Scheme) -> object:
    require_labels(config)
    return None


def train(task: Task, settings: Regression) -> Trained:
    vectorizer, targets = _vectorizer(), task.targets(task.train)
    features = vectorizer.fit_transform(task.train)
    weight = np.zeros((features.shape[1], len(task.scheme.labels)), np.float32)
    bias = np.full(len(task.scheme.labels), _UNSEEN, np.float32)
    bias[seen := np.unique(targets)] = 0
    if len(seen) > 1:
        shares = np.bincount(targets)[targets] ** -settings.balance
        regression = LogisticRegression(C=settings.c, solver="newton-cg")
        regression.fit(features, targets, shares / shares.mean())
        scored = seen[-len(regression.coef_) :]  # of two labels, only the second has weights
        weight[:, scored], bias[scored] = regression.coef_.T, regression.intercept_
    return Trained(TfidfModel(vectorizer, weight, bias))


def load(folder: Path) -> TfidfModel:
    vectorizer, tensors = _vectorizer(read_json(folder / _TERMS)), load_file(folder / _WEIGHTS)
    vectorizer.idf_ = tensors.pop("idf")
    return TfidfModel(vectorizer, **tensors)


def _vectorizer(vocabulary: list[str] | None = None) -> Any:
    return TfidfVectorizer(
        analyzer=terms, sublinear_tf=True, max_features=MAX_TERMS, vocabulary=vocabulary
    )
