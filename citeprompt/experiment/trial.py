"""One configuration, from checked inputs to a finished run folder."""

import platform
import time
from dataclasses import dataclass, replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from citeprompt import __version__
from citeprompt.backends.registry import find_backend, settings_of
from citeprompt.backends.task import Settings, Task, Trained
from citeprompt.config import Config
from citeprompt.data.dataset import Dataset
from citeprompt.errors import InputError
from citeprompt.experiment.folder import MODEL, REPORT, working_in
from citeprompt.experiment.metrics import fitted_temperature, scores_of
from citeprompt.experiment.protocol import Fold, Protocol, protocol_of, task_of
from citeprompt.experiment.stored import METRICS, PREDICTIONS
from citeprompt.files import (
    FORMAT_VERSION,
    as_paths,
    fingerprint,
    read_json,
    remove,
    stamp,
    write_json,
    write_text,
)
from citeprompt.model import CARD, MANIFEST, Model, Scores, softmax
from citeprompt.progress import duration, log
from citeprompt.report.card import run_card
from citeprompt.report.formats import write_rows
from citeprompt.report.run_page import write_run_page

_LIBRARIES = ("torch", "transformers", "tokenizers", "openpromptu", "scikit-learn", "numpy")
_UNSCORED = "No labelled rows were left to score on, so the model is saved without a score."

Fit = dict[str, Any]  # what one fit leaves behind, as plain JSON values


@dataclass(frozen=True)
class Trial:
    config: Config
    dataset: Dataset
    settings: Settings
    protocol: Protocol
    key: str  # changes with anything that could change the result

    @property
    def seeds(self) -> range:
        return range(self.config.seed_count if self.protocol.scored_on else 1)


def prepare(config: Config, dataset: Dataset) -> Trial:
    """Check all that can be checked before training."""
    settings, protocol = settings_of(config), protocol_of(dataset, config)
    for path in (path for path in as_paths(config.corpus) if not path.exists()):
        raise InputError("there is no such file or folder. Check --corpus.", path)
    key = fingerprint(
        __version__,
        (config.backend, config.shots, config.seed_count, config.score_on),
        (dict(settings), find_backend(config.backend).check(config, dataset.scheme)),
        (dataset.scheme, dataset.checksums, stamp(as_paths(config.corpus))),
    )
    return Trial(config, dataset, settings, protocol, key)


def train_model(task: Task, settings: Settings) -> tuple[Model, Trained]:
    """Fit a model, and calibrate its confidence where a dev split may be used."""
    trained = find_backend(task.config.backend).train(task, settings)
    temperature = 1.0
    if task.dev:
        temperature = fitted_temperature(trained.scorer.logits(task.dev), task.targets(task.dev))
    about = {"config": _stated(task.config), "seed": task.seed, "labelled": len(task.train)}
    return Model(task.scheme, trained.scorer, temperature, about), trained


def _stated(config: Config) -> dict[str, Any]:
    """The configuration, with None for what its backend takes no notice of."""
    unread = {"encoder", "template", "verbalizer", "recipe"} - set(
        find_backend(config.backend).READS
    )
    return config.model_dump(exclude={"settings"}) | dict.fromkeys(unread)


def execute(trial: Trial, folder: Path) -> None:
    protocol = trial.protocol
    plan = [(seed, fold) for seed in trial.seeds for fold in protocol.folds]
    plan += [(0, protocol.final)] if protocol.final else []
    with working_in(folder, trial.key) as work:
        fits: list[Fit] = []
        for number, (seed, fold) in enumerate(plan):
            if not (path := work / f"fit-{number}.json").exists():
                if len(plan) > 1:
                    left = fits[-1]["seconds"] * (len(plan) - number) if fits else 0
                    time_left = f", about {duration(left)} left" if left else ""
                    log.info(f"Fit {number + 1} of {len(plan)} (seed {seed}){time_left}.")
                task = replace(
                    _task(trial, fold, seed),
                    checkpoints=work / f"checkpoints-{number}",
                    fits_left=len(plan) - number,
                )
                saved = fold is protocol.final or (number == 0 and not protocol.final)
                write_json(path, _fit(trial, task, fold, work / MODEL if saved else None, fits))
                remove(work / f"checkpoints-{number}")
            fits.append(read_json(path))
        predictions = _predictions(trial, fits)
        metrics = _metrics(trial, fits, predictions)
        records: list[Any] = predictions.to_dict("records")
        write_rows(records, dict.fromkeys(predictions.columns, object), work / PREDICTIONS)
        write_run_page(metrics, predictions, work / REPORT)
        if (work / MODEL).exists():
            about = read_json(work / MODEL / MANIFEST)["about"]
            write_text(work / MODEL / CARD, run_card(metrics, about))
        write_json(work / METRICS, metrics)


def _task(trial: Trial, fold: Fold, seed: int) -> Task:
    needs_dev, scheme = trial.settings.needs_dev, trial.dataset.scheme
    task = task_of(fold.table, trial.protocol.dev, trial.config, scheme, needs_dev, seed)
    held_out = [*trial.protocol.held_out, *(row.text for row in trial.protocol.scored.values())]
    return replace(task, held_out=held_out)


def _fit(trial: Trial, task: Task, fold: Fold, save_to: Path | None, earlier: list[Fit]) -> Fit:
    began = time.monotonic()
    model, trained = train_model(task, trial.settings)
    if fold is trial.protocol.final and not task.dev:  # the folds' held-out scores serve instead
        rows = [trial.protocol.scored[place] for fit in earlier for place in fit["rows"]]
        held = np.concatenate([_logits(fit, len(task.scheme.labels)) for fit in earlier])
        model = replace(model, temperature=fitted_temperature(held, task.targets(rows)))
    if save_to:
        model.save(save_to, card="")
    unseen = [replace(citation, label=None) for citation in fold.scored.values()]
    logits = model.scorer.logits(unseen) / np.float32(model.temperature) if unseen else np.empty(0)
    return {
        "seed": task.seed,
        "rows": list(fold.scored),
        "logits": logits.tolist(),
        "read": {"train": len(task.train), "dev": len(task.dev)},
        "details": trained.details if save_to else None,
        "notes": list(trained.notes),
        "seconds": time.monotonic() - began,
    }


def _logits(fit: Fit, labels: int) -> Scores:
    return np.array(fit["logits"], np.float32).reshape(-1, labels)


def _predictions(trial: Trial, fits: list[Fit]) -> pd.DataFrame:
    labels, scored = trial.dataset.scheme.names, trial.protocol.scored
    places = [place for fit in fits for place in fit["rows"]]
    chances = softmax(np.concatenate([_logits(fit, len(labels)) for fit in fits]))
    intents, chances = chances.argmax(1), chances.astype(float).round(6)
    columns = {
        "seed": [fit["seed"] for fit in fits for _ in fit["rows"]],
        "row": places,
        "label": [scored[place].label for place in places],
        "intent": [labels[best] for best in intents],
        "text": [scored[place].text for place in places],
        "confidence": chances.max(1),
    } | {f"p_{label}": chances[:, i] for i, label in enumerate(labels)}
    return pd.DataFrame(columns).sort_values(["seed", "row"], ignore_index=True)


def _metrics(trial: Trial, fits: list[Fit], predictions: pd.DataFrame) -> dict[str, Any]:
    config, dataset, protocol = trial.config, trial.dataset, trial.protocol
    scores = scores_of(predictions, dataset.scheme.names)
    for entry in scores["seeds"]:
        entry["seconds"] = sum(fit["seconds"] for fit in fits if fit["seed"] == entry["seed"])
    saved = next(fit for fit in fits if fit["details"] is not None)
    scored = sorted((place, row.text, row.label) for place, row in protocol.scored.items())
    notes = [*(note for fit in fits for note in fit["notes"]), *[_UNSCORED] * (not scored)]
    return scores | {
        "format_version": FORMAT_VERSION,
        "config": _stated(config)
        | {"seeds": len(trial.seeds), "scheme": config.scheme or dataset.scheme.name},
        "settings": dict(trial.settings),
        "scheme": dataset.scheme.to_dict(),
        "command": config.command(),
        "fingerprint": trial.key,
        "seconds": sum(fit["seconds"] for fit in fits),
        "data": {
            "name": dataset.name,
            "scored_on": protocol.scored_on,
            "test_fingerprint": fingerprint(scored) if scored else None,
            "checksums": dataset.checksums,
            "rows": saved["read"] | {"test": len(scored)},
        },
        "versions": {"citeprompt": __version__, "python": platform.python_version()}
        | {name: version(name) for name in _LIBRARIES},
        "notes": list(dict.fromkeys(notes)),
        "details": saved["details"],
    }
