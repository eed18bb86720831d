"""A finished run, read from its folder."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd
from pydantic import BaseModel, ConfigDict, ValidationError

from citeprompt.data.formats.delimited import unguarded
from citeprompt.errors import InputError
from citeprompt.files import PathName, check_format, read_json

METRICS = "metrics.json"
PREDICTIONS = "predictions.csv"
_COLUMNS = {"seed": int, "row": int, "label": str, "intent": str, "text": str, "confidence": float}
_CURE = "Restore the file, or repeat the run."


@dataclass(frozen=True, eq=False)
class Run:
    folder: Path
    metrics: Mapping[str, Any] = field(repr=False)
    predictions: pd.DataFrame = field(repr=False)

    @property
    def macro_f1(self) -> float | None:
        """The mean over seeds, from 0 to 1; None where there was nothing to score on."""
        return self._mean("macro_f1")

    @property
    def accuracy(self) -> float | None:
        """The mean over seeds, from 0 to 1; None where there was nothing to score on."""
        return self._mean("accuracy")

    def _mean(self, name: str) -> float | None:
        return float(self.metrics[name]["mean"]) if self.metrics[name] else None


class _Shape(BaseModel):
    """The parts of metrics.json that readers rely on. Other keys pass unchecked."""

    model_config = ConfigDict(strict=True, allow_inf_nan=False)


class _Score(_Shape):
    mean: float
    std: float


class _Label(_Shape):
    f1: _Score
    support: int


class _Seed(_Shape):
    seed: int


class _Config(_Shape):
    shots: int | None


class _Data(_Shape):
    name: str
    scored_on: str | None
    test_fingerprint: str | None


class _Metrics(_Shape):
    macro_f1: _Score | None
    accuracy: _Score | None
    labels: dict[str, _Label]
    seeds: list[_Seed]
    config: _Config
    settings: dict[str, Any]
    data: _Data
    seconds: float


def load_run(folder: PathName) -> Run:
    """Read a run folder, refusing one that is unfinished, damaged or from a later release."""
    folder = Path(folder)
    if not folder.is_dir():
        raise InputError("there is no such folder. Give the --out of `citeprompt run`.", folder)
    if not (folder / METRICS).exists():
        raise InputError(
            f"this is not a finished run: it has no {METRICS}. If the run was interrupted, "
            "repeat its command to finish it.",
            folder,
        )
    metrics = _read_metrics(folder / METRICS)
    if metrics["macro_f1"] is None:
        return Run(folder, metrics, pd.DataFrame(columns=list(_COLUMNS)))
    return Run(folder, metrics, _read_predictions(folder / PREDICTIONS, metrics))


def _read_metrics(path: Path) -> dict[str, Any]:
    metrics = read_json(path)
    if not isinstance(metrics, dict):
        raise InputError(f"the file is damaged: it holds no JSON object. {_CURE}", path)
    check_format(metrics, "run", path)
    try:
        known = _Metrics.model_validate(metrics)
    except ValidationError as error:
        first = error.errors()[0]
        key = ".".join(map(str, first["loc"]))
        fault = "is missing" if first["type"] == "missing" else "has a value of the wrong kind"
        raise InputError(f"the file is damaged: {key} {fault}. {_CURE}", path) from None
    if known.macro_f1 and not (known.accuracy and known.labels and known.seeds):
        raise InputError(f"the file is damaged: some of its scores are empty. {_CURE}", path)
    return metrics


def _read_predictions(path: Path, metrics: Mapping[str, Any]) -> pd.DataFrame:
    try:
        # "NA" and "01" are labels like any other.
        table = pd.read_csv(path, dtype=_COLUMNS, keep_default_na=False)
    except (OSError, ValueError, OverflowError) as error:
        raise InputError(f"can't be read ({str(error).strip()}). {_CURE}", path) from None
    if missing := [name for name in _COLUMNS if name not in table]:
        raise InputError(f"the file is damaged: it has no column {missing[0]!r}. {_CURE}", path)
    for name in ("label", "intent", "text"):
        table[name] = table[name].map(unguarded)
    rows = sum(label["support"] for label in metrics["labels"].values())
    if (
        table["seed"].value_counts().to_dict() != {it["seed"]: rows for it in metrics["seeds"]}
        or table.duplicated(["seed", "row"]).any()
        or not table[["label", "intent"]].isin(list(metrics["labels"])).all(axis=None)
    ):
        raise InputError(
            f"this does not match {METRICS}, by which each seed has {rows} rows with the labels "
            f"{', '.join(metrics['labels'])}. {_CURE}",
            path,
        )
    return table
