"""The `citeprompt` command: argument parsing and printing, no logic."""

import argparse
import logging
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from citeprompt import __version__
from citeprompt.errors import InputError
from citeprompt.progress import log

# Each module has SUMMARY, `add_arguments(parser)` and `main(arguments) -> int`, and imports
# anything heavy inside `main`.
COMMANDS = (
    "classify",
    "extract",
    "build-verbalizer",
    "run",
    "compare",
    "distill",
)


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("citeprompt", description="Tell why a paper cites another.")
    parser.add_argument("--version", action="version", version=f"citeprompt {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name in COMMANDS:
        module = import_module(f"citeprompt.cli.{name.replace('-', '_')}")
        command = commands.add_parser(name, help=module.SUMMARY, description=module.SUMMARY)
        command.add_argument("-q", "--quiet", action="store_true", help="show warnings only")
        module.add_arguments(command)
        command.set_defaults(main=module.main)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    arguments = build_parser().parse_args(argv)
    handler, level = logging.StreamHandler(), log.level
    log.addHandler(handler)
    log.setLevel(logging.WARNING if arguments.quiet else logging.INFO)
    try:
        return int(arguments.main(arguments))
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except InputError as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    except OSError as error:
        print(f"error: {error}. Put that right and repeat the command.", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("Interrupted. The same command goes on from what was saved.", file=sys.stderr)
        return 130
    finally:
        log.removeHandler(handler)
        log.setLevel(level)
