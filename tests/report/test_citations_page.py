import json
import os
import random
import shutil
import subprocess
import sys

import pytest
from lxml import html

from citeprompt.report import most_cited, overview
from citeprompt.report.citations_page import write_citations_page
from citeprompt.report.terminal import print_summary
from citeprompt.scheme import scheme_from_names

SCHEME = scheme_from_names(["background", "method", "result"])
MARKUP = '"><img src=x onerror=alert(1)></script>'


def row(text, marker, key, intent, heading="Methods", **more):
    start = text.index(marker)
    return {
        "paper": "paper.pdf",
        "heading": heading,
        "text": text,
        "start": start,
        "end": start + len(marker),
        "reference_id": key,
        "reference_title": f"Work {key}",
        "reference_year": 2019,
        "intent": intent,
        "confidence": 0.9,
    } | more


PAPER = [
    row("Parsing is old [1].", "[1]", "b1", "background", "1 Introduction"),
    row("We use 𝛼 [1,2] unlike [3].", "[1,2]", "b1", "method"),
    row("We use 𝛼 [1,2] unlike [3].", "[1,2]", "b2", "method"),
    row("We use 𝛼 [1,2] unlike [3].", "[3]", "b3", "result"),
    row("Scores agree with [3].", "[3]", "b3", "result", "Results"),
]


def corpus(papers):
    """Each paper uses work 0 twice, and mentions a work of its own."""
    for number in range(1, papers + 1):
        about = {"paper": f"paper {number}", "paper_year": 2000 + number % 2}
        yield from [row("As in [1].", "[1]", 0, "method", **about)] * 2
        yield row("See [2].", "[2]", number, "background", "Introduction", **about)


def words(elements):
    return [" ".join(element.text_content().split()) for element in elements]


@pytest.fixture
def page_of(tmp_path, read_page):
    def write(rows, scheme=SCHEME):
        write_citations_page(iter(rows), scheme, tmp_path / "page.html")
        return read_page(tmp_path / "page.html")

    return write


def test_one_paper(page_of):
    page = page_of(PAPER)
    assert words(page.xpath("//*[@class='passage']/h3")) == ["1 Introduction", "Methods", "Results"]
    marks = [(mark.text, mark.get("class")) for mark in page.xpath("//mark")]
    assert marks == [("[1]", "c0"), ("[1,2]", "c1"), ("[3]", "c2"), ("[3]", "c2")]
    assert words(page.xpath("//ol/li")) == [
        "Work b1 (2019) background 1 · method 1 · 2 citations",
        "Work b3 (2019) result 2 · 2 citations",
        "Work b2 (2019) method 1 · 1 citation",
    ]


def test_any_markers_leave_the_sentence_whole(page_of):
    chance = random.Random(0)
    places = [None, "3", 4.0, float("nan"), "x", *range(-2, 30)]
    texts = [f"{number} <b>&amp; a sentence" for number in range(50)]
    rows = [
        row(text, "a", "b1", "method", start=chance.choice(places), end=chance.choice(places))
        for text in texts
        for _ in range(6)
    ]
    assert words(page_of(rows).xpath("//p[@class='text']")) == texts


@pytest.mark.parametrize("papers", [[MARKUP], [MARKUP, "another"]])
def test_users_text_stays_text(page_of, papers):
    more = {"reference_doi": f"10.1000/a{MARKUP[1:]}", "reference_title": MARKUP + "\ud800"}
    rows = [row(MARKUP, "img", MARKUP, MARKUP, MARKUP, paper=it, **more) for it in papers]
    page = page_of(rows, scheme_from_names([MARKUP, "other"]))
    assert not page.xpath("//img | //*[@src or @onerror]")
    assert page.xpath("//a[text()='DOI']/@href") == ["https://doi.org/10.1000/a%3E%3Cimg"]


def test_many_papers_are_counted_across_batches(page_of, monkeypatch):
    monkeypatch.setattr(overview, "MAX_MENTIONS", 10)
    monkeypatch.setattr(overview, "_REMEMBERED_PAPERS", 7)
    monkeypatch.setattr(most_cited, "BATCH_ROWS", 10)
    monkeypatch.setattr(most_cited, "_REMEMBERED_WORKS", 30)
    page = page_of(corpus(101))
    assert words(page.xpath("//h1")) == ["101 papers"]
    years = page.xpath("//*[@aria-label='Citations by year']//tbody//text()[normalize-space()]")
    assert years == ["2000", "50", "100", "0", "2001", "51", "102", "0"]
    background, method = page.xpath("//ol")
    assert (len(background), words(method)) == (10, ["Work 0 (2019) 101 papers, 202 citations"])
    assert "approximate" in page.text_content()
    assert not page.xpath("//p[@class='text']")


def test_a_plain_table_with_many_labels(page_of):
    scheme = scheme_from_names(f"label {number:02}" for number in range(100))
    intents = [*scheme.names, "label 99"]
    rows = [{"text": f"Row {n}", "intent": it, "confidence": 0.5} for n, it in enumerate(intents)]
    page = page_of([*rows, {"text": None, "intent": None, "confidence": None}], scheme)
    legend = words(page.xpath("//ul[@class='legend']/li"))
    assert (legend[0], legend[-1], len(legend)) == ("label 99", "93 others", 8)
    assert len(page.xpath("//p[@class='text']")) == 101
    assert "1 row had no text." in page.text_content()


def test_rows_with_no_intents_and_no_rows(page_of):
    bare = [{key: it[key] for key in it.keys() - {"intent", "confidence"}} for it in PAPER]
    page = page_of(bare, None)
    assert words(page.xpath("//ol/li"))[0] == "Work b1 (2019) 2 citations"
    assert not page.xpath("//select[@name='intent'] | //*[contains(@class, 'chip')]")
    assert "No citations found." in page_of([]).text_content()


@pytest.mark.parametrize(
    ("rows", "scheme", "line"),
    [
        ([], SCHEME, "No citations found."),
        (PAPER[:1], SCHEME, "background (90.0%): Work b1 (2019)"),
        (PAPER, SCHEME, "5 citations of 3 references in paper.pdf"),
        (PAPER * 5, SCHEME, "Work b1 (2019) 5 background, 5 method"),
        (PAPER * 5, None, "Work b1 (2019) 10"),
        (list(corpus(9)), SCHEME, "methodology 0 18 0"),
        (list(corpus(9)), None, "Work 0 (2019) 9 18"),
        ([{"text": "x", "intent": "method", "confidence": 1}] * 25, SCHEME, "method 25 100.0%"),
    ],
)
def test_the_printed_summary(capsys, rows, scheme, line):
    print_summary(iter(rows), scheme)
    assert line in [" ".join(it.split()) for it in capsys.readouterr().out.splitlines()]


def test_a_summary_imports_nothing_heavy():
    code = "import sys, citeprompt.report.terminal; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"jinja2", "numpy", "pandas", "rich"} & set(loaded)


USER = """<script>(async () => {
  const seen = [];
  const look = async () => {
    await new Promise((done) => setTimeout(done, 10));
    const shown = [...document.querySelectorAll(".text")].filter((it) => it.checkVisibility());
    seen.push(shown.map((it) => it.textContent.split(" ")[0]).join());
  };
  const set = (name, value) => {
    const field = document.querySelector(`[name=${name}]`);
    field.value = value;
    field.dispatchEvent(new Event("input", {bubbles: true}));
    return look();
  };
  const click = (selector) => (document.querySelector(selector).click(), look());
  await look();
  await set("intent", "result");
  await set("section", "results");
  await set("words", "absent");
  await click("[data-show=b1]");
  await set("intent", "result");
  await click("[type=reset]");
  await set("words", "USE b2");
  document.title = JSON.stringify(seen);
})()</script>"""


@pytest.mark.skipif(not shutil.which("chromium"), reason="chromium is not installed")
def test_the_filter_in_a_browser(tmp_path):
    path = tmp_path / "page.html"
    write_citations_page(PAPER, SCHEME, path)
    path.write_text(path.read_text("utf-8").replace("</body>", USER + "</body>"), "utf-8")
    flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-sync"
    flags += " --disable-background-networking --disable-component-update"
    flags += " --no-sandbox" * (hasattr(os, "geteuid") and os.geteuid() == 0)
    command = ["chromium", *flags.split(), f"--user-data-dir={tmp_path / 'profile'}"]
    command += ["--virtual-time-budget=5000", "--dump-dom", path.as_uri()]
    page = html.fromstring(subprocess.check_output(command, timeout=120))
    every = "Parsing,We,Scores"
    expected = [every, "We,Scores", "Scores", "", "Parsing,We", "", every, "We"]
    assert json.loads(page.findtext(".//title")) == expected
