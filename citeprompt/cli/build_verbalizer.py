"""`citeprompt build-verbalizer`."""

import json
from argparse import SUPPRESS, ArgumentParser, Namespace

from citeprompt.cli.options import options_of
from citeprompt.progress import log

SUMMARY = "expand a scheme's anchor words into label words"
_BEST = 12  # words shown for a label


def add_arguments(parser: ArgumentParser) -> None:
    parser.argument_default = SUPPRESS  # the Python twin holds the defaults
    add = parser.add_argument
    add("--scheme", metavar="NAME|FILE", help="scicite (default), acl-arc, 3c or a TOML file")
    add("--out", metavar="FILE", help="a .json or .txt file (default: JSON on standard output)")
    add("--neighbours", type=int, metavar="N", help="words an anchor and section (default: 100)")
    add("--seed", type=int, metavar="N", help="for embeddings and the support set (default: 0)")

    add = parser.add_argument_group("your own papers").add_argument
    add(
        "--corpus",
        nargs="+",
        action="extend",
        metavar="PATH",
        help="files or folders to learn words from (default: use the shipped embeddings)",
    )
    add("--section-words", type=int, metavar="N", help="words a section (default: 100000)")
    add(
        "--field",
        nargs="+",
        action="extend",
        metavar="NAME",
        help="fields of study to keep, where papers state one, or all (default: Computer Science)",
    )

    add = parser.add_argument_group("KPT refinement").add_argument
    add("--encoder", metavar="NAME|DIR", help="prune the words with this masked language model")
    add(
        "--data",
        metavar="NAME|DIR|FILE",
        help="take the 200 support sentences from here (default: --corpus, else a shipped set)",
    )
    add("--template", metavar="NAME|FILE", help="the prompt to score words in (default: prefix)")
    add("--no-frequency", dest="frequency", action="store_false", help="keep rare words")
    add("--no-relevance", dest="relevance", action="store_false", help="keep irrelevant words")


def main(arguments: Namespace) -> int:
    from citeprompt.experiment.build_verbalizer import build_verbalizer

    options = options_of(arguments)
    words = build_verbalizer(**options)
    best = "\n".join(
        f"{label} ({len(listed):,}): {', '.join(listed[:_BEST])}" for label, listed in words.items()
    )
    if "out" in options:
        print(best)
        log.info(f"Wrote {arguments.out}.")
    else:
        print(json.dumps(words))
        log.info(best)
    return 0
