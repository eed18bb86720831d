"""`citeprompt compare`."""

from argparse import ArgumentParser, Namespace

SUMMARY = "put finished runs side by side"


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "runs", nargs="+", metavar="RUN", help="a run's folder, or a folder of runs"
    )
    parser.add_argument(
        "--out",
        metavar="FILE",
        help="also write the comparison as .html, .md, .tex, or a table such as .csv or .xlsx",
    )


def main(arguments: Namespace) -> int:
    from citeprompt.experiment.compare import rank
    from citeprompt.report.terminal import print_rankings

    print_rankings(rank(arguments.runs, arguments.out))
    return 0
