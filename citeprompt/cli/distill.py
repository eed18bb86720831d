"""`citeprompt distill`."""

from argparse import SUPPRESS, ArgumentParser, Namespace

from citeprompt.cli.options import add_settings, options_of
from citeprompt.progress import log

SUMMARY = "make a model small and fast"


def add_arguments(parser: ArgumentParser) -> None:
    parser.argument_default = SUPPRESS  # the Python twin holds the defaults
    add = parser.add_argument
    add("model", metavar="MODEL", help="a saved model, or a run's folder")
    add("--out", metavar="DIR", required=True, help="a new folder for the exported model")
    add(
        "--corpus",
        nargs="+",
        action="extend",
        metavar="PATH",
        help="papers or sentences to teach with",
    )
    add("--data", metavar="NAME|DIR|FILE", help="the model's training data, if it has moved")
    add("--student", metavar="NAME|DIR", help="the encoder to teach (default: all-MiniLM-L6-v2)")
    add(
        "--no-student", dest="student", action="store_const", const=None, help="export at full size"
    )
    add("--max-loss", type=float, metavar="POINTS", help="what a saved form may lose (default: 1)")
    add("--overwrite", action="store_true", help="replace a saved model")
    add_settings(parser, example="layers=4")


def main(arguments: Namespace) -> int:
    from citeprompt.distillation.distill import distill
    from citeprompt.report.card import forms_table
    from citeprompt.report.terminal import print_table

    forms = distill(**options_of(arguments))
    print_table(forms_table(forms.to_dict("records")))
    log.info(f"Saved the form '{forms['form'].iloc[-1]}' in {arguments.out}.")
    return 0
