"""Results as a terminal shows them, on standard output."""

import re
from collections.abc import Mapping
from typing import Any

from citeprompt.report.tables import Best, Table, label_table, spread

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
