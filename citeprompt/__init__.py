"""CitePrompt tells why a paper cites another."""

from importlib import import_module

__version__ = "0.1.0"

# Names load on first use, so that a command pays only for the libraries that it needs.
_HOMES = {
    "CitePromptClassifier": "experiment.estimator",
    "Citation": "citation",
    "InputError": "errors",
    "build_verbalizer": "experiment.build_verbalizer",
    "classify": "inference.classify",
    "compare": "experiment.compare",
    "distill": "distillation.distill",
    "extract": "inference.extract",
    "load_model": "inference.load",
    "run": "experiment.run",
    "tally": "inference.tally",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'citeprompt' has no attribute {name!r}")
    return getattr(import_module(f"citeprompt.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
