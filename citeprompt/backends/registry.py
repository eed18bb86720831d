"""The backends by name. A new one is a module that has what `Backend` lists, and a line here."""

from importlib import import_module
from typing import Any, Protocol, cast

from citeprompt.backends.task import Settings, Task, Trained
from citeprompt.config import Config
from citeprompt.errors import InputError, choices
from citeprompt.scheme import Scheme

BACKENDS = {
    "prompt": "citeprompt.backends.prompt",
    "linear": "citeprompt.backends.linear",
    "scaffold": "citeprompt.backends.scaffold.backend",
    "cohan": "citeprompt.backends.scaffold.backend",
    "bilstm": "citeprompt.backends.scaffold.backend",
    "representation": "citeprompt.backends.scaffold.backend",
    "late-fusion": "citeprompt.backends.scaffold.backend",
    "tfidf": "citeprompt.backends.tfidf",
}


class Backend(Protocol):
    # Which of "encoder", "template", "verbalizer", "recipe" and "corpus" it takes notice of.
    READS: tuple[str, ...]

    def default_settings(self, config: Config) -> Settings: ...

    def check(self, config: Config, scheme: Scheme) -> object:
        """Refuse bad input before any training. Returns what it read, to tell when that changes."""

    def train(self, task: Task, settings: Any) -> Trained: ...


def find_backend(name: str) -> Backend:
    if name not in BACKENDS:
        raise InputError(f"there is no backend {name!r}. {choices(name, BACKENDS)}")
    return cast(Backend, import_module(BACKENDS[name]))


def settings_of(config: Config) -> Settings:
    """The backend's default settings, with the user's changes."""
    defaults = find_backend(config.backend).default_settings(config)
    return defaults.changed(config.settings, f"the {config.backend} backend")
