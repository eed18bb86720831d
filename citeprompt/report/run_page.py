"""A run's report.html."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from citeprompt.progress import duration
from citeprompt.report.page import write_page
from citeprompt.report.plot import Plot, Point, number_axis
from citeprompt.report.scores import confusion
from citeprompt.report.tables import Table, label_table, percent, shots_name

MAX_ERRORS = 25
MAX_CONFUSIONS = 15


def write_run_page(metrics: Mapping[str, Any], predictions: pd.DataFrame, path: Path) -> None:
    """Write the report from the contents of metrics.json and predictions.csv."""
    config, details = metrics["config"], metrics.get("details") or {}
    write_page(
        "run.html",
        path,
        title=f"{metrics['data']['name']}: {config['backend']}, {shots_name(config['shots'])}",
        metrics=metrics,
        details=details,
        loss=_loss_plot(details.get("loss") or []),
        scores=_scores(metrics, predictions) if metrics["macro_f1"] else None,
    )


def _scores(metrics: Mapping[str, Any], predictions: pd.DataFrame) -> dict[str, Any]:
    names = pd.Index(list(metrics["labels"]))
    gold, predicted = (names.get_indexer(pd.Index(predictions[it])) for it in ("label", "intent"))
    counts = confusion(gold, predicted, len(names))
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    wrong = predictions[gold != predicted]
    pairs = wrong.value_counts(["label", "intent"]).head(MAX_CONFUSIONS).reset_index()
    errors = wrong.assign(seeds=wrong.groupby("row")["seed"].transform("size"))
    errors = errors.sort_values("confidence", ascending=False, kind="stable").drop_duplicates("row")
    return {
        "labels": label_table(metrics),
        "seeds": _seed_table(metrics["seeds"]),
        "counts": counts.tolist(),
        "shares": shares.tolist(),
        "confusions": Table(
            "The most frequent confusions",
            ["Label", "Predicted", "Times"],
            [[label, intent, f"{times:,}"] for label, intent, times in pairs.to_numpy()],
            words=2,
        ),
        "errors": errors.head(MAX_ERRORS).to_dict("records"),
    }


def _seed_table(seeds: Sequence[Mapping[str, Any]]) -> Table:
    scores = ("macro_f1", "accuracy", "calibration_error")
    rows = [
        [str(seed["seed"]), *(percent(seed[key]) for key in scores), duration(seed["seconds"])]
        for seed in seeds
    ]
    return Table("By seed", ["Seed", "Macro-F1", "Accuracy", "Calibration error", "Time"], rows)


def _loss_plot(loss: Sequence[Sequence[float | None]]) -> Plot | None:
    points = np.array(loss, float).reshape(-1, 2)
    points = points[np.isfinite(points).all(axis=1)]
    if len(points) < 2:
        return None
    return Plot(
        number_axis("Step", 0, max(points[:, 0].max(), 6)),  # six, so that ticks are whole steps
        number_axis("Loss", min(points[:, 1].min(), 0), points[:, 1].max()),
        {"Loss": [Point(step, value) for step, value in points.tolist()]},
    )
