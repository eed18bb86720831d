"""The prompt backend's settings. A recipe is a plain value."""

from pydantic import Field

from citeprompt.backends.fine_tune import Tuning
from citeprompt.config import Config


class Recipe(Tuning):
    """The defaults here are the paper's."""

    frequency: bool = False
    relevance: bool = False
    calibration: bool = False
    word_weights: bool = True
    best_epoch: bool = False  # keep the epoch with the best macro-F1 on dev, and not the last
    warm_up: int = Field(default=0, ge=0)  # weakly labelled sentences to train on first
    few: int = Field(default=0, ge=0)  # up to this many rows a label, a warm encoder is not tuned
    anchoring: float = Field(default=0.1, gt=0)  # how small the correction is then kept
    terms: float = Field(default=0.0, ge=0)  # the weight of a TF-IDF model beside a tuned encoder

    @property
    def needs_dev(self) -> bool:
        return self.best_epoch or self.warm_up > 0  # the default recipe calibrates confidence


DEFAULT = Recipe(
    frequency=True,
    calibration=True,
    word_rate=0.01,
    warm_up=4000,
    few=64,
    terms=1.0,
    context=True,
    context_dropout=0.1,
    epochs=2,
    min_steps=400,
    batch_size=16,
    learning_rate=4e-5,
    ramp=0.1,
    balance=0.5,
    frozen=0.34,
    max_length=256,
)

# The settings that the warm-up fixes for itself, so that changing them never repeats it.
WARM_UP = {
    "epochs": 1,
    "min_steps": 0,
    "batch_size": 16,
    "learning_rate": 4e-5,
    "balance": 0.0,
    "few": 0,
    "best_epoch": False,
    "anchoring": 1.0,
    "terms": 0.0,
}
# Fewer sentences than the default get as many steps, or the model learns only the labels' shares.
# All of them are then drawn, so weights must do for the rare labels what the draw would have.
SHORT_WARM_UP = {"batch_size": 8, "min_steps": 250, "learning_rate": 6e-5, "balance": 0.3}


def recipe_of(config: Config) -> Recipe:
    if config.recipe == "default":
        return DEFAULT
    refined = config.shots is not None
    return Recipe(frequency=refined, relevance=refined, calibration=refined)
