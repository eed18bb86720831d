import logging

import numpy as np
import pandas as pd
import pytest
from lxml import html
from markdown_it import MarkdownIt
from sklearn.metrics import f1_score

import citeprompt
from citeprompt.errors import InputError
from citeprompt.experiment.stored import Run, load_run

GOLD = "aaaabbbb"
ODD = r"[1] 5% a_b & *c* <img src=x> | $x^2$ \input{x} --y"


def noisy(gold, right, seed):
    random = np.random.default_rng(seed)
    return [it if random.random() < right else str(random.choice(list("abc"))) for it in gold]


def test_runs_are_ranked_and_named_by_what_differs(make_run, cli):
    worse = make_run("one", GOLD, "aabbbbbb", "aaabbbbb", backend="tfidf", encoder=None, shots=5)
    best = make_run("two", GOLD, GOLD, encoder="org/bert")
    table = citeprompt.compare([worse, load_run(best), worse])
    assert table["run"].tolist() == ["prompt, all labels", "tfidf, 5 shots"]
    assert table["difference"][1] == pytest.approx((11 / 15 + 55 / 63) / 2 - 1)
    assert table["f1_a"].tolist() == pytest.approx([1, (2 / 3 + 6 / 7) / 2])
    code, out, _ = cli("compare", worse, best)
    assert code == 0
    assert "tfidf, 5 shots 80.3 ± 7.0 81.2 ± 6.2 −19.7" in " ".join(out.split())


@pytest.mark.parametrize(
    ("configs", "names"),
    [
        ([{}], ["run0"]),
        ([{}, {}], ["run0", "run1"]),
        ([{"data": "scicite"}, {"data": "data/scicite/"}], ["run0", "run1"]),
        ([{"template": "x/a.txt"}, {"template": None}], ["template=a.txt", "template=unset"]),
        ([{"batch": 8}, {"batch": 16}], ["batch=8", "batch=16"]),
        ([{"shots": 0, "batch": 8}, {"shots": 1, "batch": 16}], ["0 shots", "1 shot"]),
    ],
)
def test_names(make_run, configs, names):
    runs = [make_run(f"run{n}", GOLD, GOLD, **config) for n, config in enumerate(configs)]
    assert citeprompt.compare(runs)["run"].tolist() == names


def test_the_interval_matches_a_plain_bootstrap(make_run):
    gold = np.random.default_rng(0).choice(list("abc"), 200)
    first, second = np.array(noisy(gold, 0.8, 1)), np.array(noisy(gold, 0.6, 2))
    runs = [
        make_run(name, gold.tolist(), it.tolist()) for name, it in [("a", first), ("b", second)]
    ]
    table = citeprompt.compare(runs)
    differences = [
        f1_score(gold[rows], second[rows], average="macro")
        - f1_score(gold[rows], first[rows], average="macro")
        for rows in np.random.default_rng(3).integers(200, size=(300, 200))
    ]
    found = table.loc[1, ["difference_low", "difference_high"]].tolist()
    assert found == pytest.approx(np.percentile(differences, [2.5, 97.5]), abs=0.015)
    assert table.equals(citeprompt.compare(runs))


def test_pairing_goes_by_row_and_seed(make_run):
    gold = list("abc" * 30)
    run = load_run(make_run("a", gold, noisy(gold, 0.9, 1), noisy(gold, 0.3, 2)))
    shuffled = Run(run.folder / "copy", run.metrics, run.predictions.sample(frac=1, random_state=0))
    table = citeprompt.compare([run, shuffled])
    assert table.loc[1, ["difference", "difference_low", "difference_high"]].tolist() == [0, 0, 0]


def test_one_lucky_seed_is_not_a_clear_win(make_run):
    gold = list("abc" * 300)
    steady = make_run("steady", gold, *(noisy(gold, 0.6, seed) for seed in range(3)))
    lucky = make_run("lucky", gold, gold, noisy(gold, 0.55, 4), noisy(gold, 0.55, 5))
    row = citeprompt.compare([steady, lucky]).iloc[1]
    assert row["difference"] < -0.05
    assert row["difference_high"] > 0


def test_seeds_may_be_scored_on_different_rows(make_run):
    run = load_run(make_run("a", "ab" * 20, "ab" * 20, "ab" * 20))
    moved = run.predictions.assign(row=run.predictions["row"] + run.predictions["seed"])
    table = citeprompt.compare([run, Run(run.folder / "moved", run.metrics, moved)])
    assert table.loc[1, ["difference_low", "difference_high"]].tolist() == [0, 0]


def test_different_test_rows_are_never_ranked_together(make_run, cli):
    runs = [make_run("a", GOLD, "abbbbbbb"), make_run("b", "xy", "xy", test="two")]
    table = citeprompt.compare(runs)
    assert table["rank"].tolist() == [1, 1]
    assert table["difference"].isna().all()
    _, out, err = cli("compare", *runs)
    assert "different rows" in err
    assert out.count("Macro-F1") == 2


def test_a_sweep_leaves_out_what_has_no_score(make_run, unscored, tmp_path, caplog):
    make_run("sweep [1]/done", GOLD, GOLD)
    empty = make_run("sweep [1]/empty", GOLD, GOLD, more=unscored)
    (tmp_path / "sweep [1]/killed").mkdir()
    with caplog.at_level(logging.WARNING):
        assert citeprompt.compare(tmp_path / "sweep [1]")["run"].tolist() == ["done"]
    assert "killed, which is not a finished run" in caplog.text
    assert "empty, which had no labelled rows" in caplog.text
    for folder, message in [
        (empty, "no labelled rows"),
        (empty.with_name("killed"), "not a finished run"),
        (empty.with_name("absent"), "no such folder"),
    ]:
        with pytest.raises(InputError, match=message):
            citeprompt.compare([empty.with_name("done"), folder])


def test_the_page_plots_shots_and_lists_disagreements(make_run, tmp_path, read_page):
    make_run("sweep/a", "aabbc", "cabca", "aabca", "aabca", text="<img src=x> {row}")
    make_run("sweep/b", "aabbc", "baabb", shots=0)
    make_run("sweep/c", "aabbc", "ccccc", shots=0, backend="tfidf")
    citeprompt.compare(tmp_path / "sweep", tmp_path / "page.html")
    page = read_page(tmp_path / "page.html")
    assert not page.xpath("//img")
    assert [len(it.split()) for it in page.xpath("//figure//polyline/@points")] == [2, 1]
    assert page.xpath("//section[1]//summary/text()") == [
        "Only the best is right: 2",
        "Only this run is right: 1",
        "Both are wrong: 1",
    ]
    sentences = page.xpath("//section[1]//p[@class='text']/text()")
    assert sentences == [f"<img src=x> {row}" for row in (0, 2, 3, 4)]


def test_names_stay_text_in_markdown_latex_and_csv(make_run, tmp_path):
    runs = [make_run("a", GOLD, GOLD, backend=ODD), make_run("b", GOLD, "a" * 8, backend="=1+1")]
    for ending in ("md", "TEX", "csv"):
        table = citeprompt.compare(runs, tmp_path / f"out.{ending}")
    markdown = MarkdownIt("gfm-like", {"linkify": False})
    page = html.fromstring(markdown.render((tmp_path / "out.md").read_text("utf-8")))
    assert [it.text_content() for it in page.xpath("(//tbody/tr)[1]/td")][:2] == [ODD, "100.0"]
    assert (
        r"{[}1] 5\% a\_b \& {*}c{*} \ensuremath{<}img src=x\ensuremath{>} {\textbar} "
        r"\$x{\textasciicircum}2\$ {\textbackslash}input\{x\} -{}-y & \textbf{100.0} & "
    ) in (tmp_path / "out.TEX").read_text("utf-8")
    written = pd.read_csv(tmp_path / "out.csv")
    assert written["macro_f1"].tolist() == pytest.approx(table["macro_f1"].tolist())
    assert not written["run"][1].startswith("=")


@pytest.mark.parametrize(
    ("out", "message"), [("a/predictions.csv", "destroy"), ("a", "destroy"), ("out.pdf", ".tex")]
)
def test_a_bad_out_is_refused(make_run, cli, tmp_path, out, message):
    code, _, err = cli("compare", make_run("a", GOLD, GOLD), "--out", tmp_path / out)
    assert code == 2
    assert message in err


def test_a_narrow_terminal_cuts_no_figure(make_run, cli, monkeypatch):
    monkeypatch.setenv("TTY_COMPATIBLE", "1")
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("COLUMNS", "30")
    _, out, _ = cli("compare", make_run("a", GOLD, GOLD), make_run("b", GOLD, "aabbbbbb", GOLD))
    assert "86.7 ± 13.3" in out
    assert "…" not in out


@pytest.mark.parametrize(
    ("ending", "read"), [("xlsx", pd.read_excel), ("parquet", pd.read_parquet)]
)
def test_a_table_format_holds_the_twins_rows(make_run, tmp_path, ending, read):
    runs = [make_run("a", GOLD, GOLD), make_run("b", GOLD, "aabbbbbc", shots=5)]
    table = citeprompt.compare(runs, tmp_path / f"out.{ending}")
    pd.testing.assert_frame_equal(read(tmp_path / f"out.{ending}"), table, check_dtype=False)
