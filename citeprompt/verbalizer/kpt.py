"""The knowledgeable verbalizer of KPT (Hu et al., ACL 2022)."""

import math
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import torch
from openpromptu.prompts import ManualVerbalizer
from torch import Tensor, nn

from citeprompt.errors import InputError
from citeprompt.verbalizer.label_words import LabelWords

STEPS = ("frequency", "relevance")  # those that drop words


@dataclass(frozen=True)
class Refined:
    words: LabelWords
    dropped: dict[str, int]  # by step


class KnowledgeableVerbalizer(ManualVerbalizer):  # type: ignore[misc]
    """Scores a label as Σ a_v (z_v − m_v) over its words v.

    z are the vocabulary logits at the mask, m their mean over the support set (calibration), and a
    the softmax of one learnable weight a word. That differs from KPT's Σ a_v log p(v) by the same
    amount for every label, and is linear in z, so it folds into the masked-LM head's decoder.
    """

    def __init__(self, tokenizer: Any, words: LabelWords, support: Tensor | None = None) -> None:
        super().__init__(tokenizer, classes=list(words), label_words=words)
        self.words = words
        self.weights = nn.Parameter(torch.zeros(self.label_words_mask.shape))
        counts = torch.tensor([len(listed) for listed in words.values()])
        present = torch.arange(self.weights.shape[1]) < counts[:, None]
        ids = self.label_words_ids[..., 0][present]  # a word is scored by its first piece
        self.register_buffer("present", present)
        self.register_buffer("ids", ids)
        self.register_buffer("means", torch.zeros(len(ids)))
        if support is not None:
            self.means = support.cpu().mean(0)[ids]

    def shares(self) -> Tensor:
        return self.weights.masked_fill(~self.present, -math.inf).softmax(-1)

    def mix(self) -> Tensor:
        """The a_v as a matrix: one row a label, one column for each of `ids`."""
        owners = self.present.nonzero()[:, 0]
        return nn.functional.one_hot(owners, self.num_classes).T * self.shares()[self.present]

    def process_logits(self, logits: Tensor, **_: object) -> Tensor:
        return (logits[:, self.ids] - self.means) @ self.mix().T

    def weighted_words(self) -> dict[str, list[tuple[str, float]]]:
        """Each label's words with their a_v, heaviest first."""
        return {
            label: sorted(zip(listed, shares, strict=False), key=lambda pair: -pair[1])
            for (label, listed), shares in zip(
                self.words.items(), self.shares().tolist(), strict=True
            )
        }


def refine(
    words: LabelWords, tokenizer: Any, support: Tensor | None, steps: Collection[str]
) -> Refined:
    """Drop noisy words, given the vocabulary logits of the support set. No label is emptied."""
    pieces = {
        word: tokenizer.encode(f" {word}", add_special_tokens=False)
        for listed in words.values()
        for word in listed
    }
    for word in (word for word, ids in pieces.items() if not ids):
        raise InputError(f"the encoder has no token for the label word {word!r}. Remove it.")
    heads = {label: listed[0] for label, listed in words.items()}
    dropped = {}

    def keep(step: str, kept: LabelWords) -> LabelWords:
        kept = {label: listed or [heads[label]] for label, listed in kept.items()}
        dropped[step] = sum(map(len, words.values())) - sum(map(len, kept.values()))
        return kept

    words = {label: list(dict.fromkeys(listed)) for label, listed in words.items()}
    words = keep("shared", _unshared(words))
    if support is not None and "frequency" in steps:
        rare = set(support.mean(0).argsort()[: support.shape[1] // 2].tolist())
        common = {
            y: [v for v in listed if rare.isdisjoint(pieces[v])] for y, listed in words.items()
        }
        words = keep("frequency", common)
    if support is not None and "relevance" in steps:
        vectors = nn.functional.normalize(support.double().softmax(1), dim=0, eps=1e-300)
        of_heads = vectors[:, [pieces[word][0] for word in heads.values()]]
        relevant = {}
        for own, (label, listed) in enumerate(words.items()):
            cosines = vectors[:, [pieces[word][0] for word in listed]].T @ of_heads
            scores = relevance(cosines, own).tolist()
            relevant[label] = [v for v, score in zip(listed, scores, strict=True) if score >= 1]
        words = keep("relevance", relevant)
    return Refined(words, dropped)


def relevance(cosines: Tensor, own: int) -> Tensor:
    """R(v): a word's cosine with its own label, over the power mean of those with the others."""
    labels = cosines.shape[1]
    power = 10 / (labels - 1.99) + 1
    others = cosines[:, [label for label in range(labels) if label != own]].abs().log()
    mean = ((power * others).logsumexp(1) - math.log(labels - 1)) / power
    return cosines[:, own] / mean.exp()


def _unshared(words: LabelWords) -> LabelWords:
    counts = Counter(word for listed in words.values() for word in listed)
    return {
        label: [first, *(word for word in rest if counts[word] == 1)]
        for label, (first, *rest) in words.items()
    }
