"""What a backend is given, and what it gives back."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from citeprompt.citation import Citation
from citeprompt.config import Checked, Config
from citeprompt.errors import InputError
from citeprompt.model import Scorer
from citeprompt.scheme import Scheme


class Settings(Checked):
    """A backend's hyperparameters. `run --set NAME=VALUE` changes any of them."""

    @property
    def needs_dev(self) -> bool:
        """Whether a run with every label sets some aside, where the data has no dev split."""
        return False


def require_labels(config: Config) -> None:
    """For the `check` of a backend that has no zero-shot form."""
    if config.shots == 0:
        raise InputError(
            f"the {config.backend} backend needs labels. Use --shots 1 or more, or "
            "--backend prompt."
        )


@dataclass(frozen=True)
class Stage:
    """One stretch of training within a run."""

    name: str = "Training"
    seed: int = 0
    checkpoint: Path | None = None
    repeats: int = 1  # how often the run still goes through it, to tell how long that takes


@dataclass(frozen=True)
class Task:
    """One model to fit. It holds no label that the model may not read."""

    config: Config
    scheme: Scheme
    train: Sequence[Citation]  # labelled; with shots, the drawn rows alone
    dev: Sequence[Citation] = ()  # labelled; empty with shots, and for small tables
    unlabelled: Sequence[Citation] = ()  # all of the training table, its labels removed
    held_out: Sequence[str] = ()  # dev and test sentences, only to keep out of a corpus
    seed: int = 0
    checkpoints: Path | None = None  # a folder of its own that outlives a killed run
    fits_left: int = 1  # this one included

    def stage(self, name: str) -> Stage:
        checkpoint = self.checkpoints and self.checkpoints / f"{name.lower()}.safetensors"
        return Stage(name, self.seed, checkpoint, self.fits_left)

    def targets(self, citations: Sequence[Citation]) -> NDArray[np.int64]:
        """Each citation's label, as its place in the scheme."""
        places: dict[str | None, int] = {name: i for i, name in enumerate(self.scheme.names)}
        return np.array([places[citation.label] for citation in citations], np.int64)


@dataclass(frozen=True)
class Trained:
    scorer: Scorer
    details: dict[str, Any] = field(default_factory=dict)  # for the report; plain JSON values
    notes: Sequence[str] = ()  # what the user should know; the run prints and keeps them
