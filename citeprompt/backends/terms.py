"""A linear model on a sentence's words and word pairs, weighted by TF-IDF. It needs only NumPy."""

import re
import zlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain, pairwise
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file, save

from citeprompt.backends.context import TARGET, with_context
from citeprompt.citation import Citation
from citeprompt.model import Scores

NEAR = 4  # tokens on each side of the target marker that count again
MAX_TERMS = 500_000
_TOKEN = re.compile(r"\w+|[@#]")
_FILE = "terms.safetensors"


@dataclass(frozen=True)
class TermModel:
    keys: NDArray[np.uint32]  # sorted hashes, so that a saved model holds no text
    idf: Scores
    weight: Scores  # one row a term
    bias: Scores

    kind = "tfidf"

    def logits(self, citations: Sequence[Citation]) -> Scores:
        values, (rows, columns) = self._entries(citations)
        scores = np.tile(self.bias, (len(citations), 1))
        np.add.at(scores, rows, values[:, None] * self.weight[columns])
        return scores

    def features(self, citations: Sequence[Citation]) -> Any:
        """The sparse matrix that `weight` multiplies."""
        from scipy.sparse import csr_matrix

        return csr_matrix(self._entries(citations), (len(citations), len(self.keys)), float)

    def with_layer(self, weight: NDArray[Any], bias: NDArray[Any]) -> "TermModel":
        return replace(self, weight=weight.astype(np.float32, "C"), bias=bias.astype(np.float32))

    def times(self, factor: float) -> "TermModel":
        return self.with_layer(factor * self.weight, factor * self.bias)

    def save(self, folder: Path) -> None:
        (folder / _FILE).write_bytes(save(vars(self)))

    def _entries(self, citations: Sequence[Citation]) -> tuple[Scores, tuple[Any, Any]]:
        counted = [Counter(_keys(citation)) for citation in citations]
        rows = np.repeat(np.arange(len(counted)), list(map(len, counted)))
        keys = np.fromiter(chain.from_iterable(counted), np.uint32)
        counts = np.fromiter(chain.from_iterable(it.values() for it in counted), np.float32)
        columns = np.searchsorted(self.keys, keys) % len(self.keys)
        known = self.keys[columns] == keys
        rows, columns = rows[known], columns[known]
        values = (1 + np.log(counts[known])) * self.idf[columns]
        values /= np.sqrt(np.bincount(rows, values**2))[rows]
        return values, (rows, columns)


def blank_term_model(citations: Sequence[Citation], labels: int) -> TermModel:
    """A model that knows the commonest terms of these citations, and gives every label zero."""
    found = np.fromiter(chain.from_iterable(set(_keys(it)) for it in citations), np.uint32)
    keys, counts = np.unique(found, return_counts=True)
    kept = np.sort(np.argsort(-counts, kind="stable")[:MAX_TERMS])
    idf = (1 + np.log((1 + len(citations)) / (1 + counts[kept]))).astype(np.float32)
    zeros = np.zeros((len(kept), labels), np.float32)
    return TermModel(keys[kept], idf, zeros, np.zeros(labels, np.float32))


def terms(citation: Citation) -> list[str]:
    tokens = _TOKEN.findall(with_context(citation, heading=False)[0].lower())
    found = [*tokens, *map(" ".join, pairwise(["^", *tokens, "$"]))]
    if TARGET in tokens:
        at = tokens.index(TARGET)
        found += [f"before:{token}" for token in tokens[max(at - NEAR, 0) : at]]
        found += [f"after:{token}" for token in tokens[at + 1 : at + 1 + NEAR]]
    return found + [f"section:{citation.section}"] * bool(citation.section)


def _keys(citation: Citation) -> list[int]:
    return [zlib.crc32(term.encode()) for term in terms(citation)]


def load(folder: Path) -> TermModel:
    return TermModel(**load_file(folder / _FILE))
