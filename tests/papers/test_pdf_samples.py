"""Real PDFs, against the same papers in other forms."""

import runpy
from pathlib import Path

import pytest
from lxml import etree

from citeprompt.papers.citations import citations_of
from citeprompt.papers.pdf import read_pdf
from citeprompt.papers.pdf.lines import fold
from citeprompt.papers.read import read_papers

MEASURE = runpy.run_path(str(Path(__file__).parents[2] / "scripts" / "measure_pdf.py"))


def sample(shared, name):
    return read_pdf((shared / "papers" / "pdf" / f"{name}.pdf").read_bytes(), f"{name}.pdf")


@pytest.mark.parametrize("name", ["broman2020", "good-enough", "pone.0115884", "s12984-016-0129-6"])
def test_precision_and_recall(shared, name):
    (other,) = read_papers(MEASURE["truth_for"](Path(f"{name}.pdf"), shared / "papers"))
    found, truth = (MEASURE["pairs_of"](citations_of(p)) for p in (sample(shared, name), other))
    assert len(MEASURE["match"](found, truth)) >= 0.94 * max(len(found), len(truth))


def test_links_lead_to_the_printed_author_and_year(shared):
    """This paper's JATS links many markers to a neighbour of their entry, so it is no truth."""
    jats = etree.parse(shared / "papers" / "jats" / "PMC4521097.xml")
    listed = [fold("".join(entry.itertext())) for entry in jats.iter("ref")]
    citations = list(citations_of(sample(shared, "PMC4521097")))
    assert len(citations) >= 98
    for citation in citations:
        marker, entry = citation.text[citation.start : citation.end], int(citation.reference_id[1:])
        assert fold(marker.split()[0]) in listed[entry][:20]
        assert str(citation.reference_year) in marker
        assert fold(citation.reference_title)[:25] in listed[entry]


@pytest.mark.parametrize(
    ("name", "references", "year", "doi", "first_section"),
    [
        ("N18-3011", 27, 2018, None, "introduction"),
        ("PMC4521097", 73, 2015, "10.1007/s00265-015-1952-7", "introduction"),
        ("broman2020", 10, 2020, "10.5281/zenodo.3959516", "introduction"),
        ("pone.0115884", 25, 2014, "10.1371/journal.pone.0115884", "introduction"),
        ("s41467-023-44678-x", 43, 2024, "10.1038/s41467-023-44678-x", None),
    ],
)
def test_every_entry_is_found_and_cited(shared, name, references, year, doi, first_section):
    paper = sample(shared, name)
    citations = list(citations_of(paper))
    assert {citation.reference_id for citation in citations} == set(paper.references)
    assert (len(paper.references), paper.year, paper.doi) == (references, year, doi)
    assert citations[1].section == first_section
