"""A comparison as a file, in the format that its ending names."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from citeprompt.errors import InputError, choices
from citeprompt.files import write_text
from citeprompt.report.comparison import Ranking
from citeprompt.report.formats import TABLES, write_rows
from citeprompt.report.markup import latex, markdown
from citeprompt.report.page import write_page
from citeprompt.report.tables import counted

MAX_SENTENCES = 3000  # on the page, for each ranking
_MARKUP = {".md": markdown, ".tex": latex}
_KINDS = {"test": str, "rank": int, "run": str, "shots": int, "seeds": int, "folder": str}


def write_comparison(rankings: Sequence[Ranking], path: Path) -> None:
    ending = path.suffix.lower()
    if ending in _MARKUP:
        write_text(path, _MARKUP[ending](table for it in rankings for table in it.tables()))
    elif ending == ".html":
        title = counted(sum(len(it.entries) for it in rankings), "run")
        write_page("comparison.html", path, title=title, rankings=rankings, limit=MAX_SENTENCES)
    elif ending[1:] in TABLES:
        rows = list(comparison_rows(rankings))
        write_rows(rows, {name: _KINDS.get(name, float) for name in rows[0]}, path)
    else:
        endings = [".html", *_MARKUP, *(f".{format}" for format in TABLES)]
        raise InputError(f"the ending names no format. {choices(ending, endings)}", path)


def comparison_rows(rankings: Sequence[Ranking]) -> Iterator[dict[str, Any]]:
    """One row a run, with scores from 0 to 1."""
    labels = dict.fromkeys(label for ranking in rankings for label in ranking.labels)
    for ranking in rankings:
        for rank, entry in enumerate(ranking.entries, 1):
            metrics = entry.metrics
            difference, low, high = entry.differences[0] if entry.differences else [None] * 3
            f1 = {name: it["f1"]["mean"] for name, it in metrics["labels"].items()}
            yield {
                "test": ranking.title,
                "rank": rank,
                "run": entry.name,
                "shots": metrics["config"]["shots"],
                "seeds": entry.seeds,
                "macro_f1": metrics["macro_f1"]["mean"],
                "macro_f1_std": metrics["macro_f1"]["std"],
                "accuracy": metrics["accuracy"]["mean"],
                "accuracy_std": metrics["accuracy"]["std"],
                "difference": difference,
                "difference_low": low,
                "difference_high": high,
                **{f"f1_{label}": f1.get(label) for label in labels},
                "seconds": metrics["seconds"],
                "folder": str(entry.folder),
            }
