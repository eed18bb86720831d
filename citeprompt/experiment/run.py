"""The Python twin of `citeprompt run`: one configuration, or a sweep over several."""

import re
from collections.abc import Iterable, Mapping
from itertools import product
from pathlib import Path
from typing import Any, TypeAlias, TypeVar

from citeprompt.backends.registry import find_backend
from citeprompt.config import Config
from citeprompt.data.dataset import load_dataset
from citeprompt.errors import InputError
from citeprompt.experiment.folder import MODEL, is_done
from citeprompt.experiment.stored import PREDICTIONS, Run, load_run
from citeprompt.experiment.trial import Trial, execute, prepare
from citeprompt.files import PathName, as_paths, protect_inputs
from citeprompt.progress import log

Value = TypeVar("Value")
Several: TypeAlias = Value | Iterable[Value]

RUNS = Path("runs")
_SWEPT = ("backend", "recipe", "encoder", "template", "verbalizer", "shots")
_OPTIONAL = ("encoder", "template", "verbalizer", "recipe", "corpus")  # some backends ignore them


def run(
    data: PathName = "scicite",
    *,
    scheme: PathName | None = None,
    shots: Several[int | str | None] = None,
    seeds: int | None = None,
    encoder: Several[PathName] | None = None,
    template: Several[PathName] | None = None,
    verbalizer: Several[PathName] | None = None,
    backend: Several[str] | None = None,
    recipe: Several[str] | None = None,
    corpus: Several[PathName] | None = None,
    score_on: str = "test",
    out: PathName | None = None,
    overwrite: bool = False,
    **settings: Any,
) -> Run | list[Run]:
    """Train and score a classifier, and write a run folder. Other keywords change `settings`.

    Given a list of shots, encoders, templates, verbalizers, backends or recipes, it runs every
    combination in a folder of its own under `out`, and returns a list.
    """
    given = dict(zip(_SWEPT, (backend, recipe, encoder, template, verbalizer, shots), strict=True))
    axes = {name: _values(value) for name, value in given.items() if value is not None}
    axes["shots"] = [None if str(it).lower() == "all" else it for it in axes.get("shots", [None])]
    fixed = {"data": data, "scheme": scheme, "seeds": seeds, "score_on": score_on}
    configs = _configs(fixed | {"corpus": as_paths(corpus)}, axes, settings)
    dataset = load_dataset(data, scheme)
    trials = list({(it := prepare(config, dataset)).key: it for config in configs}.values())
    if sweep := any(len(values) > 1 for values in axes.values()):
        folders = [Path(out or RUNS) / _name(trial, axes) for trial in trials]
    else:
        folders = [Path(out) if out else RUNS / _name(trials[0], axes)]
    inputs = [*dataset.paths, *as_paths(corpus), *(Path(it.encoder) for it in configs)]
    for folder, name in product(folders, (MODEL, PREDICTIONS)):
        protect_inputs(folder / name, inputs)
    done = [is_done(folder, it.key, overwrite) for it, folder in zip(trials, folders, strict=True)]
    runs = []
    for trial, folder, finished in zip(trials, folders, done, strict=True):
        log.info(f"{folder} holds this run already." if finished else f"Running into {folder}.")
        if not finished:
            execute(trial, folder)
        runs.append(load_run(folder))
        for note in runs[-1].metrics.get("notes", ()):
            log.warning(note)
    return runs if sweep or any(map(_is_list, given.values())) else runs[0]


def _is_list(value: object) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str)


def _values(value: Any) -> list[Any]:
    return list(dict.fromkeys(value)) if _is_list(value) else [value]


def _configs(
    fixed: Mapping[str, Any], axes: Mapping[str, list[Any]], settings: Mapping[str, Any]
) -> list[Config]:
    """Every combination, each with only the options and settings that its backend has."""
    configs: list[Config] = []
    used: set[str] = set()
    for values in product(*axes.values()):
        config = Config.of({**fixed, **dict(zip(axes, values, strict=True))})
        backend = find_backend(config.backend)
        unread = Config().model_dump(include=set(_OPTIONAL) - set(backend.READS))
        own = {
            name: settings[name] for name, _ in backend.default_settings(config) if name in settings
        }
        used |= own.keys()
        configs.append(config.model_copy(update=unread | {"settings": own}))
    if not configs:
        raise InputError("a list to sweep over is empty. Give it a value, or leave it out.")
    if unknown := {name: value for name, value in settings.items() if name not in used}:
        configs[0] = configs[0].model_copy(update={"settings": unknown})  # which `prepare` refuses
    return configs


def _name(trial: Trial, axes: Mapping[str, list[Any]]) -> str:
    """A folder's name. It ends in the fingerprint, so an edited template gets a new folder."""
    config = trial.config
    reads = find_backend(config.backend).READS
    swept = [getattr(config, it) for it in _OPTIONAL if it in reads and len(axes.get(it, ())) > 1]
    shots = "all" if config.shots is None else f"{config.shots}shot"
    words = [trial.dataset.name, config.backend, *(Path(it).stem for it in swept if it), shots]
    return re.sub(r"[^\w-]+", "-", "-".join([*words, trial.key[:6]]))
