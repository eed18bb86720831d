"""The settings of the scaffold model. Its baselines are other values of them."""

from pydantic import Field

from citeprompt.backends.task import Settings
from citeprompt.config import Config

REPRESENTATION, LATE_FUSION = "representation", "late-fusion"


class Scaffolding(Settings):
    section_title: float = Field(default=0.05, ge=0)  # each scaffold's λ; 0 leaves it out
    worthiness: float = Field(default=0.1, ge=0)
    cited_title: float = Field(default=0.1, ge=0)
    cited_abstract: bool = False  # whether the abstract is read after the cited title
    scicite: bool = True  # whether stage one learns SciCite's intents
    sentences: int = Field(default=3000, ge=10)  # of each structural scaffold
    first_epochs: int = Field(default=2, ge=1)
    first_batch_size: int = Field(default=12, ge=1)  # rows of each task
    first_dropout: float = Field(default=0.2, ge=0, lt=1)
    epochs: int = Field(default=10, ge=1)
    min_steps: int = Field(default=300, ge=0)  # a small table gets more epochs, to reach this
    batch_size: int = Field(default=8, ge=1)
    dropout: float = Field(default=0.3, ge=0, lt=1)
    smote: bool = True
    learning_rate: float = Field(default=2.5, gt=0)  # AdaDelta's; it falls to zero
    depth: float = Field(default=0.67, gt=0, le=1)  # the share of the encoder's layers that is run
    max_length: int = Field(default=128, ge=16)


def default_settings(config: Config) -> Scaffolding:
    scicite = config.shots is None and config.backend != "bilstm"
    off = [] if config.backend == "scaffold" else ["cited_title"]
    if config.backend in ("bilstm", REPRESENTATION) and not scicite:
        off += ["section_title", "worthiness"]
    return Scaffolding.of(dict.fromkeys(off, 0.0) | {"scicite": scicite})
