"""Comparing finished runs."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from os import PathLike
from pathlib import Path

import pandas as pd

from citeprompt.errors import InputError
from citeprompt.experiment.bootstrap import answers_of, interval, resampled_f1
from citeprompt.experiment.folder import REPORT
from citeprompt.experiment.run_names import name_runs
from citeprompt.experiment.stored import METRICS, PREDICTIONS, Run, load_run
from citeprompt.files import PathName, protect_inputs
from citeprompt.progress import log
from citeprompt.report.comparison import Difference, Entry, Ranking, Row, titles
from citeprompt.report.comparison_files import comparison_rows, write_comparison

Runs = PathName | Run | Iterable[PathName | Run]
_UNSCORED = "had no labelled rows to score on"


def compare(runs: Runs, out: PathName | None = None) -> pd.DataFrame:
    """One row a run, the best first among those that were scored on the same rows.

    A run is a `Run`, its folder, or a folder of runs. The ending of `out` picks its format.
    """
    return pd.DataFrame(comparison_rows(rank(runs, out)))


def rank(runs: Runs, out: PathName | None = None) -> list[Ranking]:
    """What `compare` does, as a ranking for each set of scored rows."""
    given = [runs] if isinstance(runs, str | PathLike | Run) else runs
    found = {run.folder.resolve(): run for it in given for run in _scored_runs(it)}
    if not found:
        raise InputError("there are no scored runs to compare. Give folders that `run` wrote.")
    groups = defaultdict(list)
    for run in found.values():
        groups[run.metrics["data"]["test_fingerprint"]].append(run)
    if len(groups) > 1:
        log.warning("These runs were scored on different rows, so each set is ranked by itself.")
    names = titles([group[0].metrics for group in groups.values()])
    rankings = list(map(_ranking, names, groups.values()))
    if out is not None:
        own = (METRICS, PREDICTIONS, REPORT)
        protect_inputs(Path(out), [folder / name for folder in found for name in own])
        write_comparison(rankings, Path(out))
    return rankings


def _scored_runs(given: PathName | Run) -> Iterator[Run]:
    """The run itself, or a sweep's runs less those that have no score yet."""
    if isinstance(given, Run) or not _is_sweep(Path(given)):
        run = given if isinstance(given, Run) else load_run(given)
        if run.macro_f1 is None:
            raise InputError(f"this run {_UNSCORED}, so it can't be compared.", run.folder)
        yield run
        return
    for folder in sorted(Path(given).glob("[!.]*/")):
        if _is_sweep(folder):
            log.warning("Left out %s, a folder of runs: name it to compare those too.", folder)
        elif not (folder / METRICS).exists():
            log.warning("Left out %s, which is not a finished run.", folder)
        elif (run := load_run(folder)).macro_f1 is None:
            log.warning("Left out %s, which %s.", folder, _UNSCORED)
        else:
            yield run


def _is_sweep(folder: Path) -> bool:
    return not (folder / METRICS).exists() and any(folder.glob(f"[!.]*/{METRICS}"))


def _ranking(title: str, runs: Sequence[Run]) -> Ranking:
    runs = sorted(runs, key=lambda run: -run.metrics["macro_f1"]["mean"])
    means = [run.metrics["macro_f1"]["mean"] for run in runs]
    scored = pd.concat(run.predictions[list(Row._fields)].drop_duplicates("row") for run in runs)
    rows = scored.drop_duplicates("row").sort_values("row")
    answers = [answers_of(run, pd.Index(rows["row"])) for run in runs]
    f1 = resampled_f1(answers)
    entries = []
    for place, (run, name) in enumerate(zip(runs, name_runs(runs), strict=True)):
        differences = [
            Difference(means[place] - means[better], *interval(f1[place] - f1[better]))
            for better in range(place)
        ]
        majority = answers[place].majority()
        entries.append(Entry(*name, run.folder, run.metrics, differences, majority))
    return Ranking(title, entries, [Row(*it) for it in rows.itertuples(index=False)])
