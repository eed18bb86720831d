"""Reference entries in many styles. The authors and their works are made up."""

from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from citeprompt.papers.paper import Reference
from citeprompt.papers.pdf.entries import parse_entries, parse_entry
from citeprompt.papers.pdf.lines import DOWN, UP
from citeprompt.papers.pdf.markers import with_markers


@pytest.mark.parametrize("title", ["Counting words in 1984 novels", "Tidy Tables", "Why count?"])
@pytest.mark.parametrize(
    "form",
    [
        "Alpha AB, de Bravo C Jr, et al. {} J Made Up. 2010;12(3):1999-2005.",
        "Alpha, A.B., Bravo, C.-D., 2010. {} Made Up 12, 45–67.",
        "Alpha, A., and Bravo, C. (2010). {} Made Up 12, 45–67.",
        "Alpha, A., Bravo, C.: {} In: Made Up, pp. 45–67. Press, City (2010)",
        "Alpha, A.B.; Bravo, C. {} Made Up 2010, 12, 45–67.",
        "Alpha, A. B. & Bravo, C. {} Made Up 12, 45–67 (2010).",
        "Alpha AB, Bravo C: {} Made Up 2010, 12:45-67.",
        "Ann Alpha, Cy D. Bravo, and Éa van Echo. {} arXiv preprint arXiv:1901.01234, 2010.",
        "Ann Alpha, Xi qian Bravo, Cy Delta, Di Echo, and Ed Golf. 2010b. {} In Made Up.",
        "A. Alpha and C. D. Bravo. {} In Made Up, pages 45–67, 2010.",
        "Alpha, Ann B., and Cy Bravo. 2010. “{}” Made Up 12 (3): 45–67.",
        "Made Up Core Team (2010) {} Made Up 12:45",
        "Made Up Core Team. {} Made Up 2010. https://example.org/2019/ Accessed 3 May 2020.",
    ],
)
def test_title_and_year(form, title):
    entry = parse_entry(form.format(title if title.endswith("?") else f"{title}."))
    assert entry.reference == Reference(title, 2010)


@pytest.mark.parametrize(
    "text",
    [
        "A. Alpha and B. Bravo, Phys. Made Up B 12, 345 (2010).",
        "Alpha, A.; Bravo, B. J. Made Up Soc. 2010, 12, 345.",
        "Alpha A. B., 2010, MUJ, 12, 345",
    ],
)
def test_styles_with_no_title(text):
    assert parse_entry(text).reference == Reference(None, 2010)


def test_the_list_settles_doubtful_names():
    in_full = ["Ann Alpha and Cy Bravo. One thing. 2010.", "Ann B. Echo. Tidy Tables. 2011."]
    initials = ["Alpha AB, Bravo CD. One thing. 2010.", "Echo B. Tidy Tables. Made Up. 2011."]
    for texts in (in_full, initials):
        entries = parse_entries([texts[0], *texts, "———. Another thing. 2012."])
        assert [e.reference.title for e in entries[2:]] == ["Tidy Tables", "Another thing"]
        assert "Echo" in entries[3].authors


def test_doi():
    entry = parse_entry("Alpha A (2010) Counting. Made Up 1:2. https://doi.org/10.5555/a(10)2.")
    assert entry.reference == Reference("Counting", 2010, "10.5555/a(10)2")


PIECES = [*"[]().,;– 12", "Alpha", " et al.", "2010", "a", " and ", f"{UP}1{DOWN}", "ref. "]


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=30).map("".join), st.sampled_from(["1", None]))
def test_markers_are_in_order_and_lead_to_entries(marked, label):
    entry = replace(parse_entry("Alpha A (2010) Words."), label=label)
    entries = {"1": entry, "x": parse_entry(marked)}
    ((text, markers),) = with_markers([marked], entries)
    edges = [0, *(edge for marker in markers for edge in (marker.start, marker.end)), len(text)]
    assert edges == sorted(edges)
    assert UP not in text and DOWN not in text
    assert all(id in entries for marker in markers for id in marker.reference_ids)
