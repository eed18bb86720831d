"""Against the full OpenPrompt's values, which scripts/make_parity_reference.py records."""

import json
from pathlib import Path

import numpy as np
import pytest
import torch

from citeprompt import Citation
from citeprompt.backends.encoder import load_encoder
from citeprompt.backends.readout import ReadoutModel
from citeprompt.backends.refinement import support_logits
from citeprompt.backends.template import load_templates
from citeprompt.verbalizer.kpt import KnowledgeableVerbalizer, refine

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize(
    "name", ["tiny", *(pytest.param(it, marks=pytest.mark.encoder) for it in ("bert", "roberta"))]
)
def test_scores_and_words_equal_openprompts(name, monkeypatch):
    monkeypatch.setenv("CITEPROMPT_PRECISION", "float32")
    monkeypatch.chdir(ROOT)
    reference = json.loads(Path(f"tests/fixtures/parity-{name}.json").read_text())
    encoder = load_encoder(reference["encoder"], masked_lm=True)
    model = ReadoutModel(encoder.network, encoder.prompter(load_templates("prefix"), 512, False))
    citations = [Citation(text) for text in reference["texts"]]
    for state, support in {"plain": None, "refined": support_logits(model, citations)}.items():
        words = refine(reference["words"], encoder.tokenizer, support, ["frequency"]).words
        assert list(words.values()) == reference[state]["words"]
        model.verbalizer = verbalizer = KnowledgeableVerbalizer(encoder.tokenizer, words, support)
        verbalizer.weights.data[:] = torch.arange(verbalizer.weights.shape[1]).sin()
        scores = torch.from_numpy(model.logits(citations)).log_softmax(1)
        np.testing.assert_allclose(scores, reference[state]["scores"], atol=1e-4)
