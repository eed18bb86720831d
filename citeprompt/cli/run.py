"""`citeprompt run`."""

from argparse import ArgumentParser, Namespace

SUMMARY = "train and score a classifier"


def add_arguments(parser: ArgumentParser) -> None:
    pass


def main(arguments: Namespace) -> int:
    raise NotImplementedError
