"""`citeprompt extract`."""

from argparse import ArgumentParser, Namespace

from citeprompt.cli import rows

SUMMARY = "list the citations of papers, ready to be labelled"


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("papers", nargs="+", metavar="PAPER", help="files, folders or archives")
    rows.add_arguments(parser)


def main(arguments: Namespace) -> int:
    from citeprompt.inference.extract import extract

    return rows.status(extract(arguments.papers, **rows.options(arguments, summary=True)))
