"""Section embeddings: one space of word vectors, and each section's candidate words in it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from citeprompt.errors import InputError
from citeprompt.files import FORMAT_VERSION, atomic, check_format
from citeprompt.progress import log, progress
from citeprompt.sections import SECTIONS
from citeprompt.shipped import shipped
from citeprompt.verbalizer.candidates import candidates
from citeprompt.verbalizer.sample import Sample, tokens

EMBEDDINGS_FILE = "embeddings.npz"
DIMENSIONS = 100
VOCABULARY = 20_000  # the commonest words keep their vectors; these make a file of 4 MB
TRAINING_WORDS = 24_000_000  # over all epochs, so that less text gets more passes
MAX_EPOCHS = 100
AMPLE_WORDS = 500_000  # less text than this gives rough neighbours


@dataclass(frozen=True, eq=False)
class Embeddings:
    words: list[str]  # commonest first
    vectors: NDArray[np.float16]  # one unit vector a word
    candidates: NDArray[np.bool_]  # [section, word]: the section offers it as a label word

    @cached_property
    def _rows(self) -> dict[str, int]:
        return {word: row for row, word in enumerate(self.words)}

    def vector(self, phrase: str) -> NDArray[np.float64] | None:
        """The direction of a word, or of the mean of a phrase's; None if one of them is unknown."""
        parts = tokens(phrase)
        if not parts or any(part not in self._rows for part in parts):
            return None
        return _unit(self.vectors[[self._rows[part] for part in parts]].sum(0, dtype=np.float64))

    def nearest(self, vector: NDArray[np.float64], section: str, count: int) -> dict[str, float]:
        """The section's `count` candidates nearest to `vector`, with their cosines."""
        rows = np.flatnonzero(self.candidates[SECTIONS.index(section)])
        # In double precision, no processor's rounding changes the order.
        cosines = np.einsum("wd,d->w", self.vectors[rows].astype(np.float64), vector)
        best = np.argsort(-cosines, kind="stable")[:count]
        return {self.words[rows[i]]: float(cosines[i]) for i in best}


def train_embeddings(sample: Sample, seed: int = 0) -> Embeddings:
    """Train word2vec on all the text read. The same sample and seed give the same vectors."""
    offered = candidates(sample.excerpts)
    if not any(offered.values()):
        raise InputError(
            "the corpus has too little text under headings such as Introduction, Methods or "
            "Results. Give more papers, with their full text, or leave out --corpus."
        )
    words, vectors = _word2vec(sample.paragraphs, seed)
    mask = np.array([[word in offered[section] for word in words] for section in SECTIONS])
    return Embeddings(words, vectors.astype(np.float16), mask)


def _word2vec(paragraphs: Sequence[list[str]], seed: int) -> tuple[list[str], NDArray[np.float64]]:
    from gensim.models import Word2Vec
    from gensim.models.callbacks import CallbackAny2Vec

    size = sum(map(len, paragraphs))
    if size < AMPLE_WORDS:
        log.warning(
            f"The corpus gave only {size:,} words, so the neighbours are rough. Give more papers, "
            "or leave out --corpus to use the shipped embeddings."
        )
    epochs = min(MAX_EPOCHS, round(TRAINING_WORDS / size))
    model = Word2Vec(
        vector_size=DIMENSIONS,
        window=3,
        alpha=0.05,
        sample=max(1e-4, 100 / (size + 1000)),  # little text can spare few common words
        min_count=min(5, 1 + size // 50_000),
        seed=seed,
        workers=1,  # several threads would race, and give other vectors each time
    )
    model.build_vocab(paragraphs)
    with progress("Training embeddings", epochs, "epoch") as bar:
        counter = CallbackAny2Vec()
        counter.on_epoch_end = lambda _: bar.update()
        model.train(paragraphs, total_examples=len(paragraphs), epochs=epochs, callbacks=[counter])
    words = [word for word in model.wv.index_to_key if word.isalpha()][:VOCABULARY]
    return words, _unit(model.wv[words].astype(np.float64))


def _unit(vectors: NDArray[np.float64]) -> NDArray[np.float64]:
    lengths: NDArray[np.float64] = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return vectors / np.maximum(lengths, 1e-12)


def save_embeddings(embeddings: Embeddings, path: Path) -> None:
    with atomic(path) as draft, draft.open("wb") as file:
        np.savez_compressed(
            file,
            format_version=FORMAT_VERSION,
            words=np.array(" ".join(embeddings.words).encode()),
            vectors=embeddings.vectors,
            candidates=embeddings.candidates,
        )


def load_embeddings(path: Path) -> Embeddings:
    with np.load(path, allow_pickle=False) as stored:
        check_format({"format_version": stored["format_version"].item()}, "embedding file", path)
        return Embeddings(
            stored["words"].item().decode().split(), stored["vectors"], stored["candidates"]
        )


@cache
def shipped_embeddings() -> Embeddings:
    return load_embeddings(shipped(EMBEDDINGS_FILE))
