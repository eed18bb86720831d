"""Results as a terminal shows them, on standard output."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from citeprompt.report.comparison import Ranking
from citeprompt.report.overview import Overview, overview_of
from citeprompt.report.tables import (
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
_NARROWEST_WORDS = 10  # columns

Paragraph = Table | list[str]


def print_scores(metrics: Mapping[str, Any]) -> None:
    """A run's scores, from the contents of its metrics.json."""
    if metrics["macro_f1"] is None:
        _show([["No score: there were no labelled rows to score on."]])
        return
    names = {"macro_f1": "Macro-F1", "accuracy": "accuracy"}
    scores = (
        f"{name} {spread(metrics[key], len(metrics['seeds']))}" for key, name in names.items()
    )
    _show([label_table(metrics), [Best(", ".join(scores))]])


def print_rankings(rankings: Iterable[Ranking]) -> None:
    """The tables of `compare`."""
    _show(table for ranking in rankings for table in ranking.tables())


def print_table(table: Table) -> None:
    _show([table])


def print_summary(rows: Iterable[Mapping[str, Any]], scheme: Scheme | None) -> None:
    """A summary of citation rows. Without a scheme, they are taken to have no intents."""
    _show(_summary(overview_of(rows, scheme)))


def _summary(overview: Overview) -> Iterator[Paragraph]:
    if not overview.rows:
        yield ["No citations found."]
        return
    few = overview.rows <= MAX_SENTENCES
    if overview.rows > 1:
        yield [Best(overview.headline)]
    if overview.classified and not few:
        yield overview.intent_table()
    if overview.by_section and not few and len(overview.labels) <= FEW_LABELS:
        yield overview.table("Section", overview.by_section)
    if few or not (overview.references or overview.most_cited):
        yield from _sentences(overview)
    elif overview.references:
        uses = [[it.name, overview.describe(it.intents)] for it in overview.references.values()]
        yield Table("", ["Reference", "Citations"], uses, words=2)
    else:
        for intent, works in overview.most_cited.items():
            cells = [[it.name, f"{it.papers:,}", f"{it.citations:,}"] for it in works[:MAX_WORKS]]
            caption = f"Most cited: {intent}" if overview.classified else "Most cited"
            yield Table(caption, ["Work", "Papers", "Citations"], cells)
        if overview.works_note:
            yield [overview.works_note]


def _sentences(overview: Overview) -> Iterator[Paragraph]:
    for it in overview.mentions[:MAX_SENTENCES]:
        verdict = f"{it.intent} ({percent(it.confidence)}%)" if it.intent else "No text"
        title = ": ".join(filter(None, [verdict if overview.classified else "", it.reference]))
        yield [Best(title), it.text]
    if (rest := overview.rows - MAX_SENTENCES) > 0:
        yield [f"And {counted(rest, 'more row')}: --out FILE writes them all."]


def _show(paragraphs: Iterable[Paragraph]) -> None:
    from rich import box, table
    from rich.cells import cell_len
    from rich.console import Console
    from rich.text import Text

    console = Console()
    width = console.width if console.is_terminal else _UNWRAPPED

    def plain(text: str) -> Text:
        return Text(_CONTROL.sub(" ", text), "bold" if isinstance(text, Best) else "")

    def print_lines(*lines: str) -> None:
        console.width = width
        for line in filter(None, lines):
            console.print(plain(line))

    def print_table(it: Table) -> None:
        grid = table.Table(
            box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0)
        )
        for name in it.header[: it.words]:
            grid.add_column(plain(name), overflow="fold")
        for name in it.header[it.words :]:
            grid.add_column(plain(name), justify="right", no_wrap=True)
        for row in it.rows:
            grid.add_row(*map(plain, row))
        # Words wrap to make room, but a figure is never cut, however narrow the terminal.
        figures = [*zip(it.header, *it.rows, strict=True)][it.words :]
        needed = _NARROWEST_WORDS + sum(max(map(cell_len, column)) + 2 for column in figures)
        print_lines(Best(it.caption))
        console.width = max(width, needed)
        console.print(grid)
        print_lines(it.note)

    with console.capture() as shown:
        for paragraph in paragraphs:
            if isinstance(paragraph, Table):
                print_table(paragraph)
            else:
                print_lines(*paragraph)
            console.print()
    text = "".join(f"{line.rstrip()}\n" for line in shown.get().rstrip().splitlines())
    # A stream that is not UTF-8 loses a letter, not the result.
    console.file.write(text.encode(console.encoding, "replace").decode(console.encoding))
