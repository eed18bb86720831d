import json
import os
import random
import subprocess
import sys
from types import SimpleNamespace

import pytest

from citeprompt import InputError, build_verbalizer
from citeprompt.verbalizer.support import shipped_support

# Words of one group share their contexts, and so should be each other's neighbours.
TOOLS = ["method", "technique", "procedure", "lathe", "chisel"]
GAINS = ["result", "outcome", "profit", "harvest"]
FRAMES = [("engineers sharpen {} inside workshops", TOOLS), ("farmers count {} each autumn", GAINS)]


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    rng = random.Random(0)

    def paragraph(heading):
        frame, group = rng.choice(FRAMES)
        text = "[1] " + " ".join(frame.format(rng.choice(group)) for _ in range(10))
        return {"section": heading, "text": text, "cite_spans": [{"start": 0, "end": 3}]}

    papers = (
        {"paper_id": n, "body_text": [paragraph(it) for it in ("2 Methods", "Results") * 2]}
        for n in range(60)
    )
    path = tmp_path_factory.mktemp("corpus") / "papers.jsonl"
    path.write_text("".join(json.dumps(paper) + "\n" for paper in papers) + '{"cut sho\n')
    return path


@pytest.fixture
def refinement(monkeypatch):
    """Records the call in place of an encoder, and keeps each label's first word."""
    call = SimpleNamespace()

    def refine(words, encoder, support, template, steps):
        vars(call).update(encoder=encoder, support=support, template=template, steps=steps)
        heads = {label: listed[:1] for label, listed in words.items()}
        return SimpleNamespace(words=heads, dropped={"shared": 3, "frequency": 1200})

    module = SimpleNamespace(refine_label_words=refine)
    monkeypatch.setitem(sys.modules, "citeprompt.backends.refinement", module)
    loader = SimpleNamespace(load_encoder=lambda name, masked_lm: None)
    monkeypatch.setitem(sys.modules, "citeprompt.backends.encoder", loader)
    return call


def test_without_out_the_verbalizer_goes_to_standard_output(cli):
    code, out, err = cli("build-verbalizer")
    assert (code, json.loads(out)) == (0, build_verbalizer())
    assert "method (201): method, technique, procedure, approach" in err


def test_an_edited_scheme_gives_new_words(cli, tmp_path):
    scheme, out = tmp_path / "mine.toml", tmp_path / "new földer" / "words.txt"
    scheme.write_text('[labels.a]\nanchors = ["method"]\n[labels.b]\nanchors = ["dataset"]\n')
    code, shown, _ = cli("build-verbalizer", "--scheme", scheme, "--neighbours", 0, "--out", out)
    assert (code, shown) == (0, "a (1): method\nb (1): dataset\n")
    assert out.read_text() == "method\ndataset\n"


def test_words_come_from_the_corpus_and_are_the_same_in_another_process(cli, corpus):
    words = ["build-verbalizer", "--corpus", corpus, "--neighbours", "4", "--section-words", "5000"]
    code, out, err = cli(*words)
    assert code == 0
    assert set(json.loads(out)["method"][:5]) == set(TOOLS)
    assert set(json.loads(out)["result"][:4]) == set(GAINS)
    assert "methodology 5,000 evaluation 0" in " ".join(err.split())
    assert "Skipped 1 " in err
    assert "'background'" in err
    environment = {**os.environ, "PYTHONHASHSEED": "12345"}
    again = subprocess.check_output([sys.executable, "-m", "citeprompt", *words], env=environment)
    assert json.loads(again) == json.loads(out)


def test_refinement_gets_the_options_and_its_counts_are_told(cli, refinement):
    code, out, err = cli("build-verbalizer", "--encoder", "tiny", "--no-relevance")
    assert (code, json.loads(out)["method"]) == (0, ["method"])
    assert "shared 3, frequency 1,200" in err
    assert vars(refinement) == {
        "encoder": "tiny",
        "support": shipped_support(),
        "template": "prefix",
        "steps": ["frequency"],
    }


def test_the_support_set_comes_from_data_before_the_corpus(corpus, refinement, tmp_path):
    build_verbalizer(corpus=corpus, encoder="tiny", section_words=200)
    assert len(refinement.support) == 200
    assert all(citation.text.startswith("[1] ") for citation in refinement.support)
    (tmp_path / "train.csv").write_text("text,label\nOne [1].,method\nTwo [2].,result\n")
    (tmp_path / "test.csv").write_text("text,label\nThree [3].,method\n")
    build_verbalizer(corpus=corpus, encoder="tiny", section_words=200, data=tmp_path)
    assert {it.text: it.label for it in refinement.support} == {"One [1].": None, "Two [2].": None}


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--scheme", "acl"], "acl-arc"),
        (["--corpus", "nowhere"], "nowhere"),
        (["--out", "words.xlsx"], ".json or .txt"),
        (["--neighbours", "-1"], "--neighbours"),
        (["--seed", "-1"], "--seed"),
        (["--field", "Medicine"], "Add --corpus"),
        (["--no-frequency"], "Add --encoder"),
    ],
)
def test_bad_usage(cli, words, message):
    code, out, err = cli("build-verbalizer", *words)
    assert (code, out) == (2, "")
    assert message in err


def test_out_never_replaces_a_paper_and_a_corpus_needs_sections(tmp_path):
    paper = tmp_path / "paper.json"
    text = json.dumps({"body_text": [{"section": "Prologue", "text": "words and words"}]})
    paper.write_text(text)
    with pytest.raises(InputError, match="would destroy the input"):
        build_verbalizer(corpus=tmp_path, out=paper)
    assert paper.read_text() == text
    with pytest.raises(InputError, match="too little text under headings"):
        build_verbalizer(corpus=tmp_path)
    with pytest.raises(InputError, match="corpus is empty"):
        build_verbalizer(corpus=[])
