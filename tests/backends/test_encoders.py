import random
import shutil

import numpy as np
import pytest
import torch
import transformers
from onnx import helper
from onnxruntime import InferenceSession
from tokenizers import ByteLevelBPETokenizer

from citeprompt import Citation, InputError
from citeprompt.backends.encoder import load_encoder
from citeprompt.backends.open_prompt import CitationTemplate
from citeprompt.backends.packed import _dropout
from citeprompt.backends.readout import ReadoutModel, load
from citeprompt.backends.template import load_templates, parse_template
from citeprompt.distillation.graph import graph_of
from citeprompt.inference.exported import ExportedScorer
from citeprompt.inference.quantisation import assembled, in_float, in_int8
from citeprompt.verbalizer.kpt import KnowledgeableVerbalizer

WORDS = {"a": ["background", "zzz"], "b": ["method", "technique", "unusualword"], "c": ["result"]}
TEXTS = [
    "We used the rain of [1].",
    "Sleep is common.",
    "Sleep is known.",
    "Our [MASK] <mask> agrees " * 3,
]
CITATIONS = [Citation(text) for text in TEXTS]
SIZES = {
    "hidden_size": 32,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
    "intermediate_size": 64,
}
FAMILIES = {
    "bert": SIZES,
    "roberta": SIZES,
    "distilbert": {"dim": 32, "n_layers": 2, "n_heads": 2, "hidden_dim": 64},
    "modernbert": SIZES
    | dict.fromkeys(["bos_token_id", "eos_token_id", "cls_token_id", "sep_token_id"], 0),
    "albert": SIZES | {"embedding_size": 16},
    "esm": SIZES,  # its head adds a bias after the decoder
}


@pytest.fixture(autouse=True)
def _float32(monkeypatch):
    monkeypatch.setenv("CITEPROMPT_PRECISION", "float32")
    monkeypatch.setenv("CITEPROMPT_DEVICE", "cpu")


def prompted(folder, family, tiny_bert):
    if family in ("roberta", "modernbert"):
        pieces = ByteLevelBPETokenizer()
        specials = ["<s>", "<pad>", "</s>", "<unk>", "<mask>"]
        pieces.train_from_iterator(
            [*TEXTS, " method technique"] * 4, 300, special_tokens=specials, show_progress=False
        )
        pieces.save_model(str(folder))
        tokenizer = transformers.RobertaTokenizer.from_pretrained(folder)
    else:
        tokenizer = transformers.AutoTokenizer.from_pretrained(tiny_bert)
    sizes = {"vocab_size": len(tokenizer), "pad_token_id": tokenizer.pad_token_id}
    config = transformers.AutoConfig.for_model(
        family, max_position_embeddings=130, **sizes, **FAMILIES[family]
    )
    torch.manual_seed(0)
    network = transformers.AutoModelForMaskedLM.from_config(config)
    for weight in network.parameters():
        weight.data += 0.1 * torch.randn_like(weight)
    network.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    encoder = load_encoder(str(folder), masked_lm=True)
    model = ReadoutModel(encoder.network, encoder.prompter(load_templates("prefix"), 512, False))
    model.verbalizer = KnowledgeableVerbalizer(
        encoder.tokenizer, WORDS, torch.randn(3, len(tokenizer))
    )
    model.verbalizer.weights.data.normal_()
    return model


@pytest.mark.parametrize("family", FAMILIES)
def test_fast_scores_equal_the_plain_forward_pass(tmp_path, family, tiny_bert):
    model = prompted(tmp_path, family, tiny_bert)
    with torch.no_grad():
        plain = [
            model.network(torch.tensor([prompt.ids])).logits[0, prompt.readout]
            for prompt in model.prompter.prompts(CITATIONS)
        ]
        expected = model.verbalizer.process_logits(torch.stack(plain))
    np.testing.assert_allclose(model.logits(CITATIONS), expected, atol=1e-4)
    model.save(tmp_path / "saved")
    np.testing.assert_allclose(load(tmp_path / "saved").logits(CITATIONS), expected, atol=1e-4)
    model(model.prompter.prompts(CITATIONS))[:, 1].sum().backward()
    assert model.verbalizer.weights.grad is not None
    assert model.network.get_input_embeddings().weight.grad.any()


@pytest.mark.parametrize("family", ["bert", "roberta", "distilbert", "modernbert"])
def test_an_export_scores_as_its_model_does(tmp_path, family, tiny_bert):
    model = prompted(tmp_path, family, tiny_bert)
    graph, expected = graph_of(model), model.logits(CITATIONS)
    np.testing.assert_allclose(
        ExportedScorer(graph, model.prompter).logits(CITATIONS), expected, atol=1e-4
    )
    small = in_int8(graph)
    assert len(small) < 0.75 * len(graph)
    for form in (small, in_float(small)):
        scorer = ExportedScorer(form, model.prompter)
        np.testing.assert_allclose(scorer.logits(CITATIONS), expected, atol=0.1)
        scorer._on_gpu = form != small and b"DynamicQuantize" not in form  # batches of one length
        np.testing.assert_allclose(scorer.logits(CITATIONS), expected, atol=0.1)


@pytest.mark.parametrize("family", ["bert", "modernbert"])
def test_no_score_depends_on_its_batch(tmp_path, family, tiny_bert):
    model, chance = prompted(tmp_path, family, tiny_bert), random.Random(0)
    words = " ".join(TEXTS).split()
    rows = [Citation(" ".join(chance.choices(words, k=chance.randint(1, 30)))) for _ in range(60)]
    together = model.logits(rows)
    for size in (1, 2, 7, 25):
        places = chance.sample(range(len(rows)), size)
        apart = model.logits([rows[place] for place in places])
        np.testing.assert_allclose(apart, together[places], atol=1e-4)


@pytest.mark.parametrize("opset", [17, 18])
def test_one_loud_token_costs_the_others_no_precision(opset):
    chance = np.random.default_rng(0)
    states, weights = chance.normal(size=(3, 200)), chance.normal(size=(200, 10))
    states[0, 5] = 1000
    nodes = [
        helper.make_node("Gather", ["states", "readouts"], ["wide"]),
        helper.make_node("MatMul", ["wide", "weights"], ["logits"]),
    ]
    arrays = {"states": states.astype(np.float32), "weights": weights.astype(np.float32)}
    session = InferenceSession(in_int8(assembled(nodes, arrays, opset)))
    (found,) = session.run(None, {"ids": np.zeros((3, 1), int), "readouts": np.arange(3)})
    np.testing.assert_allclose(found[1:], (states @ weights)[1:], atol=0.8)


@pytest.mark.parametrize("family", ["bert", "roberta"])
def test_a_mask_in_a_sentence_is_only_text(tmp_path, family, tiny_bert):
    prompter = prompted(tmp_path, family, tiny_bert).prompter
    (prompt,) = prompter.prompts(CITATIONS[-1:])
    assert prompt.ids.count(prompter.special.mask) == 1
    assert prompt.ids[prompt.readout] == prompter.special.mask


def test_an_overlong_sentence_keeps_its_marker_and_the_template(tiny_bert):
    encoder = load_encoder(str(tiny_bert), masked_lm=True)
    template = parse_template('{"meta": "reference_abstract"} [X] it has type [MASK].')
    prompter, chance = encoder.prompter([template], 512, False), random.Random(0)
    for before in [0, 5000, *chance.sample(range(200), 20)]:
        text = "rain " * before + "[1] " + "sleep " * chance.choice([70, 5000])
        citation = Citation(text, 5 * before, 5 * before + 3, reference_abstract="heat " * before)
        (prompt,) = prompter.prompts([citation])
        words = " ".join(encoder.tokenizer.convert_ids_to_tokens(list(prompt.ids)))
        assert len(prompt.ids) == 64  # the size of the position table
        assert "[ 1 ]" in words
        assert words.endswith("it has type [MASK] . [SEP]")


def test_encoders_that_cant_be_prompted_are_refused(tmp_path, tiny_bert):
    transformers.AutoModel.from_pretrained(tiny_bert).save_pretrained(tmp_path)
    with pytest.raises(InputError, match=r"no tokenizer\.json or vocab\.txt"):
        load_encoder(str(tmp_path))
    shutil.copy(tiny_bert / "vocab.txt", tmp_path)
    assert load_encoder(str(tmp_path)).network.config.hidden_size == 32
    with pytest.raises(InputError, match="no trained masked-LM head"):
        load_encoder(str(tmp_path), masked_lm=True)
    with pytest.raises(InputError, match=r"can't be loaded.*citeprompt run --encoder"):
        load_encoder(str(tmp_path / "absent"))


def test_dropout_keeps_the_mean():
    torch.manual_seed(0)
    kept = _dropout(torch.ones(1000, 301), 0.1)
    assert (kept == 0).float().mean() == pytest.approx(0.1, abs=0.005)
    assert kept.mean() == pytest.approx(1, abs=0.005)


def test_the_openprompt_template_reads_ours():
    template = CitationTemplate('In {"meta": "section"}: [X] It is [MASK].')
    assert (
        template.wrap(Citation("So [1].", section="results")) == "In results: So [1]. It is <mask>."
    )


@pytest.mark.encoder
@pytest.mark.parametrize(
    "name",
    ["google-bert/bert-base-uncased", "FacebookAI/roberta-base", "answerdotai/ModernBERT-base"],
)
def test_real_encoders_fill_the_mask(name):
    encoder = load_encoder(name, masked_lm=True)
    prompter = encoder.prompter([parse_template("[X] is a [MASK].")], 512, False)
    model = ReadoutModel(encoder.network, prompter)
    words = {"fruit": ["fruit", "pomegranate"], "city": ["city", "megalopolis"]}
    model.verbalizer = KnowledgeableVerbalizer(encoder.tokenizer, words)
    assert model.logits([Citation("A ripe apple"), Citation("Paris")]).argmax(1).tolist() == [0, 1]
