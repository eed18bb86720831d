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
    warm_up: int = Field(0, ge=0)  # weakly labelled sentences to train on first


def recipe_of(config: Config) -> Recipe:
    few = config.shots is not None
    return Recipe(frequency=few, relevance=few, calibration=few)
