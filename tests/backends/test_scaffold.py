import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
import torch

import citeprompt
from citeprompt import InputError
from citeprompt.backends.registry import settings_of
from citeprompt.backends.scaffold import backend, first_stage, multitask, sentences, states
from citeprompt.backends.task import Task
from citeprompt.config import Config
from citeprompt.data.dataset import load_dataset

BACKENDS = ["scaffold", "cohan", "bilstm", "representation", "late-fusion"]
QUICK = {"first_epochs": 1, "epochs": 2, "min_steps": 0, "sentences": 20, "batch_size": 20}
HEADINGS = ["Introduction", "Related work", "Methods", "Results", "Discussion"]


def model_written(number):
    return f"The topic {'abcdefghij'[number % 10] * (2 + number // 10)} is common in light"


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    paragraphs = []
    for number in range(20):
        start = len(opening := f"{model_written(number)} ")
        text = f"{opening}[1]. {model_written(number + 20)}."
        spans = [{"start": start, "end": start + 3, "text": "[1]", "ref_id": "b0"}]
        paragraphs.append({"section": HEADINGS[number % 5], "text": text, "cite_spans": spans})
    paper = {"paper_id": "made-up", "body_text": paragraphs, "bib_entries": {"b0": {"title": "A"}}}
    path = tmp_path_factory.mktemp("corpus") / "papers.jsonl"
    path.write_text(json.dumps(paper) + "\n")
    return path


@pytest.fixture(autouse=True)
def scicite(tiny_data, tmp_path, monkeypatch):
    """A stand-in for SciCite. Its training rows are among the tiny table's dev and test rows."""
    folder = tmp_path / "home" / "scicite"
    shutil.copytree(tiny_data, folder)
    dev, test = ((tiny_data / f"{it}.csv").read_text() for it in ("dev", "test"))
    (folder / "train.csv").write_text(dev + "".join(test.splitlines(keepends=True)[1:19]))
    monkeypatch.setenv("CITEPROMPT_DATA", str(folder.parent))
    monkeypatch.setenv("CITEPROMPT_CACHE", str(tmp_path / "cache"))
    return folder


@pytest.fixture(scope="module")
def data(tiny_data):
    data = load_dataset(tiny_data)
    rows = [replace(it, reference_title="On sleep", reference_abstract="Rain") for it in data.train]
    return replace(data, train=rows[:-1])  # uneven labels, for SMOTE


@pytest.fixture
def train(data, corpus, tiny_bert):
    def train(name="scaffold", rows=data.train, seed=0, options=None, **settings):
        given = {"data": "own", "encoder": tiny_bert, "corpus": [corpus]} | (options or {})
        config = Config(backend=name, settings=QUICK | settings, **given)
        held_out = [row.text for row in data.test]
        task = Task(config, data.scheme, rows, data.dev, held_out=held_out, seed=seed)
        backend.check(config, data.scheme)
        return backend.train(task, settings_of(config))

    return train


def spy(monkeypatch, module, name):
    """The arguments of each call, from now on."""
    calls, real = [], getattr(module, name)
    monkeypatch.setattr(module, name, lambda *given: calls.append(given) or real(*given))
    return calls


def weights(trained):
    return trained.scorer.network.state_dict()


def same(one, other):
    return all(torch.equal(it, weights(other)[name]) for name, it in weights(one).items())


@pytest.mark.parametrize(
    ("name", "shots"), [*((it, None) for it in BACKENDS), *((it, 2) for it in BACKENDS[3:])]
)
def test_a_saved_model_needs_nothing_else(name, shots, tiny_data, tiny_bert, corpus, tmp_path):
    encoder = shutil.copytree(tiny_bert, tmp_path / "encoder")
    options = {"backend": name, "shots": shots, "seeds": 1, "encoder": encoder, "corpus": corpus}
    run = citeprompt.run(tiny_data, out=tmp_path / "run", **options, **QUICK)
    moved = shutil.move(tmp_path / "run" / "model", tmp_path / "moved")
    for folder in (encoder, tmp_path / "cache", tmp_path / "home"):
        shutil.rmtree(folder)
    model = citeprompt.load_model(moved)
    expected = run.predictions[[f"p_{label}" for label in model.scheme.names]]
    np.testing.assert_allclose(
        model.predict_proba(load_dataset(tiny_data).test), expected, atol=1e-3
    )
    assert {path.suffix for path in moved.iterdir()} == {".json", ".safetensors", ".md"}
    assert not (tmp_path / "cache").exists()


def test_it_learns(train, data):
    scores = train(epochs=12, batch_size=8).scorer.logits(data.test)
    truth = [data.scheme.names.index(row.label) for row in data.test]
    assert np.mean(scores.argmax(1) == truth) > 0.75  # from a random encoder; chance is a third


def test_stage_two_starts_from_stage_one_and_leaves_its_heads_frozen(train, monkeypatch):
    calls = spy(monkeypatch, first_stage, "teach")
    trained = weights(train())
    ((first, lessons, *_),) = calls
    taught = [(it.head, it.weight) for it in lessons]
    assert taught == [("intent", 1), ("section_title", 0.05), ("worthiness", 0.1)]
    untrained = weights(train(learning_rate=1e-30))
    for name, weight in first.state_dict().items():
        frozen = "section_title" in name or "worthiness" in name
        assert torch.equal(weight, trained[name]) == frozen, name
        assert not torch.allclose(trained[name], untrained[name], rtol=0, atol=1e-9), name
    assert not same(train(), train(first_epochs=2))


def test_a_weight_of_zero_equals_leaving_the_scaffold_out(train, data):
    untitled = train(rows=[replace(row, reference_title=None) for row in data.train])
    assert untitled.notes == [
        "The data has no cited titles, so the cited-title scaffold is left out."
    ]
    assert same(train(cited_title=0), untitled)
    assert same(train("cohan"), untitled)
    assert not same(train(), untitled)
    none = {"section_title": 0, "worthiness": 0, "cited_title": 0, "scicite": False}
    assert same(train(**none), train("bilstm"))
    assert list(train(section_title=0).details["stage_one"]) == ["intent", "worthiness"]
    assert list(train(worthiness=0).details["stage_one"]) == ["intent", "section_title"]


def test_only_representation_reads_the_cited_work_when_it_classifies(train, data):
    rows = [data.train[0], replace(data.train[0], reference_title="On trade")]
    for name in ("scaffold", "representation"):
        one, other = train(name).scorer.logits(rows)
        assert np.allclose(one, other, atol=1e-6) == (name == "scaffold")
    assert not same(train(cited_abstract=True), train())


def test_late_fusion_reads_each_label_that_the_cohan_model_predicts(train, data):
    for shots, sizes in ((None, [3, 5, 2]), (2, [5, 2])):
        examples, _ = train("late-fusion", options={"shots": shots}).scorer.inputs.read(data.test)
        parts = torch.tensor([example.hints for example in examples]).split(sizes, 1)
        assert all((part.sum(1) == 1).all() for part in parts)


def test_stage_one_and_the_encoder_s_work_are_not_repeated(train, monkeypatch):
    stages, passes = (
        spy(monkeypatch, first_stage, "teach"),
        spy(monkeypatch, states, "token_states"),
    )
    fresh = train()
    assert same(fresh, train())
    train("cohan"), train("late-fusion"), train("bilstm")
    assert len(stages) == 1
    assert not same(fresh, train(seed=1))
    train(worthiness=0.2), train("representation")
    assert len(stages) == 4
    prompts = [prompt for _, batch in passes for prompt in batch]
    assert len(prompts) == len(set(prompts))


def test_smote_sees_the_training_rows_alone(train, data, monkeypatch):
    calls = spy(monkeypatch, multitask, "synthetic_vectors")
    train(epochs=3)
    labels = [data.scheme.names.index(row.label) for row in data.train]
    assert [(len(vectors), list(targets)) for vectors, targets, _ in calls] == [(53, labels)] * 2


def test_no_sentence_that_is_scored_reaches_stage_one(data, corpus):
    held_out = [*(row.text for row in data.test), f"{model_written(0)} (Smith, 2000)."]
    config = Config(data="own", backend="scaffold", corpus=[corpus])
    task = Task(config, data.scheme, data.train, held_out=held_out)
    rows = first_stage.syllabus_of(task, settings_of(config), intents=True).rows
    assert not {row.text for row in rows["intent"]} & set(held_out)
    assert not any(" aa " in row.text for part in rows.values() for row in part)
    assert [len(rows[name]) for name in sentences.CLASSES] == [19, 39]


def test_on_scicite_only_stage_one_applies(train, monkeypatch):
    monkeypatch.delattr(backend, "second_stage")
    for name in ("scaffold", "bilstm"):
        assert train(name, options={"data": "SciCite"}).details["stage_one"]["intent"] == 53


@pytest.mark.parametrize("name", BACKENDS)
@pytest.mark.parametrize("source", ["own", "scicite"])
def test_with_shots_no_other_label_is_read(name, source, train, data, scicite, monkeypatch):
    shutil.rmtree(scicite)
    for module in (backend, first_stage):
        monkeypatch.delattr(module, "load_dataset")
    monkeypatch.delattr(sentences, "benchmark_folder")
    trained = train(name, data.train[:9:3], options={"shots": 1, "data": source})
    structural = [] if name in ("bilstm", "representation") else ["section_title", "worthiness"]
    assert list(trained.details["stage_one"]) == structural


def test_scicite_s_own_scaffold_files_come_first(train, scicite):
    (folder := scicite / "scaffolds").mkdir()
    sections = [
        {"text": f"{model_written(i)} [1].", "section_name": name, "intent": None}
        for i, name in enumerate(["method", "experiments", "method"])
    ]
    worthiness = [
        {"text": f"{model_written(0)} (Smith, 2000).", "is_citation": True},
        {"text": f"{model_written(1)}.", "is_citation": False},
    ]
    for name, rows in (("sections", sections), ("cite-worthiness", worthiness)):
        (folder / f"{name}-scaffold-train.jsonl").write_text("\n".join(map(json.dumps, rows)))
    titled, worthy = (sentences.scaffold_rows(name, Config(), 10) for name in sentences.CLASSES)
    assert [row.label for row in titled] == ["method", "experiments", "method"]
    expected = [(f"{model_written(1)}.", "plain"), (f"{model_written(0)}.", "citing")]
    assert [(row.text, row.label) for row in worthy] == expected
    assert "the corpus is not read" in train().notes[0]


def test_what_is_missing_is_named_with_a_cure(train, tiny_data, scicite):
    for options, settings, message in [
        ({"corpus": []}, {}, "--corpus PAPERS"),
        ({"corpus": [tiny_data / "train.csv"]}, {}, "--set worthiness=0"),
        ({"shots": 0}, {}, "needs labels"),
        ({"shots": 1}, {"scicite": True}, "SciCite's labels are not read"),
    ]:
        with pytest.raises(InputError, match=message):
            train(options=options, **settings)
    (scicite / "train.csv").unlink()
    with pytest.raises(InputError, match="--set scicite=false"):
        train()
    train(options={"corpus": []}, scicite=False, section_title=0, worthiness=0)
