"""Runs the commands of docs/guides.md, with a tiny encoder and tiny data."""

import os
import re
import subprocess
import sys
from pathlib import Path
from statistics import mode

import pandas as pd
import pytest

import citeprompt

ROOT = Path(__file__).parents[1]
JOBS = [
    re.findall(r"```(?:sh|python)\n(.*?)```", job, re.DOTALL)
    for job in (ROOT / "docs" / "guides.md").read_text().split("\n## ")[1:]
]


def jats(rows):
    body = "".join(
        f"<sec><title>{row.heading}</title><p>In this field of study, "
        + re.sub(r"\[(\d)\]", r'[<xref ref-type="bibr" rid="r\1">\1</xref>]', row.text)
        + " Nothing at all is cited in this other sentence.</p></sec>"
        for row in rows.itertuples()
    )
    works = "".join(
        f'<ref id="r{n}"><element-citation><article-title>Work number {n}</article-title>'
        "<year>2001</year></element-citation></ref>"
        for n in "123"
    )
    return f"<article><body>{body}</body><back><ref-list>{works}</ref-list></back></article>"


@pytest.fixture
def shell(tmp_path, monkeypatch, tiny_bert, tiny_data):
    monkeypatch.chdir(tmp_path)
    Path("papers").mkdir()
    for number, rows in pd.read_csv(tiny_data / "train.csv").groupby(lambda row: row // 9):
        Path(f"papers/{number}.xml").write_text(jats(rows))
    Path("data").mkdir()
    Path("data/scicite").symlink_to(tiny_data)
    monkeypatch.setenv("CITEPROMPT_DATA", "data")
    monkeypatch.setenv("CITEPROMPT_PRECISION", "float32")  # a random encoder's labels are near ties
    monkeypatch.setenv("CITEPROMPT_ENCODER", str(tiny_bert))
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)

    def run(block):
        block = block.replace("distill mine", f"distill mine --student {tiny_bert}")
        done = subprocess.run(["bash", "-ec", block], capture_output=True, text=True)
        assert done.returncode == 0, done.stderr

    return run


def test_a_researcher_compares_prompts(shell):
    for block in JOBS[0]:
        shell(block)
    assert all(name in Path("table.tex").read_text() for name in ("cited", "first", "scaffold"))


def test_a_bibliometrician_trains_on_a_spreadsheet(shell):
    extract, *rest = JOBS[1]
    shell(extract)
    rows = pd.read_excel("citations.xlsx")
    names = {"introduction": "neutral", "methodology": "uses", "discussion": "agrees"}
    rows.assign(label=rows.section.map(names)[:27]).to_excel("citations.xlsx", index=False)
    for block in rest:
        shell(block)
    assert set(pd.read_excel("next.xlsx").text) < set(rows.text[27:])
    assert len(pd.read_excel("intents.xlsx")) == pd.read_excel("works.xlsx").citations.sum() == 54
    assert "papers_uses" in pd.read_excel("works.xlsx")


def test_a_library_classifies_a_collection(shell):
    command, program = JOBS[2]
    shell(command)
    printed = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert printed.stdout.endswith("method result\n"), printed.stderr
    assert len(pd.read_parquet("intents")) == 54


def test_the_built_in_models_tell_plain_sentences_apart():
    sentences = {
        "Background": "Parsing has been studied for decades (Aa, 1990; Bb, 2001).",
        "Uses": "We use the parser of Aa (2003) to preprocess the corpus.",
        "CompareOrContrast": "Unlike Aa (2003), our approach needs no parser.",
        "Extends": "This paper extends our previous work (Aa, 2003).",
        "Future": "In future work, we plan to try the method of Aa (2003).",
    }
    assert citeprompt.classify([*sentences.values()], "acl-arc").intent.tolist() == [*sentences]
    assert citeprompt.classify([*sentences.values()][:2]).intent.tolist() == [
        "background",
        "method",
    ]


def test_the_example_paper(cli, tmp_path):
    assert cli("classify", ROOT / "examples" / "paper.md", "--out", tmp_path / "a.csv")[0] == 0
    intents = pd.read_csv(tmp_path / "a.csv").groupby("section").intent.agg(mode).to_dict()
    assert intents == {
        "introduction": "background",
        "methodology": "method",
        "discussion": "result",
    }
