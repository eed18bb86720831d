from dataclasses import replace

import numpy as np
import pytest

from citeprompt import Citation
from citeprompt.backends.cues import Sentences
from citeprompt.backends.induction import induce_scheme
from citeprompt.backends.weak_labels import weak_labels
from citeprompt.data.dataset import load_dataset
from citeprompt.data.unlabelled import NearMatches, corpus_citations
from citeprompt.scheme import Label, Scheme, scheme_from_names

SENTENCES = ["We then used it [1].", "Following Aa (2019), we are users.", "Unused (a+b)."]


@pytest.mark.parametrize(
    ("cue", "found"),
    [
        ("We Used", [0, 0, 0]),
        ("we ... used", [1, 0, 0]),
        ("we … use*", [1, 1, 0]),
        ("used | users", [1, 1, 0]),
        ("following @", [0, 1, 0]),
        ("(a+b", [0, 0, 1]),
        ("@ following", [0, 0, 0]),  # no cue reaches into the next sentence
        ("it ... following", [0, 0, 0]),
        ("...", [0, 0, 0]),
    ],
)
def test_cues(cue, found):
    assert Sentences([Citation(text) for text in SENTENCES]).having(cue).tolist() == found


def test_cues_are_blanked():
    lines = Sentences([Citation(text) for text in SENTENCES]).without(["we ... used", "unused"])
    assert [line.split() for line in lines] == [
        ["it", "@"],
        ["following", "@", "we", "are", "users"],
        ["a", "b"],
    ]


@pytest.mark.parametrize("headings", [True, False])
def test_the_scheme_alone_labels_the_sentences(tiny_data, headings):
    data = load_dataset(tiny_data)
    hidden = {} if headings else {"heading": None, "section": None}
    pool = [replace(citation, label=None, **hidden) for citation in data.train]
    chances = weak_labels(pool, data.scheme).chances
    assert (
        np.mean(
            [
                data.scheme.names[i] == it.label
                for i, it in zip(chances.argmax(1), data.train, strict=True)
            ]
        )
        > 0.85
    )


def test_sections_alone_label_them_too(tiny_data):
    sections = ("introduction", "methodology", "discussion")
    scheme = Scheme("mine", tuple(Label(name, sections=(name,)) for name in sections))
    pool = [replace(citation, label=None) for citation in load_dataset(tiny_data).train]
    assert [sections[i] for i in weak_labels(pool, scheme).chances.argmax(1)] == [
        it.section for it in pool
    ]


def test_cues_and_sections_come_from_names_and_examples():
    pool = [Citation(f"Topic {n} is widely studied [1].") for n in range(300)]
    examples = [
        Citation(f"Our {n} thanks go to [1].", section="conclusion", label="X") for n in "abcd"
    ]
    scheme = scheme_from_names(["Criticises", "Neutral", "X"])
    criticises, neutral, unnamed = induce_scheme(scheme, examples, pool).labels
    assert any("drawback" in cue for cue in criticises.cues)
    assert neutral.cues == ()
    assert any("go" in cue for cue in unnamed.cues)
    assert unnamed.sections == ("conclusion",)


def test_a_corpus_is_kept_clear_of_held_out_sentences(tmp_path):
    held = "We train the tagger on all of the newswire text ( Aa et al. , 2003 ) ."
    near = "We train the tagger on all of the newswire text [4]."
    other = "We train the parser on a little of the spoken text [4]."
    assert near in NearMatches([held])
    (tmp_path / "c.csv").write_text(f"text,label\n{near},method\n{other},method\n{other},result\n")
    kept = corpus_citations(tmp_path / "c.csv", 10, [held])
    assert [(it.text, it.label) for it in kept] == [(other, None)]


def test_a_label_whose_cues_never_fire_is_rare_and_not_the_remainder(tiny_data):
    data = load_dataset(tiny_data)
    scheme = replace(data.scheme, labels=(*data.scheme.labels, Label("thanks", cues=("thank",))))
    chances = weak_labels([replace(it, label=None) for it in data.train], scheme).chances
    assert chances[:, -1].mean() < 0.03
