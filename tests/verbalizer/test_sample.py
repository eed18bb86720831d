from itertools import count

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from citeprompt.errors import InputError
from citeprompt.papers.paper import Marker, Paper, Paragraph
from citeprompt.sections import SECTIONS
from citeprompt.verbalizer import sample as sampling
from citeprompt.verbalizer.candidates import candidates
from citeprompt.verbalizer.sample import sample_sections


def paper(text, sections=SECTIONS, fields=(), markers=()):
    paragraphs = tuple(Paragraph(text, None, section, markers) for section in sections)
    return Paper("p", paragraphs, fields_of_study=fields)


def test_sections_are_spread_over_papers_and_reading_stops_when_they_are_full():
    places = count()
    sample = sample_sections((paper("word " * 50) for _ in places), words=1000)
    assert sample.sizes == dict.fromkeys(SECTIONS, 1000)
    assert [len(words) for _, words in sample.excerpts["results"]] == [5] * 200
    assert next(places) == 200


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.lists(st.integers(0, 300), max_size=8), st.integers(1, 1000))
def test_a_section_gets_its_words_whenever_the_corpus_has_them(lengths, words):
    sample = sample_sections([paper("w " * n, ["results", None]) for n in lengths], words)
    assert sample.sizes == dict.fromkeys(SECTIONS, 0) | {"results": min(words, sum(lengths))}
    assert sum(map(len, sample.paragraphs)) == 2 * sum(lengths)


def test_training_text_is_bounded_while_sections_go_on_filling(monkeypatch):
    monkeypatch.setattr(sampling, "MAX_TRAINING_WORDS", 4)
    sample = sample_sections([paper("one two", ["results"])] * 10)
    assert (len(sample.paragraphs), sample.sizes["results"]) == (2, 20)


def test_markers_go_and_ligatures_are_spelt_out():
    text = "As Doe (2000) ﬁnds, hy\xadphens fail."
    sample = sample_sections([paper(text, ["results"], markers=(Marker(3, 13),))])
    assert sample.paragraphs == [["as", "finds", "hyphens", "fail"]]


@pytest.mark.parametrize(
    ("fields", "kept"),
    [
        (["Computer Science"], "parser plain"),
        (["computer-science", "MEDICINE"], "parser tumour plain"),
        (["All"], "parser tumour plain"),
        (["biology"], "tumour plain"),
    ],
)
def test_field_of_study_counts_where_it_is_stated(fields, kept, caplog):
    papers = [
        paper("parser", ["results"], ("Computer Science",)),
        paper("tumour", ["results"], ("Medicine", "Biology")),
        paper("plain", ["results"]),
    ]
    assert sample_sections(papers, fields=fields).paragraphs == [[word] for word in kept.split()]
    assert ("Left out 1 " in caplog.text) == (len(kept.split()) == 2)


def test_a_corpus_from_another_field_is_told_so():
    with pytest.raises(InputError, match=r"They are in Medicine.*--field all"):
        sample_sections([paper("tumour", fields=("Medicine",))], fields=["Computer Science"])


def test_candidates_are_words_and_not_debris():
    text = (
        "the subjects (parsers) follow Doe et al. using LSTM and LSTM and LSTM or lstm, with 12 "
        "x_max f(x) w2v organi- zational quasi-linear quasi-convex quasi tion argmax "
        "user@example.org; subjectsthe thesubjects of subjects breathe théorie."
    )
    texts = [(place, text.split()) for place in range(6)]
    found = candidates({"results": [*texts, (6, ["mispritn"] * 3)], "motivation": []})
    assert found == {
        "results": {"subjects", "parsers", "follow", "breathe", "théorie"},
        "motivation": set(),
    }
