"""What format version 1 stored must open, whole, in every later release. Never rewrite these."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import citeprompt
from citeprompt import InputError
from citeprompt.experiment.stored import load_run
from citeprompt.scheme import Label, load_scheme
from citeprompt.verbalizer.label_words import load_label_words

STORED = Path(__file__).parent / "fixtures" / "format-1"


@pytest.mark.parametrize("model", ["run/model", "exported"])
def test_models_give_the_runs_predictions(model):
    stored = load_run(STORED / "run").predictions
    rows = citeprompt.classify(STORED / "data" / "test.csv", STORED / model)
    assert rows.intent.tolist() == stored.intent.tolist()
    np.testing.assert_allclose(rows.confidence, stored.confidence, atol=0.03)


@pytest.mark.parametrize("model", ["with-terms", "scaffold"])
def test_the_other_kinds_of_model_give_their_stored_answers(model):
    stored = pd.read_csv(STORED / f"{model}.csv")
    rows = citeprompt.classify(STORED / "data" / "test.csv", STORED / model)
    assert rows.intent.tolist() == stored.intent.tolist()
    np.testing.assert_allclose(rows.confidence, stored.confidence, atol=0.02)


def test_the_run_compares():
    assert load_run(STORED / "run").macro_f1 == 1
    assert len(citeprompt.compare(STORED / "run")) == 1


def test_the_scheme_and_verbalizer_open():
    scheme = load_scheme(STORED / "scheme.toml")
    assert scheme.labels[1] == Label(
        "method", ("method",), ("methodology",), ("we use*|adopt",), ("1",), "usesMethodIn"
    )
    assert load_label_words(STORED / "verbalizer.json", scheme)["method"] == ["method", "technique"]


def test_a_later_format_is_refused_by_name(tmp_path):
    manifest = shutil.copytree(STORED / "exported", tmp_path / "m") / "citeprompt.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"format_version": 2}))
    with pytest.raises(InputError, match="model is in format version 2"):
        citeprompt.load_model(tmp_path / "m")


@pytest.mark.parametrize("name", ["model.onnx", "tokenizer.json", "prompt.json", "citeprompt.json"])
def test_a_damaged_model_is_refused(tmp_path, name):
    path = shutil.copytree(STORED / "exported", tmp_path / "m") / name
    path.write_bytes(path.read_bytes()[:-20])
    with pytest.raises(InputError, match=name):
        citeprompt.load_model(tmp_path / "m")
