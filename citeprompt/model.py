"""What every model offers, whichever backend trained it, and the manifest of a saved one."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

from citeprompt import __version__
from citeprompt.citation import Citation
from citeprompt.errors import InputError
from citeprompt.files import FORMAT_VERSION, atomic, checksum, write_json
from citeprompt.scheme import Scheme

Scores = NDArray[np.float32]  # one row a citation, one column a label
Real = TypeVar("Real", bound=np.floating[Any])
MANIFEST = "citeprompt.json"
CARD = "README.md"


class Scorer(Protocol):
    """The part of a model that differs between backends."""

    @property
    def kind(self) -> str:
        """The name under which `inference.load` finds the function that loads it."""

    def logits(self, citations: Sequence[Citation]) -> Scores:
        """Label scores, in the citations' order. Safe to call from several threads."""

    def save(self, folder: Path) -> None:
        """Write all that its loader needs into an existing folder, without pickle."""


@dataclass(frozen=True)
class Blend:
    """The sum of two scorers, whose files share a folder."""

    main: Scorer
    partner: Scorer

    @property
    def kind(self) -> str:
        return f"{self.main.kind}+{self.partner.kind}"

    def logits(self, citations: Sequence[Citation]) -> Scores:
        return self.main.logits(citations) + self.partner.logits(citations)

    def save(self, folder: Path) -> None:
        self.main.save(folder)
        self.partner.save(folder)


@dataclass(frozen=True)
class Model:
    scheme: Scheme
    scorer: Scorer
    temperature: float = 1.0
    about: Mapping[str, Any] = field(default_factory=dict)  # how it was made, for its card

    def predict_proba(self, citations: Sequence[Citation]) -> Scores:
        """Each label's probability; all NaN for a citation that has no text."""
        probabilities = np.full((len(citations), len(self.scheme.labels)), np.nan, np.float32)
        rows = [row for row, citation in enumerate(citations) if citation.text.strip()]
        if rows:
            logits = self.scorer.logits([citations[row] for row in rows])
            probabilities[rows] = softmax(logits / np.float32(self.temperature))
        return probabilities

    def save(self, folder: Path, card: str) -> None:
        with atomic(folder) as draft:
            draft.mkdir()
            self.scorer.save(draft)
            files = sorted(path for path in draft.rglob("*") if path.is_file())
            manifest = {
                "format_version": FORMAT_VERSION,
                "citeprompt": __version__,
                "kind": self.scorer.kind,
                "scheme": self.scheme.to_dict(),
                "temperature": self.temperature,
                "about": self.about,
                "sha256": {path.relative_to(draft).as_posix(): checksum(path) for path in files},
            }
            write_json(draft / MANIFEST, manifest)
            (draft / CARD).write_text(card, encoding="utf-8")


def check_model_folder(folder: Path, overwrite: bool) -> None:
    """Refuse to save a model where it would replace anything but, if asked, another model."""
    if (folder / MANIFEST).is_file():
        if not overwrite:
            raise InputError("a model is saved here. Change --out, or add --overwrite.", folder)
    elif folder.is_file() or (folder.is_dir() and any(folder.iterdir())):
        raise InputError("this holds other files. Save the model in a new folder.", folder)


def softmax(logits: NDArray[Real]) -> NDArray[Real]:
    raised = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return np.asarray(raised / raised.sum(axis=-1, keepdims=True))
