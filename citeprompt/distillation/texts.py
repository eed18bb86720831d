"""The sentences that a student learns from, and those that it is checked on."""

import random
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from citeprompt.citation import Citation
from citeprompt.data.dataset import load_dataset
from citeprompt.data.unlabelled import corpus_citations
from citeprompt.errors import InputError
from citeprompt.files import PathName
from citeprompt.model import Model
from citeprompt.progress import log
from citeprompt.verbalizer.support import shipped_support

CHECKED = 900  # sentences, at most
MIN_LABELLED = 500  # dev rows; with fewer, a point of macro-F1 is lost in the noise


@dataclass(frozen=True)
class Texts:
    taught: list[Citation]
    checked: list[Citation]  # all labelled, or none
    dev: list[Citation]
    inputs: list[Path]


def texts_of(
    model: Model, data: PathName | None, corpus: Sequence[Path], sentences: int, teaching: bool
) -> Texts:
    """From `data`, or else the table that the model was trained on, and from `corpus`."""
    config = model.about.get("config", {})
    train: list[Citation] = []
    dev: list[Citation] = []
    held_out, inputs = [], list(corpus)
    try:
        if source := data or config.get("data"):
            dataset = load_dataset(source, model.scheme)
            train = [replace(it, label=None) for it in dataset.train if it.text.strip()]
            dev = [it for it in dataset.dev if it.label and it.text.strip()]
            held_out, inputs = (
                [it.text for it in dataset.dev + dataset.test],
                inputs + dataset.paths,
            )
    except InputError as error:
        if data:
            raise
        log.warning(f"Going on without the model's training text; --data can name it. {error}")
    if config.get("shots") is not None:
        dev = []  # a k-shot model has read k labels a label, and stays so
    if len(dev) >= MIN_LABELLED:
        checked = dev[: 3 * CHECKED]
    elif not teaching:
        checked = corpus_citations(corpus, CHECKED, held_out) or shipped_support()
    else:
        checked = []
    pool = train + corpus_citations(corpus, sentences, held_out) if teaching else []
    if not checked:
        distinct = list({citation.text: citation for citation in pool}.values())
        checked = random.Random(0).sample(distinct, min(CHECKED, len(distinct) // 5))
        spare = {citation.text for citation in checked}
        pool = [citation for citation in pool if citation.text not in spare]
    if not checked:
        raise InputError("there are no sentences to teach a student with. Add --data or --corpus.")
    return Texts(pool, checked, dev, inputs)
