import random
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import citeprompt
from citeprompt import Citation, InputError
from citeprompt.data.dataset import load_dataset

TEACHER = Path(__file__).parents[1] / "fixtures" / "format-1" / "run"


def test_a_student_learns_its_teachers_answers(tiny_bert, tiny_data, tmp_path, cli):
    words = [
        "distill",
        TEACHER,
        "--data",
        tiny_data,
        "--student",
        tiny_bert,
        "--out",
        tmp_path / "m",
    ]
    words += ["--max-loss", 15, "--set", "layers=1", "learning_rate=5e-3", "epochs=30"]
    code, out, _ = cli(*words)
    assert (code, "student, int8 (saved)" in out) == (0, True)
    taught, given = (
        citeprompt.classify(tiny_data / "test.csv", it) for it in (tmp_path / "m", TEACHER)
    )
    assert (taught.intent == given.intent).mean() > 0.85
    assert [path.name for path in tmp_path.iterdir()] == ["m"]
    assert "--overwrite" in cli(*words)[2]


def test_a_form_that_loses_too_much_is_not_saved(tiny_bert, tiny_data, tmp_path):
    options = {"data": tiny_data, "student": tiny_bert, "learning_rate": 1e-9, "min_steps": 0}
    forms = citeprompt.distill(TEACHER, out=tmp_path / "m", **options)
    assert forms.form[forms.saved].tolist() == ["full size, int8"]
    assert (forms.loss[forms.form.str.startswith("student")] > 1).all()
    with pytest.raises(InputError, match="nothing is saved"):
        citeprompt.distill(TEACHER, out=tmp_path / "n", max_loss=-1, **options)
    assert not (tmp_path / "n").exists()


def test_every_form_keeps_the_teachers_model_of_terms(tiny_bert, tiny_data, tmp_path):
    # The random encoder stays untaught, so only the terms know the answers.
    options = {"encoder": tiny_bert, "warm_up": 0, "min_steps": 0, "learning_rate": 1e-9}
    run = citeprompt.run(tiny_data, out=tmp_path / "run", **options)
    assert run.macro_f1 == 1
    for name, student in (("whole", None), ("student", tiny_bert)):
        forms = citeprompt.distill(run.folder, out=tmp_path / name, student=student, min_steps=0)
        assert len(forms) == 2
        rows = citeprompt.classify(tiny_data / "test.csv", tmp_path / name)
        assert rows.intent.tolist() == rows.label.tolist()


def test_out_destroys_nothing(tmp_path):
    shutil.copytree(TEACHER, tmp_path / "run")
    (tmp_path / "notes").mkdir()
    (tmp_path / "notes" / "mine.txt").touch()
    for out in ("run", "run/model", "notes"):
        with pytest.raises(InputError, match=r"destroy|holds other files"):
            citeprompt.distill(tmp_path / "run", out=tmp_path / out, student=None, overwrite=True)


def test_a_rows_scores_depend_on_no_other_row_or_thread(tiny_exported, tiny_data):
    model, rows = citeprompt.load_model(tiny_exported), load_dataset(tiny_data).train
    rows = [*random.Random(0).choices(rows, k=100), Citation("rain " * 900), Citation(" ")]
    together = model.predict_proba(rows)
    with ThreadPoolExecutor(4) as pool:
        alone = np.concatenate(list(pool.map(lambda row: model.predict_proba([row]), rows)))
    np.testing.assert_array_equal(together, alone)
    assert np.isnan(together).any(1).tolist() == [False] * 101 + [True]
