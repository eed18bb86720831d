"""Results as a terminal shows them, on standard output."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from citeprompt.report.comparison import Ranking
from citeprompt.report.overview import Overview, overview_of
from citeprompt.report.tables import (
    BLANK,
    FEW_LABELS,
    Best,
    Table,
    counted,
    label_table,
    percent,
    spread,
)
from citeprompt.scheme import Scheme

MAX_SENTENCES = 20
MAX_WORKS = 5  # for each intent

# A user's text must not move the cursor or send the terminal commands.
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]+")
_UNWRAPPED = 10_000  # columns; in a file or a pipe, a row stays on one line


def print_scores(metrics: Mapping[str, Any]) -> None:
    """A run's scores, from the contents of its metrics.json."""
    if metrics["macro_f1"] is None:
        show("No score: there were no labelled rows to score on.")
        return
    names = {"macro_f1": "Macro-F1", "accuracy": "accuracy"}
    scores = (
        f"{name} {spread(metrics[key], len(metrics['seeds']))}" for key, name in names.items()
    )
    show(label_table(metrics), Best(", ".join(scores)))


def print_rankings(rankings: Iterable[Ranking]) -> None:
    """The tables of `compare`."""
    show(*(table for ranking in rankings for table in ranking.tables()))


def print_summary(rows: Iterable[Mapping[str, Any]], scheme: Scheme | None) -> None:
    """A summary of citation rows. Without a scheme, they are taken to have no intents."""
    show(*_summary(overview_of(rows, scheme)))


def _summary(overview: Overview) -> Iterator[Table | str]:
    if not overview.rows:
        yield "No citations found."
        return
    few = overview.rows <= MAX_SENTENCES
    if overview.rows > 1:
        yield Best(overview.headline)
    if overview.classified and not few:
        yield overview.intent_table()
    if overview.by_section and not few and len(overview.labels) <= FEW_LABELS:
        yield overview.table("Section", overview.by_section)
    if few or not (overview.references or overview.most_cited):
        yield _sentence_table(overview)
    elif overview.references:
        uses = [[it.name, overview.describe(it.intents)] for it in overview.references.values()]
        yield Table("", ["Reference", "Citations"], uses, words=2)
    else:
        for intent, works in overview.most_cited.items():
            cells = [[it.name, f"{it.papers:,}", f"{it.citations:,}"] for it in works[:MAX_WORKS]]
            caption = f"Most cited: {intent}" if overview.classified else "Most cited"
            yield Table(caption, ["Work", "Papers", "Citations"], cells)
        if overview.works_note:
            yield overview.works_note


def _sentence_table(overview: Overview) -> Table:
    shown = overview.mentions[:MAX_SENTENCES]
    columns = {}
    if overview.classified:
        columns["Intent"] = [it.intent or BLANK for it in shown]
        columns["Confidence"] = [f"{percent(it.confidence)}%" if it.intent else "" for it in shown]
    if overview.rows > 1 and any(it.reference for it in shown):
        columns["Reference"] = [it.reference or "" for it in shown]
    columns["Sentence"] = [it.text for it in shown]
    rest = overview.rows - len(shown)
    note = f"{counted(rest, 'more row')}: --out FILE writes them all." if rest else ""
    return Table("", list(columns), list(zip(*columns.values(), strict=True)), note, len(columns))


def show(*blocks: Table | str) -> None:
    """Print tables and lines of text, with an empty line between them."""
    from rich import box, table
    from rich.console import Console
    from rich.text import Text

    console = Console()
    if not console.is_terminal:
        console.width = _UNWRAPPED

    def plain(text: str, style: str = "") -> Text:
        # A stream that is not UTF-8 loses a letter, not the result.
        shown = _CONTROL.sub(" ", text).encode(console.encoding, "replace").decode(console.encoding)
        return Text(shown, "bold" if isinstance(text, Best) else style)

    for number, block in enumerate(blocks):
        if number:
            console.print()
        if isinstance(block, str):
            console.print(plain(block))
            continue
        grid = table.Table(
            box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0)
        )
        for column, name in enumerate(block.header):
            side: Any = "left" if column < block.words else "right"
            grid.add_column(plain(name), justify=side, overflow="fold")
        for row in block.rows:
            grid.add_row(*map(plain, row))
        if block.caption:
            console.print(plain(block.caption, "bold"))
        console.print(grid)
        if block.note:
            console.print(plain(block.note, "dim"))
