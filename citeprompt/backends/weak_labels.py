"""Labelling sentences with no labels, from a scheme's cues and sections.

A label's cues are a noisy witness: they fire on some of its sentences, and on a few others. The
rest of the sentence, with its section, is a second witness, learnt from the first by EM.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer

from citeprompt.backends.cues import Sentences
from citeprompt.backends.regression import Floats, fit_softmax
from citeprompt.citation import Citation
from citeprompt.model import softmax
from citeprompt.scheme import Scheme
from citeprompt.sections import SECTIONS

RECALL, PRECISION = 0.42, 0.7  # what is assumed of any label's cues
SECOND_CUE = 2.0  # how much likelier a label is with two of its cues than with one
SECTION_ODDS = 1.3  # the same for standing in one of its sections, if the label has cues
SECTION_ODDS_ALONE = 5.0  # if only sections tell it from another label
MIN_REMAINDER = 0.6  # sentences left to the labels with no cues, for each that the others take
EXAMPLE_WEIGHT = 5
ROUNDS = 4


@dataclass(frozen=True)
class WeakLabels:
    chances: Floats  # one row a sentence, one column a label
    fired: list[dict[str, int]]  # for each label, how often each cue did


def weak_labels(citations: Sequence[Citation], scheme: Scheme) -> WeakLabels:
    """Each citation's chances of each label. One that has a label keeps it, and teaches."""
    sentences = Sentences(citations)
    hits = [{cue: sentences.having(cue) for cue in label.cues} for label in scheme.labels]
    votes = np.array([sum(it.values(), np.zeros(len(citations))) for it in hits], float).T
    evidence, shares = _evidence(votes, citations, scheme)
    given = np.array([[it.label == name for name in scheme.names] for it in citations])
    known = given.any(1, keepdims=True)
    features = _features(sentences.without(cue for it in hits for cue in it), citations)
    chances, weights = softmax(evidence + np.log(shares)), None
    for _ in range(ROUNDS):
        targets = np.where(known, EXAMPLE_WEIGHT * given, chances)
        weights = fit_softmax(features, targets, penalty=0.5, start=weights, steps=15)
        chances = softmax(features @ weights + evidence)
    fired = [{cue: int(found.sum()) for cue, found in it.items()} for it in hits]
    return WeakLabels(np.where(known, given, chances), fired)


def _evidence(
    votes: NDArray[np.float64], citations: Sequence[Citation], scheme: Scheme
) -> tuple[Floats, Floats]:
    """The log-likelihood of each sentence's cues and section by label, and the labels' shares."""
    cued = np.array([bool(label.cues) for label in scheme.labels])
    rates = np.maximum((votes > 0).sum(0), 0.5) / len(votes)  # silent cues mean a rare label
    shares = cued * rates * PRECISION / RECALL
    shares[~cued] = max(1 - shares.sum(), MIN_REMAINDER * shares.sum()) / max((~cued).sum(), 1)
    shares /= shares.sum()
    astray = np.clip(rates * (1 - PRECISION) / (1 - shares), 1e-6, RECALL / 2)
    fired = np.log(RECALL / astray) + np.log(SECOND_CUE) * (votes > 1)
    evidence = np.where(votes > 0, fired, np.log((1 - RECALL) / (1 - astray))) * cued
    listed = np.array(
        [[it.section in label.sections for label in scheme.labels] for it in citations]
    )
    odds = np.where(cued | ((~cued).sum() < 2), SECTION_ODDS, SECTION_ODDS_ALONE)
    return evidence + listed * np.log(odds), shares


def _features(lines: list[str], citations: Sequence[Citation]) -> sparse.csr_matrix:
    words = TfidfVectorizer(
        token_pattern=r"\S+",
        ngram_range=(1, 2),
        min_df=min(4, 1 + len(lines) // 500),
        sublinear_tf=True,
    ).fit_transform(f"{line} ." for line in lines)  # the stop keeps the vocabulary from being empty
    sections = [[True, *(it.section == section for section in SECTIONS)] for it in citations]
    return sparse.hstack([words, sparse.csr_matrix(sections)], format="csr")
