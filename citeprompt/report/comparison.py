"""Runs side by side: the tables, plot and page of `citeprompt compare`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from citeprompt.progress import duration
from citeprompt.report.plot import Plot, Point, category_axis, number_axis
from citeprompt.report.tables import (
    BLANK,
    FEW_LABELS,
    Best,
    Table,
    scored_on,
    spread,
)


class Difference(NamedTuple):
    """A difference in mean macro-F1, with its 95% interval."""

    mean: float
    low: float
    high: float

    @property
    def clear(self) -> bool:
        return self.low > 0 or self.high < 0


class Row(NamedTuple):
    """A test row."""

    row: int
    text: str
    label: str


@dataclass(frozen=True)
class Entry:
    """A run in a ranking."""

    name: str
    series: str
    folder: Path
    metrics: Mapping[str, Any]
    differences: Sequence[Difference]  # this run minus each that ranks above it
    answers: Sequence[str | None]  # for each of the ranking's rows

    @property
    def seeds(self) -> int:
        return len(self.metrics["seeds"])


@dataclass(frozen=True)
class Ranking:
    """Runs that were scored on the same rows, the best first."""

    title: str
    entries: Sequence[Entry]
    rows: Sequence[Row]

    @property
    def labels(self) -> list[str]:
        return list(dict.fromkeys(label for it in self.entries for label in it.metrics["labels"]))

    def tables(self) -> list[Table]:
        return [self._score_table(), self._label_table()]

    def _score_table(self) -> Table:
        entries = self.entries
        columns = {
            "Run": [it.name for it in entries],
            "Macro-F1": self._cells([it.metrics["macro_f1"] for it in entries]),
            "Accuracy": self._cells([it.metrics["accuracy"] for it in entries]),
        }
        note = "Scores are in percent: the mean and, with several seeds, the standard deviation."
        if others := [it.differences[0] for it in entries[1:]]:
            columns["Difference"] = [BLANK, *(_signed(it.mean) for it in others)]
            columns["95% interval"] = [BLANK, *map(_interval, others)]
            note += (
                " The difference is from the best macro-F1, with a paired bootstrap interval over"
                " test rows and seeds. An interval that holds 0 leaves the order open."
            )
        columns["Seeds"] = [str(it.seeds) for it in entries]
        columns["Time"] = [duration(it.metrics["seconds"]) for it in entries]
        return Table(self.title, list(columns), list(zip(*columns.values(), strict=True)), note)

    def _label_table(self) -> Table:
        names = [it.name for it in self.entries]
        rows = []
        for label in self.labels:
            scores = [it.metrics["labels"].get(label, {}).get("f1") for it in self.entries]
            rows.append([label, *self._cells(scores)])
        caption = f"F1 by label: {self.title}"
        if len(rows) > max(FEW_LABELS, len(names)):
            return Table(caption, ["Label", *names], rows)
        header, *turned = zip(["Run", *names], *rows, strict=True)
        return Table(caption, header, turned)

    def _cells(self, scores: Sequence[Mapping[str, float] | None]) -> list[str]:
        """One score of each run, the highest in bold."""
        means = [score["mean"] if score else -1 for score in scores]
        best = max(means) if len(set(means)) > 1 else None
        cells = (spread(score, it.seeds) for score, it in zip(scores, self.entries, strict=True))
        return [Best(it) if mean == best else it for it, mean in zip(cells, means, strict=True)]

    def pair_table(self) -> Table:
        def cell(it: Difference) -> str:
            text = f"{_signed(it.mean)} ({_interval(it)})"
            return Best(text) if it.clear else text

        rows = [
            [entry.name, *map(cell, entry.differences)] + [""] * (len(self.entries) - 1 - place)
            for place, entry in enumerate(self.entries)
        ]
        header = ["Run", *(it.name for it in self.entries[:-1])]
        note = "The row's macro-F1 minus the column's. Bold where the 95% interval excludes 0."
        return Table("Every pair", header, rows[1:], note)

    def plot(self) -> Plot | None:
        """Macro-F1 against shots, where the runs differ in them."""
        given = {it.metrics["config"]["shots"] for it in self.entries}
        shots = sorted(given, key=lambda count: (count is None, count))
        if len(shots) < 2:
            return None
        lines: dict[str, list[Point]] = {}
        for it in self.entries:
            score, place = it.metrics["macro_f1"], shots.index(it.metrics["config"]["shots"])
            point = Point(place, 100 * score["mean"], 100 * score["std"])
            lines.setdefault(it.series, []).append(point)
        ends = [
            it.y + side * it.error for line in lines.values() for it in line for side in (-1, 1)
        ]
        return Plot(
            category_axis("Shots", ["all" if count is None else str(count) for count in shots]),
            number_axis("Macro-F1, %", min(ends), max(ends)),
            {name: sorted(line) for name, line in lines.items()},
            dots=True,
        )

    def disagreements(self, entry: Entry) -> list[tuple[str, list[tuple[Row, str, str]]]]:
        """The rows that a run and the best answer differently, by which of them is right."""
        best = self.entries[0]
        kinds = ["Only the best is right", "Only this run is right", "Both are wrong"]
        found: list[list[tuple[Row, str, str]]] = [[], [], []]
        for row, first, second in zip(self.rows, best.answers, entry.answers, strict=True):
            if first and second and first != second:
                found[(first, second, row.label).index(row.label)].append((row, first, second))
        return list(zip(kinds, found, strict=True))


def titles(runs: Sequence[Mapping[str, Any]]) -> list[str]:
    """A different title for each ranking, from the metrics of one of its runs."""
    plain = [scored_on(metrics) for metrics in runs]
    return [
        title if plain.count(title) == 1 else f"{title} ({metrics['data']['test_fingerprint']})"
        for title, metrics in zip(plain, runs, strict=True)
    ]


def _signed(share: float) -> str:
    return f"{100 * share:+.1f}".replace("-", "−") if share else "0.0"


def _interval(difference: Difference) -> str:
    return f"{_signed(difference.low)} to {_signed(difference.high)}"
