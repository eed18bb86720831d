"""Record the full OpenPrompt's label scores, which tests/backends/test_parity.py holds ours to.

python scripts/make_parity_reference.py PEERS_PYTHON
"""

import json
import shutil
import sys
import tempfile
from pathlib import Path

from benchmark import ask_peer

from citeprompt.data.dataset import load_dataset
from citeprompt.scheme import load_scheme
from citeprompt.verbalizer.label_words import load_label_words

FIXTURES = Path("tests/fixtures")
ENCODERS = {
    "tiny": ("bert", str(FIXTURES / "format-1" / "run" / "model")),
    "bert": ("bert", "google-bert/bert-base-uncased"),
    "roberta": ("roberta", "FacebookAI/roberta-base"),
}


def with_vocabulary_file(model, folder):
    """A copy of a saved model in the older layout, which is all that OpenPrompt reads."""
    vocabulary = json.loads((model / "tokenizer.json").read_text())["model"]["vocab"]
    (folder / "vocab.txt").write_text("\n".join(sorted(vocabulary, key=vocabulary.get)))
    for name in ("config.json", "model.safetensors"):
        shutil.copy(model / name, folder)
    return str(folder)


if __name__ == "__main__":
    listed = load_label_words("scicite", load_scheme("scicite"))
    words = {label: [*own[:40], "study"] for label, own in listed.items()}  # one shared by all
    words = {label: list(dict.fromkeys(own)) for label, own in words.items()}
    texts = [it.text for it in load_dataset("starter").test if len(it.text) < 60][:2]
    texts += ["We used the method of [1].", "Our result agrees with [2].", "Rain is common [3]."]
    for name, (family, encoder) in ENCODERS.items():
        request = {"family": family, "encoder": encoder, "words": words, "texts": texts}
        with tempfile.TemporaryDirectory() as folder:
            if name == "tiny":
                request["encoder"] = with_vocabulary_file(Path(encoder), Path(folder))
            answer = ask_peer(sys.argv[1], "parity", request) | {"encoder": encoder}
        (FIXTURES / f"parity-{name}.json").write_text(json.dumps(answer) + "\n")
