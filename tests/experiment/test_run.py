import json
import random
import shlex
import shutil

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import f1_score
from sklearn.model_selection import cross_val_score

import citeprompt
from citeprompt import CitePromptClassifier, InputError
from citeprompt.backends import fine_tune, loop
from citeprompt.data.dataset import load_dataset
from citeprompt.data.sampling import draw_shots
from citeprompt.experiment.metrics import calibration_error, fitted_temperature
from citeprompt.experiment.run import run as run_twin

CHANCES = ["p_background", "p_method", "p_result"]


@pytest.fixture
def run(tiny_bert, tiny_data, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("CITEPROMPT_ENCODER", str(tiny_bert))
    return lambda data=tiny_data, **options: run_twin(data, **{"seeds": 1} | options)


@pytest.mark.parametrize(
    "options", [{"recipe": "paper"}, {"few": 0, "best_epoch": True}, {"backend": "linear"}]
)
def test_a_run_learns_and_its_model_repeats_it(run, tiny_data, options):
    done = run(learning_rate=3e-3, epochs=12, min_steps=0, batch_size=18, **options)
    assert {path.name for path in done.folder.iterdir()} == {
        "metrics.json",
        "predictions.csv",
        "report.html",
        "model",
    }
    rows = done.predictions
    assert done.macro_f1 == pytest.approx(f1_score(rows.label, rows.intent, average="macro"))
    assert done.macro_f1 > 0.8
    again = citeprompt.classify(tiny_data / "test.csv", model=done.folder / "model")
    assert again.intent.tolist() == rows.intent.tolist()
    np.testing.assert_allclose(again[CHANCES], rows[CHANCES], atol=1e-3)


def test_the_command_and_the_one_in_its_report(run, cli, tiny_data, tmp_path):
    code, out, _ = cli(
        "run",
        "--data",
        tiny_data,
        "--recipe",
        "paper",
        "--shots",
        2,
        "--epochs",
        1,
        "--set",
        "relevance=off",
        "--out",
        "a",
    )
    metrics = json.loads((tmp_path / "a" / "metrics.json").read_text())
    assert (code, "Macro-F1" in out) == (0, True)
    assert [seed["seed"] for seed in metrics["seeds"]] == [0, 1, 2, 3, 4]
    assert list(metrics["details"]["dropped_words"]) == ["shared", "frequency"]
    assert metrics["data"]["rows"] == {"train": 6, "dev": 0, "test": 27}
    assert cli(*shlex.split(metrics["command"])[1:], "--out", "b")[0] == 0
    assert (tmp_path / "a/predictions.csv").read_text() == (
        tmp_path / "b/predictions.csv"
    ).read_text()


@pytest.mark.parametrize("recipe", ["default", "paper"])
def test_a_k_shot_run_reads_no_other_label(run, tiny_data, tmp_path, monkeypatch, recipe):
    first = run(shots=2, recipe=recipe).predictions
    drawn = draw_shots(load_dataset(tiny_data).train, 2, seed=0)
    (other := tmp_path / "other").mkdir()
    for split in ("train", "dev", "test"):
        table = pd.read_csv(tiny_data / f"{split}.csv")
        if split == "train":
            table.loc[~table.index.isin(drawn), "label"] = None
        else:
            table["label"] = random.Random(0).sample(list(table.label), len(table))
        table.to_csv(other / f"{split}.csv", index=False)
    monkeypatch.setenv("CITEPROMPT_CACHE", str(tmp_path / "cache"))
    assert run(other, shots=2, recipe=recipe).predictions[CHANCES].equals(first[CHANCES])


def test_a_killed_run_goes_on_to_the_same_result(run, monkeypatch):
    options = {"recipe": "paper", "seeds": 2, "epochs": 2, "learning_rate": 1e-3}
    whole = run(out="whole", **options).predictions
    monkeypatch.setattr(loop, "CHECKPOINT_SECONDS", 0)
    steps, sort = [], fine_tune.batches_by_length

    def counted(*arguments):
        steps.append(len(steps))
        if len(steps) == 8:  # the last step of the second seed
            raise KeyboardInterrupt
        return sort(*arguments)

    monkeypatch.setattr(fine_tune, "batches_by_length", counted)
    with pytest.raises(KeyboardInterrupt):
        run(out="cut", **options)
    with pytest.raises(InputError, match="not a finished run"):
        citeprompt.compare("cut")
    assert run(out="cut", **options).predictions.equals(whole)
    assert len(steps) == 9


def test_an_edit_is_noticed_and_a_finished_run_is_kept(run, tmp_path):
    template, words = tmp_path / "mine.txt", tmp_path / "words.txt"
    template.write_text("[X] It is [MASK].")
    words.write_text("background\nmethod,technique\nresult")
    options = {"shots": 0, "template": template, "verbalizer": words, "out": "a"}
    results = [run(**options)]
    assert run(**options).metrics == results[0].metrics
    for path, text in ((template, "[MASK]: [X]"), (words, "background\nmethod\noutcome")):
        path.write_text(text)
        with pytest.raises(InputError, match="--overwrite"):
            run(**options)
        results.append(run(overwrite=True, **options))
        assert not results[-1].predictions[CHANCES].equals(results[-2].predictions[CHANCES])


def test_a_sweep_skips_what_is_done_and_compares(run, cli, tiny_data, tmp_path):
    first = run(shots=[1], backend="linear", out="sweep/x")
    runs = run(shots=[1, 2], template=["prefix", "ensemble"], backend=["prompt", "linear"], out="s")
    assert len(first) == 1
    assert len(runs) == 6  # `linear` has no template
    times = [(it.folder / "metrics.json").stat().st_mtime_ns for it in runs]
    words = "--shots 1 2 --template prefix ensemble --backend prompt linear --seeds 1 --out s"
    code, out, _ = cli("run", "--data", tiny_data, *words.split())
    assert (code, "ensemble" in out, "linear" in out) == (0, True, True)
    assert times == [(it.folder / "metrics.json").stat().st_mtime_ns for it in runs]


def own_table(tiny_data, path, labelled):
    table = pd.read_csv(tiny_data / "train.csv")
    table["label"] = table.label.map({"background": "=Neutral", "method": "Tool", "result": "NA"})
    table.loc[labelled:, "label"] = None
    table["text"] = "=" + table.text
    table.drop(columns=["start", "end"]).to_csv(path, index=False)
    return path


def test_one_table_is_cross_validated_then_fitted_whole(run, tiny_data, tmp_path):
    done = run(own_table(tiny_data, tmp_path / "mine.csv", 36), backend="linear", min_steps=0)
    assert done.predictions.row.tolist() == list(range(36))
    assert done.metrics["data"]["scored_on"] == "5-fold cross-validation, split by sentence"
    assert citeprompt.load_model(done.folder).about["labelled"] == 36
    assert set(done.predictions.label) == {"=Neutral", "Tool", "NA"}
    assert ",'=Neutral," in (done.folder / "predictions.csv").read_text()


def test_a_small_table_warms_up_for_several_epochs(run):
    assert run(shots=0).metrics["details"]["loss"][-1][0] == 70  # ten, in batches of eight


def test_with_no_rows_to_score_on_the_model_is_saved(run, tiny_data, tmp_path):
    done = run(own_table(tiny_data, tmp_path / "mine.csv", 9), shots=3, seeds=None)
    assert done.macro_f1 is None
    assert "without a score" in done.metrics["notes"][0]
    assert done.metrics["details"]["warm_up"]["sentences"] == 54
    assert citeprompt.load_model(done.folder).scheme.names == ["=Neutral", "NA", "Tool"]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("--shots 19", "train.csv: the label 'background' has 18 rows"),
        ("--shots many", "shots can't be 'many'"),
        ("--template prefix absent", "absent: no such file"),
        ("--verbalizer acl-arc", "acl-arc.json"),
        ("--scheme acl-arc", "train.csv, line 5"),
        ("--backend promt", "Did you mean 'prompt'"),
        ("--set epoch=2", "Did you mean 'epochs'"),
        ("--epochs 0", "epochs can't be '0'"),
        ("--corpus absent", "absent: there is no such file"),
        ("--encoder ./absent/bert/folder", "can't be loaded"),
        ("--backend linear --shots 0", "needs labels"),
    ],
)
def test_bad_input_stops_before_training(run, cli, tiny_data, tmp_path, words, cause):
    code, out, err = cli("run", "--data", tiny_data, "--out", "a", *words.split())
    assert (code, out) == (2, "")
    assert cause in err.splitlines()[-1]
    assert not list(tmp_path.glob("a/*"))


def test_out_destroys_nothing(run, tiny_bert, tmp_path):
    shutil.copytree(tiny_bert, tmp_path / "a" / "model")
    with pytest.raises(InputError, match="would replace this"):
        run(out="a")
    with pytest.raises(InputError, match="would destroy the input"):
        run(out="a", encoder="a/model", overwrite=True)


def test_the_estimator_cross_validates_and_keeps_the_labels_spelling(
    tiny_bert, tiny_data, tmp_path
):
    table = pd.read_csv(tiny_data / "train.csv")
    labels = table.pop("label").map({"background": 10, "method": 2, "result": 3})
    settings = {"learning_rate": 3e-3, "epochs": 12, "batch_size": 18}
    estimator = CitePromptClassifier(encoder=tiny_bert, recipe="paper", settings=settings)
    assert cross_val_score(estimator, table, labels, cv=2).min() > 0.8
    estimator.fit(table, labels).save(tmp_path / "m")
    assert estimator.classes_.tolist() == [2, 3, 10]
    assert estimator.predict_proba(table[:1]).argmax() == 2
    assert citeprompt.classify(table, tmp_path / "m").intent.tolist() == list(
        map(str, estimator.predict(table))
    )


def test_a_temperature_undoes_overconfidence():
    chance = np.random.default_rng(0)
    logits = chance.normal(0, 2, (4000, 3)).astype(np.float32)
    gold = (logits + chance.gumbel(size=logits.shape)).argmax(1)
    assert fitted_temperature(3 * logits, gold) == pytest.approx(3, rel=0.08)
    assert calibration_error([0.95, 0.95, 0.55, 0.55], [1, 0, 1, 0]) == pytest.approx(0.25)
