"""Names for runs, made of what differs between them."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import PurePath
from typing import NamedTuple

from citeprompt.experiment.stored import Run
from citeprompt.report.tables import shots_name

# A difference in these is always shown; one in any other key only where two names would be equal.
_MAIN_KEYS = ("backend", "recipe", "encoder", "template", "verbalizer", "scheme", "data", "corpus")


class Name(NamedTuple):
    full: str
    series: str  # without the shots: the run's line in the plot


def name_runs(runs: Sequence[Run]) -> list[Name]:
    """A different name for each run."""
    values = [{**run.metrics["settings"], **run.metrics["config"]} for run in runs]
    shots = [shots_name(it["shots"]) for it in values]
    parts: list[list[str]] = [[] for _ in runs]

    def alike() -> list[list[int]]:
        groups = defaultdict(list)
        for number, words in enumerate(parts):
            groups[shots[number], *words].append(number)
        return [group for group in groups.values() if len(group) > 1]

    def tell_apart(group: list[int], key: str) -> None:
        shown = {number: _short(values[number].get(key)) for number in group}
        if len(set(shown.values())) > 1:
            for number, value in shown.items():
                parts[number].append(value if key == "backend" else f"{key}={value}")

    for key in _MAIN_KEYS:
        # A backend that has no encoder doesn't differ from the others in its encoder too.
        users = [it.get("backend") for it in values if it.get(key)]
        tell_apart([n for n, it in enumerate(values) if it.get("backend") in users], key)
    other_keys = dict.fromkeys(key for it in values for key in it)
    for group in alike():
        for key in other_keys:
            tell_apart(group, key)
    for group in alike():  # as when a template file was edited between two runs
        folders = [runs[number].folder for number in group]
        short = len({folder.name for folder in folders} - {""}) == len(folders)
        for number, folder in zip(group, folders, strict=True):
            parts[number].append(folder.name if short else str(folder))

    if len(runs) == 1:
        parts[0].append(runs[0].folder.resolve().name)
    return [
        Name(", ".join([*words, count] if len(set(shots)) > 1 else words), ", ".join(words))
        for words, count in zip(parts, shots, strict=True)
    ]


def _short(value: object) -> str:
    """A value, with a path or an encoder cut to its last part."""
    if isinstance(value, list):
        return "+".join(map(_short, value)) or "none"
    return "unset" if value is None else PurePath(str(value)).name or str(value)
