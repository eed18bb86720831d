"""`citeprompt classify`."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from citeprompt.cli import rows

SUMMARY = "tell the intent of each citation in papers, tables or sentences"


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("inputs", nargs="+", metavar="INPUT", help="papers, folders, tables, or quoted sentences")
    add(
        "--model",
        default="scicite",
        metavar="NAME|DIR",
        help="scicite (default), acl-arc, or the folder of a model or a run",
    )
    add("--tally", metavar="FILE", help="also write a table of how each cited work is used")
    add("--suggest", type=int, metavar="N", help="give only the N rows most worth labelling")
    rows.add_arguments(parser)


def main(arguments: Namespace) -> int:
    from citeprompt.inference.classify import classify
    from citeprompt.inference.inputs import is_path

    paths = any(is_path(word, alone=True) for word in arguments.inputs)
    result = classify(
        [Path(word) for word in arguments.inputs] if paths else arguments.inputs,
        arguments.model,
        tally=arguments.tally,
        suggest=arguments.suggest,
        **rows.options(arguments, summary=arguments.suggest is None),
    )
    return rows.status(result)
