import subprocess
import sys

import numpy as np
import pytest

from citeprompt.citation import Citation
from citeprompt.scheme import Label, Scheme, built_in_schemes, scheme_from_names
from citeprompt.sections import SECTIONS
from citeprompt.shipped import shipped
from citeprompt.verbalizer.embeddings import (
    EMBEDDINGS_FILE,
    Embeddings,
    load_embeddings,
    save_embeddings,
)
from citeprompt.verbalizer.expand import default_label_words, expand
from citeprompt.verbalizer.label_words import load_label_words
from citeprompt.verbalizer.support import draw_support, shipped_support

DEGREES = {"tool": 0, "device": 10, "gadget": 20, "proof": 30, "finding": 85, "résultat": 90}
OFFERED = {"methodology": {"tool", "gadget", "finding"}, "results": {"device", "proof", "résultat"}}
ANGLES = np.radians(list(DEGREES.values()))
CIRCLE = Embeddings(
    list(DEGREES),
    np.stack([np.cos(ANGLES), np.sin(ANGLES)], axis=1).astype(np.float16),
    np.array([[word in OFFERED.get(section, ()) for word in DEGREES] for section in SECTIONS]),
)


@pytest.mark.parametrize(
    ("anchors", "sections", "words"),
    [
        (["tool"], ["methodology"], ["tool", "gadget"]),
        (["Tool"], ["methodology", "results"], ["Tool", "device", "gadget"]),
        (["tool", "finding"], ["results"], ["tool", "finding", "résultat", "device"]),
        (["tool"], [], ["tool", "device", "gadget"]),
        (["tool"], ["motivation"], ["tool", "device", "gadget"]),
        (["tool finding"], ["results"], ["tool finding", "proof"]),
    ],
)
def test_anchors_then_each_sections_nearest_by_cosine(anchors, sections, words):
    scheme = Scheme("s", (Label("x", tuple(anchors), tuple(sections)),))
    assert expand(scheme, CIRCLE, neighbours=1) == {"x": words}


def test_an_unknown_anchor_stays_and_is_named_with_near_spellings(caplog):
    assert expand(Scheme("s", (Label("x", ("gadjet",)),)), CIRCLE) == {"x": ["gadjet"]}
    assert "'gadjet'" in caplog.text
    assert "Near spellings: gadget." in caplog.text


def test_embeddings_are_stored_exactly(tmp_path):
    save_embeddings(CIRCLE, tmp_path / "circle.npz")
    loaded = load_embeddings(tmp_path / "circle.npz")
    assert loaded.words == CIRCLE.words
    assert np.array_equal(loaded.vectors, CIRCLE.vectors)
    assert np.array_equal(loaded.candidates, CIRCLE.candidates)


@pytest.mark.parametrize("scheme", built_in_schemes().values(), ids=lambda scheme: scheme.name)
def test_shipped_verbalizers_are_what_the_shipped_embeddings_give(scheme):
    words = default_label_words(scheme)
    assert words == load_label_words(scheme.name, scheme)
    for label in scheme.labels:
        listed, anchors = words[label.name], len(label.anchors)
        assert tuple(listed[:anchors]) == label.anchors
        assert 100 <= len(listed) <= anchors * (1 + 100 * len(label.sections))
        assert all(word.isalpha() and word.islower() for word in listed)


def test_bare_label_names_get_words():
    words = default_label_words(scheme_from_names(["UsesData", "7", "???"]))
    assert words["UsesData"][:2] == ["uses", "data"]
    assert "employs" in words["UsesData"][:10]
    assert (words["7"], words["???"]) == (["7"], ["???"])


def test_shipped_embeddings_are_small_and_need_only_numpy():
    assert shipped(EMBEDDINGS_FILE).stat().st_size < 5_000_000
    code = (
        "import sys, citeprompt; citeprompt.build_verbalizer(); "
        "assert not {'gensim', 'torch', 'scipy', 'pandas'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_a_support_set_has_distinct_sentences_and_no_labels():
    citations = [Citation(f"Sentence {n % 300}.", label="method") for n in range(900)]
    drawn = draw_support(citations)
    assert len({citation.text for citation in drawn}) == len(drawn) == 200
    assert {citation.label for citation in drawn} == {None}
    assert drawn == draw_support(citations) != draw_support(citations, seed=1)


def test_the_shipped_support_set_is_credited():
    support = shipped_support()
    credits = (shipped("verbalizers") / "CREDITS.md").read_text("utf-8")
    assert len({citation.text for citation in support}) == 200
    assert all(it.paper in credits and 0 <= it.start < it.end <= len(it.text) for it in support)
