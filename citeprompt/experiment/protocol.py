"""Which rows each fit of a run learns from, and which it is scored on."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from citeprompt.backends.task import Task
from citeprompt.citation import Citation
from citeprompt.config import Config
from citeprompt.data.dataset import Dataset
from citeprompt.data.sampling import (
    draw_shots,
    groups_of,
    require_rows,
    spare_rows,
    stratified_folds,
)
from citeprompt.scheme import Scheme

FOLDS = 5
MAX_CROSS_VALIDATED = 500  # labelled rows; a larger table is split once
MIN_FOR_DEV = 200  # labelled rows; a smaller table can't spare any
DEV_PARTS = 10

Rows = dict[int, Citation]  # by their 0-based place in the file


@dataclass(frozen=True)
class Fold:
    table: Sequence[Citation]  # to learn from, labelled or not
    scored: Rows


@dataclass(frozen=True)
class Protocol:
    folds: Sequence[Fold]  # each is fitted once a seed
    scored_on: str | None
    dev: Sequence[Citation] = ()
    held_out: Sequence[str] = ()
    final: Fold | None = None  # for the saved model, if that is not the first fold's

    @cached_property
    def scored(self) -> Rows:
        return {place: row for fold in self.folds for place, row in fold.scored.items()}


def protocol_of(dataset: Dataset, config: Config) -> Protocol:
    train, labelled = [it for it in dataset.train if it.text.strip()], _labelled(dataset.train)
    require_rows(train, dataset.scheme, config.shots, dataset.paths[0])
    dev = _labelled(dataset.dev)
    held_out = [citation.text for citation in (*dataset.dev, *dataset.test)]
    split = dev if config.score_on == "dev" else _labelled(dataset.test)
    if len(dataset.paths) > 1 and (split or config.score_on == "test"):
        scored_on = f"the {config.score_on} split" if split else None
        return Protocol([Fold(train, split)], scored_on, list(dev.values()), held_out)

    rows, places = list(labelled.values()), list(labelled)
    if config.shots is None:
        parts = stratified_folds(rows, FOLDS)[: FOLDS if len(rows) <= MAX_CROSS_VALIDATED else 1]
    else:
        parts = [spare_rows(rows, FOLDS, config.shots)]
    folds = [_holding_out(dataset.train, {places[i] for i in part}) for part in parts if part]
    if not folds:
        return Protocol([Fold(train, {})], None, held_out=held_out)
    how = f"{len(folds)}-fold cross-validation" if len(folds) > 1 else "held-out rows"
    scored_on = f"{how}, split by {'paper' if groups_of(rows, FOLDS)[1] else 'sentence'}"
    final = Fold(train, {}) if config.shots is None else None
    return Protocol(folds, scored_on, held_out=held_out, final=final)


def task_of(
    table: Sequence[Citation],
    dev: Sequence[Citation],
    config: Config,
    scheme: Scheme,
    needs_dev: bool,
    seed: int,
) -> Task:
    """What a backend may see. With shots, that is no label but the drawn ones."""
    train = [citation for citation in table if citation.label is not None]
    if config.shots is not None:
        train, dev = [table[place] for place in draw_shots(table, config.shots, seed)], ()
    elif needs_dev and not dev and len(train) >= MIN_FOR_DEV:
        spare = set(spare_rows(train, DEV_PARTS, shots=1))
        dev = [citation for place, citation in enumerate(train) if place in spare]
        train = [citation for place, citation in enumerate(train) if place not in spare]
    unlabelled = [replace(citation, label=None) for citation in table]
    return Task(config, scheme, train, dev, unlabelled, seed=seed)


def _labelled(citations: Sequence[Citation]) -> Rows:
    return {at: it for at, it in enumerate(citations) if it.label is not None and it.text.strip()}


def _holding_out(table: Sequence[Citation], places: set[int]) -> Fold:
    texts = {table[place].text.strip() for place in places} | {""}
    kept = [citation for citation in table if citation.text.strip() not in texts]
    return Fold(kept, {place: table[place] for place in sorted(places)})
