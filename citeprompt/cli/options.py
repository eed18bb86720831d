"""Options that several commands have."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from typing import Any

_SHORTCUTS = ("epochs", "batch-size", "learning-rate", "max-length")


def add_settings(parser: ArgumentParser, example: str) -> None:
    add = parser.add_argument_group("settings").add_argument
    what = f"change any setting, as in --set {example}"
    add("--set", nargs="+", action="extend", type=_setting, metavar="NAME=VALUE", help=what)
    for name in _SHORTCUTS:
        add(f"--{name}", metavar="N", help=f"the same as --set {name.replace('-', '_')}=N")


def _setting(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not equals:
        raise ArgumentTypeError(f"write {text!r} as NAME=VALUE, as in epochs=3")
    return name.strip().lower().replace("-", "_"), value.strip()


def options_of(arguments: Namespace) -> dict[str, Any]:
    """What was given, as keywords for the command's Python twin."""
    options = {key: it for key, it in vars(arguments).items() if key not in ("main", "quiet")}
    return dict(options.pop("set", ())) | options
