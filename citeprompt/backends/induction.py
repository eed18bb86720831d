"""Cues and sections for a scheme that has none, from its labels' names and a few examples."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy.stats import binom
from sklearn.feature_extraction.text import CountVectorizer

from citeprompt.backends.cues import Sentences
from citeprompt.citation import Citation
from citeprompt.scheme import Label, Scheme, load_scheme
from citeprompt.shipped import shipped

MAX_PHRASES = 5  # taken from a label's examples
CHANCE = 1e-4  # that such a phrase stands in so many of them by luck, at most
MAX_USUAL = 0.05  # the share of all sentences that may hold it
_NEGATIONS = {"no", "non", "not"}
_ENDING = re.compile(r"(?<=\w{4})(?:ations?|ions?|ing|ives?|ism|isons?|ities|ity|ences?|e[sd]?|s)$")


def induce_scheme(scheme: Scheme, examples: Sequence[Citation], pool: Sequence[Citation]) -> Scheme:
    """The scheme with cues, and with sections for the labels that list none."""
    functions = load_scheme(shipped("functions.toml")).labels
    owned = np.array([[it.label == name for name in scheme.names] for it in examples], bool)
    owned = owned.reshape(len(examples), len(scheme.labels))
    shown = Sentences(examples)
    named = [[it for it in functions if _names(label, it)] for label in scheme.labels]
    borrowed = [list(own) for own in named]
    least = [4 if own else 2 for own in named]  # beside a telling name, fewer are likely luck
    for function in functions:
        hits = sum((shown.having(cue) for cue in function.cues), np.zeros(len(examples))) > 0
        claims = [i for i, own in enumerate(named) if function in own]
        if len(claims) > 1:  # it goes to the label whose name fits nothing else
            for i in (i for i in claims if len(named[i]) > min(len(named[j]) for j in claims)):
                borrowed[i].remove(function)
        elif not claims and (owner := _owner(hits, owned, least)) is not None:
            borrowed[owner].append(function)
    phrases = _phrases(shown, owned, pool)
    labels = []
    for i, label in enumerate(scheme.labels):
        cues = [*(cue for function in borrowed[i] for cue in function.cues), *phrases[i]]
        if not named[i]:
            cues += [f"{_stem(word)}*" for word in label.words if len(word) > 3]
        if _is_remainder(label, named[i]):
            cues = []
        sections = label.sections or _sections([it for it in examples if it.label == label.name])
        sections = sections or tuple(dict.fromkeys(s for it in named[i] for s in it.sections))
        labels.append(replace(label, cues=tuple(dict.fromkeys(cues)), sections=sections))
    return replace(scheme, labels=tuple(labels))


def _stem(word: str) -> str:
    return _ENDING.sub("", word.lower())


def _names(label: Label, function: Label) -> bool:
    return any(
        word == anchor or (len(anchor) > 5 and word.startswith(anchor))
        for word in map(_stem, label.words)
        for anchor in map(_stem, function.anchors)
    )


def _is_remainder(label: Label, named: Sequence[Label]) -> bool:
    """Whether it is for whatever the others leave, as "neutral" and "not used" are."""
    only_mentions = bool(named) and not any(function.cues for function in named)
    return only_mentions or not _NEGATIONS.isdisjoint(label.words)


def _owner(hits: NDArray[np.bool_], owned: NDArray[np.bool_], least: Sequence[int]) -> int | None:
    """The label whose examples hold something far more often than any other's do."""
    counts = owned[hits].sum(0)
    rates = counts / np.maximum(owned.sum(0), 1)
    best = int(rates.argmax())
    clear = rates[best] >= max(0.2, 2 * np.delete(rates, best).max())
    return best if counts[best] >= least[best] and clear else None


def _phrases(
    shown: Sentences, owned: NDArray[np.bool_], pool: Sequence[Citation]
) -> list[list[str]]:
    found: list[list[tuple[float, str]]] = [[] for _ in range(owned.shape[1])]
    if any(shown.lines):
        counter = CountVectorizer(token_pattern=r"\S+", ngram_range=(1, 3), binary=True)
        holds = counter.fit_transform(shown.lines).tocsc()
        usual = (1 + counter.transform(Sentences(pool).lines).sum(0).A1) / (1 + len(pool))
        for column, phrase in enumerate(counter.get_feature_names_out()):
            if holds.indptr[column + 1] - holds.indptr[column] < 3:
                continue
            hits = holds[:, column].toarray()[:, 0] > 0
            if (owner := _owner(hits, owned, [3] * len(found))) is not None:
                own = hits[owned[:, owner]]
                luck = binom.sf(own.sum() - 1, len(own), usual[column])
                if luck <= CHANCE and usual[column] <= MAX_USUAL:
                    found[owner].append((luck, phrase))
    return [[phrase for _, phrase in sorted(listed)[:MAX_PHRASES]] for listed in found]


def _sections(examples: Sequence[Citation]) -> tuple[str, ...]:
    counts = Counter(citation.section for citation in examples)
    usual = (name for name, n in counts.most_common() if n >= max(2, 0.3 * len(examples)))
    return tuple(filter(None, usual))
