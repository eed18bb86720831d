import csv
import os
import re
import string
from pathlib import Path

import pytest

from citeprompt.cli import main

FIXTURES = Path(__file__).parent / "fixtures"
SHARED = Path(__file__).parents[2] / "shared" / "data"


@pytest.fixture(scope="session", autouse=True)
def _own_cache(tmp_path_factory):
    os.environ["CITEPROMPT_CACHE"] = str(tmp_path_factory.mktemp("cache"))
    for name in ("CITEPROMPT_DATA", "CITEPROMPT_ENCODER"):
        os.environ.pop(name, None)


@pytest.fixture(scope="session")
def shared():
    """The folder of real data, which is not part of the repository."""
    if not SHARED.is_dir():
        pytest.skip("the real data in ../shared/data is absent")
    return SHARED


@pytest.fixture
def cli(capsys):
    """Run a command in this process: `code, out, err = cli("classify", path)`."""

    def call(*words):
        code = main([str(word) for word in words])
        return code, *capsys.readouterr()

    return call


# Model-written sentences, three kinds a label, each filled in with every topic.
FRAMES = {
    "background": ["{} is common [1].", "Many studies cover {} [2].", "{} is well known [3]."],
    "method": ["We used the {} of [1].", "{} was measured as described [2].", "We adopt {} [3]."],
    "result": ["Our {} agrees with [1].", "This {} is in line with [2].", "Our {} confirms [3]."],
}
HEADINGS = {"background": "Introduction", "method": "Methods", "result": "Discussion"}
TOPICS = {
    "train": ["sleep", "rain", "growth", "parsing", "memory", "light"],
    "dev": ["soil", "noise"],
    "test": ["heat", "speech", "trade"],
}


def tiny_rows(split):
    return [
        {"text": text, "label": label, "heading": HEADINGS[label], "start": at, "end": at + 3}
        for topic in TOPICS[split]
        for label, frames in FRAMES.items()
        for text in (frame.format(topic) for frame in frames)
        for at in [text.index("[")]
    ]


@pytest.fixture(scope="session")
def tiny_data(tmp_path_factory):
    """A folder of train.csv (54 rows), dev.csv (18) and test.csv (27) in SciCite's labels."""
    folder = tmp_path_factory.mktemp("tiny")
    for split in TOPICS:
        with (folder / f"{split}.csv").open("w", newline="") as file:
            writer = csv.DictWriter(file, ["text", "label", "heading", "start", "end"])
            writer.writeheader()
            writer.writerows(tiny_rows(split))
    return folder


@pytest.fixture(scope="session")
def tiny_bert(tmp_path_factory):
    """A random two-layer masked language model, in a folder shaped as SciBERT's is."""
    import torch
    from transformers import BertConfig, BertForMaskedLM

    folder = tmp_path_factory.mktemp("bert")
    text = " ".join(f"{row['text']} {row['heading']}" for it in TOPICS for row in tiny_rows(it))
    text += " it has a citation of type background method result technique outcome methodology"
    signs = string.ascii_lowercase + string.digits + string.punctuation
    vocabulary = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *signs]
    vocabulary += [f"##{sign}" for sign in signs[:36]] + re.findall(r"[a-z]{2,}", text.lower())
    vocabulary = list(dict.fromkeys(vocabulary))
    (folder / "vocab.txt").write_text("\n".join(vocabulary) + "\n")
    config = BertConfig(
        vocab_size=len(vocabulary),
        hidden_size=32,
        num_hidden_layers=2,
        num_attention_heads=2,
        intermediate_size=64,
        max_position_embeddings=64,
        initializer_range=0.1,
    )
    config.save_pretrained(folder)
    torch.manual_seed(0)
    torch.save(BertForMaskedLM(config).state_dict(), folder / "pytorch_model.bin")
    return folder


@pytest.fixture(scope="session")
def tiny_exported():
    """An exported model in SciCite's labels, which loads without torch."""
    return FIXTURES / "format-1" / "exported"
