import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from citeprompt.citation import Citation
from citeprompt.papers.citations import citations_of
from citeprompt.papers.paper import Marker, Paper, Paragraph, Reference
from citeprompt.papers.sentences import LONGEST, sentences_of

REFERENCES = {str(n): Reference(f"Title {n}") for n in range(1, 10)}


def paragraph(marked):
    """From "as <3|3> shows": the marker's text, then its ids."""
    text, markers = "", []
    for plain, shown, ids in re.findall(r"([^<]*)(?:<([^|]*)\|([^>]*)>)?", marked):
        text += plain
        if shown or ids:
            markers.append(Marker(len(text), len(text + shown), tuple(ids.split())))
            text += shown
    return Paragraph(text, markers=tuple(markers))


@pytest.mark.parametrize(
    "marked",
    [
        "Doe et al. Showed it.¦It holds.",
        "It is due to Doe et al.¦We build on it.",
        "See Fig. 3 and Eq. 4, e.g. Table 2 vs. The rest.¦Then stop!¦Why?",
        "J. R. Doe grew E. coli at 3.5 mM in the U.S. Midwest.¦It lacks vitamin D.¦The end.",
        "It binds.¦mRNA does not.¦p53 does.¦12 mice died.",
        "It is known.<3|3>¦Others differ.",
        "It is known. <[3]|3>, <[4]|4>¦Others differ.",
        "It is known. (<Doe, 2000|1>)¦Others differ.",
        "It is known.¦<[3]|3> shows more.",
        "It is known.¦<van Doe (2000)|1> shows more.",
        "It is known (<Doe. In Press. 2000|1>).¦He said “stop.”¦We did.",
    ],
)
def test_sentences(marked):
    sentences = sentences_of(paragraph(marked.replace("¦", " ")))
    expected = [paragraph(part) for part in marked.split("¦")]
    assert [(s.text, s.markers) for s in sentences] == [(p.text, p.markers) for p in expected]


@pytest.mark.parametrize(
    ("marked", "expected", "ids"),
    [
        ("as shown<3|3> here", "as shown «[3]» here", "3"),
        ("It holds.<2|2>–<4|4> Next.", "It holds «[2–4]».", "2 3 4"),
        ("It holds. <1,|1><3|3> Next.", "It holds «[1, 3]».", "1 3"),
        ("In mice,<1|1>,<3|3>-<5|5> it holds.", "In mice «[1, 3–5]», it holds.", "1 3 4 5"),
        ("Doe et al.<3|3> found it.", "Doe et al. «[3]» found it.", "3"),
        ("It holds [<1|1>, <2|2>].", "It holds «[1, 2]».", "1 2"),
        ("It holds\n\t<[2]|2>\n – <[4]|4>\n .", "It holds «[2–4]».", "2 3 4"),
        ("It holds [<2|2>]–[<4|4>].", "It holds «[2–4]».", "2 3 4"),
        ("It holds <[2-4]|2>.", "It holds «[2–4]».", "2 3 4"),
        ("It holds <[2–4]|2 3 4>.", "It holds «[2–4]».", "2 3 4"),
        ("It holds <[1]|1><[2]|2> .Next.", "It holds «[1, 2]».", "1 2"),
        ("It holds <(1,|1> <2)|> .", "It holds «(1, 2)».", "1 None"),
        ("It holds <[2–4]|>.", "It holds «[2–4]».", "None"),
        ("It holds <[2–4]|7>.", "It holds «[2–4]».", "7 None None"),
        ("It holds [see <3|3>].", "It holds [see «3»].", "3"),
        ("It holds (as shown<3|3>).", "It holds (as shown «[3]»).", "3"),
        ("Cafe\u0301s <[3]|3>.", "Cafés «[3]».", "3"),
        ("It holds<|3>.", "It holds «[3]».", "3"),
        ("It holds (Doe et al. <2000|1>).", "It holds («Doe et al. 2000»).", "1"),
        ("As de Doe and Roe (<2000a|1>) say.", "As «de Doe and Roe (2000a)» say.", "1"),
        ("It holds (Doe, <2000|1>, <2001|2>).", "It holds («Doe, 2000, 2001»).", "1 2"),
        ("A study from <2000|1> says so.", "A study from «2000» says so.", "1"),
        ("It holds <(Doe, 2000)|1> .", "It holds («Doe, 2000»).", "1"),
    ],
)
def test_markers_look_alike(cited, marked, expected, ids):
    rows = cited(Paper("p", (paragraph(marked),), REFERENCES))
    assert [(text, str(id)) for text, id in rows] == [(expected, id) for id in ids.split()]


def test_neighbouring_markers_stay_apart(cited):
    marked = ["Unlike <[7]|7>, <[8]|8> fails.", "So <(Doe, 2000;|1><Roe, 2001)|2>."]
    assert cited(Paper("p", tuple(map(paragraph, marked)), REFERENCES)) == [
        ("Unlike «[7]», [8] fails.", "7"),
        ("Unlike [7], «[8]» fails.", "8"),
        ("So («Doe, 2000»; Roe, 2001).", "1"),
        ("So (Doe, 2000; «Roe, 2001»).", "2"),
    ]


def test_every_field_is_filled():
    text = Paragraph("We use [1].", "Setup", "methodology", (Marker(7, 10, ("a",)),))
    paper = Paper("p", (text,), {"a": Reference("A title", 1999, "10.1000/a")}, year=2020)
    place, work = ("Setup", "methodology", "p", 2020), ("a", "A title", 1999, "10.1000/a")
    assert list(citations_of(paper)) == [Citation("We use [1].", 7, 10, *place, *work)]


def test_endless_text_is_cut():
    sentences = sentences_of(paragraph("word <[1]|1> " * 2000))
    assert max(len(s.text) for s in sentences) < LONGEST + 10
    assert sum(len(s.markers) for s in sentences) == 2000


BITS = st.lists(
    st.sampled_from([*" .,;()[]–-\n\xad²٣", "1", "4", "2000", "a", "Doe", "et al.", "The", ". "]),
    max_size=5,
).map("".join)


@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(st.lists(st.tuples(BITS, BITS, st.sampled_from(["1", "4", "x"])), max_size=5), BITS)
def test_markers_lie_inside_their_sentences_and_none_is_lost(parts, tail):
    text = paragraph("".join(f"{lead}<{shown}|{id}>" for lead, shown, id in parts) + tail)
    rows = list(citations_of(Paper("p", (text,), REFERENCES)))
    found = iter(row.reference_id for row in rows)
    assert all(id in found for _, _, id in parts)  # in order, with ranges filled in between
    for row in rows:
        assert 0 <= row.start < row.end <= len(row.text)
        assert row.text == " ".join(row.text.split())
