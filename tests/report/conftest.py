import json

import numpy as np
import pandas as pd
import pytest
from lxml import html

from citeprompt.report.scores import confusion, macro_f1


def _spread(values):
    return {"mean": float(np.mean(values)), "std": float(np.std(values))}


@pytest.fixture
def read_page():
    return lambda path: html.fromstring(path.read_bytes())


@pytest.fixture
def make_run(tmp_path):
    """Write a run folder from the gold labels and each seed's answers; "aab" is three rows."""

    def make(name, gold, *answers, text="Sentence {row}.", test="one", more=None, **config):
        names = sorted(set(gold).union(*answers))
        numbers = [[names.index(label) for label in labels] for labels in (gold, *answers)]
        counts = confusion(numbers[0], numbers[1:], len(names))
        hits = np.diagonal(counts, axis1=1, axis2=2)
        actual, predicted = counts.sum(axis=2), counts.sum(axis=1)
        f1, accuracy = macro_f1(counts), hits.sum(axis=1) / len(gold)
        parts = {"precision": predicted, "recall": actual, "f1": (actual + predicted) / 2}
        metrics = {
            "format_version": 1,
            "macro_f1": _spread(f1),
            "accuracy": _spread(accuracy),
            "calibration_error": _spread([0.04]),
            "labels": {
                label: {key: _spread((hits / it.clip(0.5))[:, at]) for key, it in parts.items()}
                | {"support": int(actual[0, at])}
                for at, label in enumerate(names)
            },
            "seeds": [
                {
                    "seed": seed,
                    "macro_f1": f1[seed],
                    "accuracy": accuracy[seed],
                    "calibration_error": 0.04,
                    "seconds": 60,
                }
                for seed in range(len(answers))
            ],
            "config": {"backend": "prompt", "shots": None, "seeds": len(answers), **config},
            "settings": {"epochs": 5},
            "command": f"citeprompt run --out {name}",
            "seconds": 60 * len(answers),
            "data": {
                "name": f"data {test}",
                "scored_on": "the test split",
                "test_fingerprint": test,
                "checksums": {"test.csv": "0" * 64},
                "rows": {"train": 9, "dev": 0, "test": len(gold)},
            },
            "versions": {"citeprompt": "0.1.0"},
            "notes": [],
            "details": {},
        } | (more or {})
        rows = [
            (seed, row, gold[row], intent, text.format(row=row), 0.5 + row / len(gold) / 2)
            for seed, intents in enumerate(answers)
            for row, intent in enumerate(intents)
        ]
        folder = tmp_path / name
        folder.mkdir(parents=True)
        (folder / "metrics.json").write_text(json.dumps(metrics), encoding="utf-8")
        table = pd.DataFrame(rows, columns=["seed", "row", "label", "intent", "text", "confidence"])
        table.to_csv(folder / "predictions.csv", index=False)
        return folder

    return make


@pytest.fixture
def unscored():
    """What `make_run` takes as `more` for a run that had nothing to score on."""
    return dict.fromkeys(["macro_f1", "accuracy", "calibration_error"]) | {
        "labels": {},
        "seeds": [],
    }
