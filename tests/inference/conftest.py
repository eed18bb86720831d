import json
import zlib

import numpy as np
import pytest

from citeprompt.model import Model
from citeprompt.scheme import load_scheme


class Keywords:
    """Scores "use" as method and "agree" as result, each sentence with a sureness of its own."""

    kind = "keywords"

    def __init__(self):
        self.seen = []

    def logits(self, citations):
        self.seen += citations
        words = [(0.5, "use" in it.text, "agree" in it.text) for it in citations]
        sureness = [[1 + zlib.crc32(it.text.encode()) % 1000 / 200] for it in citations]
        return np.array(words, np.float32) * np.array(sureness, np.float32)

    def save(self, folder):
        (folder / "words.txt").write_text("use agree")


@pytest.fixture
def model():
    return Model(load_scheme("scicite"), Keywords())


@pytest.fixture
def classify_command(cli, model, monkeypatch, tmp_path):
    """`citeprompt classify` with the keyword model, in the test's own folder."""
    model.save(tmp_path / "model", card="")
    monkeypatch.setattr("citeprompt.inference.classify.load_model", lambda _: model)
    monkeypatch.chdir(tmp_path)
    return lambda *words: cli("classify", *words, "--model", "model")


def _paper(name):
    sentences = [
        f"Much is known of {name} [1].",
        f"We use the tool of {name} [2].",
        "We agree [2].",
    ]
    text = " ".join(sentences)
    places = [at for at in range(len(text)) if text[at] == "["]
    spans = [{"start": at, "end": at + 3, "ref_id": f"b{text[at + 1]}"} for at in places]
    return {
        "paper_id": name,
        "year": 2021,
        "body_text": [{"text": text, "section": "Methods", "cite_spans": spans}],
        "bib_entries": {"b1": {"title": f"On {name}"}, "b2": {"title": "A tool", "year": 2001}},
    }


@pytest.fixture
def write_shard():
    """Write an S2ORC shard of papers with three citations each."""

    def write(path, papers=2):
        path.parent.mkdir(exist_ok=True)
        lines = (json.dumps(_paper(f"{path.stem}-{number}")) + "\n" for number in range(papers))
        path.write_text("".join(lines))
        return path

    return write


@pytest.fixture
def corpus(tmp_path, write_shard):
    for name in "bcd":
        write_shard(tmp_path / "my papers" / f"{name}.jsonl")
    return tmp_path / "my papers"
