"""Tables of formatted text, which pages, the terminal, Markdown and LaTeX all show alike."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

BLANK = "–"
FEW_LABELS = 8  # up to so many, each label can have a column or a colour of its own


class Best(str):
    """A cell that is set in bold."""


@dataclass(frozen=True)
class Table:
    caption: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    note: str = ""
    words: int = 1  # leading columns that are aligned left; the rest hold figures


def percent(share: float | None) -> str:
    return BLANK if share is None else f"{100 * share:.1f}"


def spread(score: Mapping[str, float] | None, seeds: int) -> str:
    """A mean in percent, with its deviation where several seeds give it one."""
    if score is None:
        return BLANK
    return percent(score["mean"]) + (f" ± {percent(score['std'])}" if seeds > 1 else "")


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def shots_name(shots: int | None) -> str:
    return "all labels" if shots is None else counted(shots, "shot")


def scored_on(metrics: Mapping[str, Any]) -> str:
    """What a run's scores were measured on, such as "scicite, the test split, 1,861 rows"."""
    rows = sum(label["support"] for label in metrics["labels"].values())
    return f"{metrics['data']['name']}, {metrics['data']['scored_on']}, {counted(rows, 'row')}"


def label_table(metrics: Mapping[str, Any]) -> Table:
    seeds = len(metrics["seeds"])
    scores = ("f1", "precision", "recall")
    rows = [
        [name, *(spread(it[key], seeds) for key in scores), f"{it['support']:,}"]
        for name, it in metrics["labels"].items()
    ]
    note = f"In percent, as mean ± standard deviation of {seeds} seeds." if seeds > 1 else ""
    header = ["Label", "F1", "Precision", "Recall", "Rows"]
    return Table(scored_on(metrics), header, rows, note or "In percent, from one seed.")
