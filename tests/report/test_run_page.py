import random

import pytest

from citeprompt.experiment.stored import load_run
from citeprompt.report.plot import number_axis
from citeprompt.report.run_page import write_run_page
from citeprompt.report.terminal import print_scores

MARKUP = '"><img src=x onerror=alert(1)></script>'


@pytest.fixture
def report(read_page):
    def write(folder):
        run = load_run(folder)
        write_run_page(run.metrics, run.predictions, folder / "report.html")
        return read_page(folder / "report.html")

    return write


def words(element):
    return " ".join(element.text_content().split())


def test_scores_matrix_and_errors(make_run, report):
    page = report(make_run("run", "aabb", "abbb", "abba"))
    assert page.xpath("//dl[@class='tiles']//dd/text()")[:2] == ["61.7 ± 11.7", "62.5 ± 12.5"]
    cells = [words(cell) for cell in page.xpath("//table[@class='matrix']//td")]
    assert cells == ["2 50.0%", "2 50.0%", "1 25.0%", "3 75.0%"]
    assert [words(error) for error in page.xpath("//ol/li")] == [
        "Sentence 3. Labelled b, predicted a at 87.5% · row 3 · wrong in 1 of 2 seeds",
        "Sentence 1. Labelled a, predicted b at 62.5% · row 1 · wrong in 2 of 2 seeds",
    ]
    assert page.xpath("//pre/text()") == ["citeprompt run --out run"]


def test_details_are_shown_and_stay_text(make_run, report):
    cues = [["rare", 1], ["idle", 0], [MARKUP, 7]]
    details = {
        "loss": [[step, 1 / step] for step in range(1, 200)] + [[200, float("nan")]],
        "templates": [MARKUP],
        "label_words": {MARKUP: [[f"word{n}", 1 / n] for n in range(1, 300)], "b": []},
        "dropped_words": {"frequency": 1200, "relevance": 3},
        "warm_up": {
            "sentences": 40,
            "labels": {MARKUP: {"rows": 8, "sections": [], "cues": cues, "samples": [MARKUP]}},
        },
    }
    more = {"details": details, "notes": [MARKUP], "command": MARKUP}
    page = report(make_run("run", [MARKUP, "b"], ["b", "b"], text=MARKUP, more=more, data=MARKUP))
    assert not page.xpath("//img | //script | //*[@src or @onerror]")
    for shown in (f"{MARKUP} 7 rare 1 Never fired: idle", "word299", "1,200 (frequency), 3 (rel"):
        assert shown in words(page)
    [line] = page.xpath("//polyline/@points")
    heights = [float(point.split(",")[1]) for point in line.split()]
    assert len(heights) == 199
    assert heights == sorted(heights)  # the loss falls


def test_many_labels_get_a_list_of_confusions(make_run, report):
    gold = [f"label {number}" for number in range(100)]
    page = report(make_run("run", gold, [gold[1], *gold[1:]]))
    [row] = page.xpath("//*[@aria-label='The most frequent confusions']//tbody/tr")
    assert [words(cell) for cell in row] == ["label 0", "label 1", "1"]


def test_a_perfect_run_and_an_unscored_one(make_run, report, unscored, capsys):
    assert "No errors." in words(report(make_run("perfect", "ab", "ab")))
    folder = make_run("unscored", "ab", "ab", more=unscored)
    assert "No score" in words(report(folder))
    print_scores(load_run(folder).metrics)
    assert capsys.readouterr().out.startswith("No score")


def test_printed_scores_keep_labels_as_text(make_run, capsys):
    odd = "[bold]\x1b[2J:smile:"
    print_scores(load_run(make_run("run", [odd, "b", "b"], [odd, odd, "b"])).metrics)
    lines = [" ".join(line.split()) for line in capsys.readouterr().out.splitlines()]
    assert "[bold] [2J:smile: 66.7 50.0 100.0 1" in lines
    assert lines[-1] == "Macro-F1 66.7, accuracy 66.7"


def test_an_axis_covers_its_range_with_few_ticks():
    chance = random.Random(0)
    for _ in range(500):
        low = chance.uniform(-1, 100)
        high = low + chance.choice([0, 10 ** chance.uniform(-3, 6)])
        axis = number_axis("", low, high)
        assert 0 <= axis.place(low) <= axis.place(high) <= 100
        assert 2 <= len(set(axis.ticks.values())) == len(axis.ticks) <= 8
