import pytest

from citeprompt.errors import InputError
from citeprompt.experiment.stored import load_run


def test_labels_and_text_come_back_as_written(make_run):
    run = load_run(make_run("a run é", ["NA", "01", "01"], ["NA", "NA", "01"], text='"{row}",\nx'))
    assert run.predictions["label"].tolist() == ["NA", "01", "01"]
    assert run.predictions["text"][2] == '"2",\nx'
    assert (run.macro_f1, run.accuracy) == pytest.approx((2 / 3, 2 / 3))


def test_an_unscored_run_has_no_means(make_run, unscored):
    run = load_run(make_run("run", "ab", "ab", more=unscored))
    assert (run.macro_f1, run.accuracy, len(run.predictions)) == (None, None, 0)


@pytest.mark.parametrize(
    ("name", "damage", "message"),
    [
        ("metrics.json", None, "not a finished run"),
        ("metrics.json", lambda text: text[:50], "not valid JSON"),
        ("metrics.json", lambda text: "[]", "no JSON object"),
        ("metrics.json", lambda text: '{"format_version": 99}', "Upgrade CitePrompt"),
        ("metrics.json", lambda text: text.replace('"std"', '"x"'), "macro_f1.std is missing"),
        ("metrics.json", lambda text: text.replace(": 1.0", ": NaN"), "of the wrong kind"),
        ("predictions.csv", None, "predictions.csv: can't be read"),
        ("predictions.csv", lambda text: "", "predictions.csv: can't be read"),
        ("predictions.csv", lambda text: text.replace("intent", "x"), "no column 'intent'"),
        ("predictions.csv", lambda text: text.rsplit("\n", 2)[0], "each seed has 2 rows"),
        ("predictions.csv", lambda text: text.replace(",b,", ",z,"), "the labels a, b"),
    ],
)
def test_damage_is_named(make_run, name, damage, message):
    path = make_run("run", "ab", "ab", "ab") / name
    if damage:
        path.write_text(damage(path.read_text()))
    else:
        path.unlink()
    with pytest.raises(InputError, match=message):
        load_run(path.parent)
