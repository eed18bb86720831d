"""The options and the printing that `extract` and `classify` share."""

import sys
from argparse import ArgumentParser, Namespace
from functools import partial
from typing import Any


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "--out",
        metavar="FILE|DIR",
        help="a .csv, .tsv, .jsonl, .json, .parquet, .xlsx, .ttl or .html file, or a folder of "
        "parts that a stopped job resumes (default: a summary in a terminal, rows in a pipe)",
    )
    add("--format", metavar="NAME", help="of a pipe (default: jsonl) or parts (default: parquet)")
    add("--overwrite", action="store_true", help="replace labelled rows, or another job's parts")
    add("--grobid", metavar="URL", help="have this GROBID server read the PDFs")

    add = parser.add_argument_group("large jobs").add_argument
    add("--workers", type=int, metavar="N", help="processes that read papers (default: one a core)")
    add("--scheduler", metavar="ADDRESS", help="run on this Dask cluster")


def options(arguments: Namespace, summary: bool) -> dict[str, Any]:
    """The Python twin's options. Without --out, the rows go to a function that prints them."""
    from citeprompt.report.formats import format_named

    names = ("out", "format", "grobid", "workers", "scheduler", "overwrite")
    chosen = {name: getattr(arguments, name) for name in names}
    if arguments.out is None and summary and sys.stdout.isatty() and not arguments.format:
        chosen["out"] = _print_summary
    elif arguments.out is None:
        chosen["out"] = partial(_print_rows, format_named(arguments.format or "jsonl"))
    return chosen


def status(outcome: Any) -> int:
    return 2 if outcome.failures else 0


def _print_rows(format: str, rows: Any, columns: Any, scheme: Any) -> None:
    from citeprompt.report.formats import write_stream

    write_stream(rows, columns, scheme, sys.stdout.buffer, format)
    sys.stdout.buffer.flush()


def _print_summary(rows: Any, columns: Any, scheme: Any) -> None:
    from citeprompt.data.columns import standard_rows
    from citeprompt.report.terminal import print_summary

    print_summary(standard_rows(rows, columns), scheme)
