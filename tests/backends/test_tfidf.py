import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import f1_score

import citeprompt
from citeprompt import Citation, InputError
from citeprompt.backends import tfidf
from citeprompt.backends.few_shot import fit_correction
from citeprompt.backends.task import Task
from citeprompt.backends.terms import blank_term_model, terms
from citeprompt.config import Config
from citeprompt.data.dataset import load_dataset
from citeprompt.model import Blend


def fitted(data, rows):
    task = Task(Config(), data.scheme, rows)
    return task, tfidf.train(task, tfidf.Regression()).scorer


def test_a_run_learns_and_its_saved_model_repeats_its_scores(tiny_data, tmp_path):
    run = citeprompt.run(tiny_data, backend="tfidf", out=tmp_path / "run")
    assert run.metrics["macro_f1"]["mean"] == 1
    model = citeprompt.load_model(tmp_path / "run")
    expected = run.predictions[[f"p_{name}" for name in model.scheme.names]]
    np.testing.assert_allclose(
        model.predict_proba(load_dataset(tiny_data).test), expected, atol=1e-6
    )
    endings = {path.suffix for path in (tmp_path / "run" / "model").iterdir()}
    assert endings == {".json", ".safetensors", ".md"}


def test_it_does_without_torch():
    code = "import sys, citeprompt.backends.tfidf; sys.exit('torch' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize("kept", [{"result"}, {"background", "result"}, {"background", "method"}])
def test_a_label_with_no_rows_is_never_predicted(tiny_data, kept):
    data = load_dataset(tiny_data)
    _, model = fitted(data, [row for row in data.train if row.label in kept])
    for row, best in zip(data.test, model.logits(data.test).argmax(1), strict=True):
        assert data.scheme.names[best] in ({row.label} if row.label in kept else kept)


def test_two_citations_in_one_sentence_differ_but_citation_styles_do_not():
    named = Citation("Unlike Smith (2000), we use the parser [3].", 7, 19)
    numbered = Citation("Unlike [12], we use the parser (Jones, 1999).", 7, 11)
    assert terms(named) == terms(numbered)
    assert "before:parser" in terms(replace(named, start=39, end=42))
    assert "before:parser" not in terms(named)


def test_it_refuses_zero_shots(tiny_data, tmp_path):
    with pytest.raises(InputError, match="needs labels"):
        citeprompt.run(tiny_data, backend="tfidf", shots=0, out=tmp_path / "run")


def test_it_is_a_strong_floor_on_scicite(shared):
    data = load_dataset(shared / "scicite")
    task, model = fitted(data, data.train)
    assert (
        f1_score(task.targets(data.dev), model.logits(data.dev).argmax(1), average="macro") > 0.81
    )


def test_features_equal_scikit_learns(tiny_data):
    data = load_dataset(tiny_data)
    rows = [*data.test, Citation("Rain, rain and rain [1]."), Citation("?")]
    ours = blank_term_model(data.train, 3).features(rows)
    theirs = TfidfVectorizer(analyzer=terms, sublinear_tf=True).fit(data.train).transform(rows)
    np.testing.assert_allclose((ours @ ours.T).toarray(), (theirs @ theirs.T).toarray(), atol=1e-6)


def test_examples_correct_a_model_only_where_it_errs(tiny_data):
    data = load_dataset(tiny_data)
    task, warm = fitted(data, data.train)
    thanks = [Citation(f"Many thanks go to {name} [1].", label="result") for name in "abcdef"]
    task = replace(task, train=[*data.train[:9], *thanks], unlabelled=data.train)
    blend = Blend(warm, fit_correction(warm, np.ones(3) / 3, task, anchoring=0.1))
    new = [Citation("Many thanks go to z [1].")]
    assert (warm.logits(new).argmax(), blend.logits(new).argmax()) == (0, 2)
    assert blend.logits(data.test).argmax(1).tolist() == task.targets(data.test).tolist()
