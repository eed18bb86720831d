"""`citeprompt run`."""

from argparse import SUPPRESS, ArgumentParser, Namespace
from functools import partial

from citeprompt.cli.options import add_settings, options_of
from citeprompt.progress import log

SUMMARY = "train a classifier and score it"


def add_arguments(parser: ArgumentParser) -> None:
    parser.argument_default = SUPPRESS  # the Python twin holds the defaults
    add = parser.add_argument
    several = partial(add, nargs="+", action="extend")
    add("--data", metavar="NAME|DIR|FILE", help="scicite (default), acl-arc, 3c, starter or yours")
    add("--scheme", metavar="NAME|FILE", help="the labels (default: the one that fits the data)")
    several("--corpus", metavar="PATH", help="papers or sentences with no labels, to warm up on")
    add("--seeds", type=int, metavar="N", help="default: 5 with --shots or --recipe paper, else 1")
    add("--score-on", metavar="SPLIT", help="test (default), or dev while you are still choosing")
    add("--out", metavar="DIR", help="the run's folder (default: a new one under runs/)")
    add("--overwrite", action="store_true", help="replace a finished run")

    add = parser.add_argument_group("several values make a sweep").add_argument
    several = partial(add, nargs="+", action="extend")
    several("--shots", metavar="K", help="labelled rows a label: 0, 1, 2, ... or all (default)")
    several("--encoder", metavar="NAME|DIR", help="default: CITEPROMPT_ENCODER, else SciBERT")
    several(
        "--template",
        metavar="NAME|FILE",
        help="prefix (default), cloze, purpose, section, title, ensemble or a file",
    )
    several("--verbalizer", metavar="NAME|FILE", help="default: built from the scheme's anchors")
    several(
        "--backend",
        metavar="NAME",
        help="prompt (default), scaffold, cohan, bilstm, representation, late-fusion, linear "
        "or tfidf",
    )
    several("--recipe", metavar="NAME", help="default, or paper for the paper's own method")

    add_settings(parser, example="relevance=off")


def main(arguments: Namespace) -> int:
    from citeprompt.experiment.compare import rank
    from citeprompt.experiment.run import run
    from citeprompt.report.terminal import print_rankings, print_scores

    result = run(**options_of(arguments))
    runs = result if isinstance(result, list) else [result]
    if len(runs) == 1:
        print_scores(runs[0].metrics)
        log.info(f"Report: {runs[0].folder / 'report.html'}\nModel: {runs[0].folder / 'model'}")
    elif scored := [it for it in runs if it.macro_f1 is not None]:
        print_rankings(rank(scored))
    return 0
