import gzip
import json

import pytest

from citeprompt.errors import InputError
from citeprompt.papers.outline import Outline
from citeprompt.papers.paper import Reference
from citeprompt.papers.read import Failure, read_papers

BLOCK = {
    "section": "Methods",
    "text": "We use [1].",
    "cite_spans": [{"start": 7, "end": 10.0, "ref_id": "b0"}],
}
ENTRY = {"title": "A tool", "year": 1999, "other_ids": {"DOI": ["10.1000/a"]}}
PARSE = {"body_text": [BLOCK], "bib_entries": {"b0": ENTRY}}
FLAT = {"paper_id": "7", **PARSE}
LINE = json.dumps(FLAT) + "\n"


def spans(*found):
    return json.dumps([{"start": a, "end": str(b), "attributes": rest} for a, b, rest in found])


BODY, LISTED = "Methods\nWe use [1].\n", "A tool. Doe, 1999. doi:10.1000/a."
HEADER, PARAGRAPH, CITE = spans((0, 7, {})), spans((8, 19, {})), spans((15, 18, {"ref_id": "b0"}))
LAYOUTS = {
    "flat": FLAT,
    "2019": {"paper_id": "7", "grobid_parse": PARSE, "latex_parse": None},
    "2019 from LaTeX": {"paper_id": "7", "grobid_parse": None, "latex_parse": PARSE},
    "pdf_parse": {"paper_id": "7", "abstract": "Text.", "pdf_parse": PARSE},
    "jats_parse": {"paper_id": "7", "jats_parse": PARSE},
    "api": {
        "corpusid": 7,
        "content": {
            "text": BODY + LISTED,
            "annotations": {
                "sectionheader": HEADER,
                "paragraph": PARAGRAPH,
                "bibref": CITE,
                "abstract": None,
                "bibentry": spans((20, 53, {"id": "b0"})),
                "bibtitle": spans((20, 26, {})),
            },
        },
    },
    "v2": {
        "corpusid": 7,
        "body": {
            "text": BODY,
            "annotations": {"section_header": HEADER, "paragraph": PARAGRAPH, "bib_ref": CITE},
        },
        "bibliography": {
            "text": LISTED,
            "annotations": {
                "bib_entry": spans((0, 33, {"id": "b0"})),
                "bib_title": spans((0, 6, {})),
            },
        },
    },
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_same_paper(read, cited, layout):
    (paper,) = read({"a.json": json.dumps(LAYOUTS[layout])})
    assert (paper.id, paper.paragraphs[0].section) == ("7", "methodology")
    assert cited(paper) == [("We use «[1]».", "b0")]
    assert paper.references == {"b0": Reference("A tool", 1999, "10.1000/a")}


@pytest.mark.parametrize(
    ("name", "content", "count"),
    [
        ("a.json", json.dumps(FLAT, indent=2), 1),
        ("a.jsonl", json.dumps(FLAT, indent=2), 1),
        ("a.json", json.dumps([FLAT, FLAT], indent=1), 2),
        ("a.json", "[\n" + LINE + ",\n" + LINE + "]", 2),
        ("a.json", LINE * 2, 2),
        ("é b.JSONL", "\ufeff\r\n" + (LINE.replace("\n", "\r\n") + "\r\n") * 2, 2),
        ("20230216_shard.gz", gzip.compress(LINE.encode() * 3), 3),
        ("a.jsonl", LINE.replace('"7"', '"7", "year": NaN, "title": "\\ud835"'), 1),
    ],
    ids=range(8),
)
def test_files_as_they_are_saved(read, cited, name, content, count):
    assert [cited(paper) for paper in read({name: content})] == [[("We use «[1]».", "b0")]] * count


def test_null_parses_are_papers_without_citations(read, cited):
    records = [
        {"paper_id": "1", "grobid_parse": None, "latex_parse": None},
        {"corpusid": 2, "content": {"text": None, "annotations": None}},
        {"corpusid": 3, "body": {"text": "Erratum.", "annotations": {"bib_ref": None}}},
    ]
    assert list(map(cited, read({"a.jsonl": "\n".join(map(json.dumps, records))}))) == [[], [], []]


@pytest.mark.parametrize("twin", ["pdf_parses/metadata_0.jsonl", "metadata/metadata_0.jsonl"])
def test_2020_metadata_is_joined(read, twin):
    facts = {"title": "T", "year": 2015, "mag_field_of_study": ["Physics"], "has_pdf_parse": True}
    lines = "\n".join(json.dumps({"paper_id": id, **facts, "doi": f"10.1000/{id}"}) for id in "67")
    (paper,) = read({"pdf_parses/pdf_parses_0.jsonl": LINE, twin: lines})
    assert (paper.title, paper.year, paper.doi) == ("T", 2015, "10.1000/7")
    assert paper.fields_of_study == ("Physics",)


def test_broken_lines_are_listed_and_the_rest_is_read(read):
    items = read(
        {
            "a.jsonl": b'{"paper_id\n'
            + LINE.encode()
            + b'{"body_text": "\xe9"}\n[1]\n'
            + LINE.encode()
        }
    )
    failures = [item for item in items if isinstance(item, Failure)]
    assert [f.source for f in failures] == [f"a.jsonl, line {n}" for n in (1, 3, 4)]
    assert "not UTF-8" in failures[1].cause
    assert len(items) == 5


def test_a_shard_that_is_cut_short_gives_what_it_has(read):
    *papers, last = read({"a.jsonl.gz": gzip.compress(LINE.encode() * 50)[:-9]})
    assert len(papers) >= 49
    assert "cut short" in last.cause


def test_a_corpus_counts_its_failures_once(tmp_path, caplog):
    (tmp_path / "a.jsonl").write_text("oops\n" + LINE + "oops\n" + LINE * 2)
    papers = read_papers(tmp_path)
    next(papers), next(papers), papers.close()
    (warning,) = caplog.messages
    assert "Skipped 2 papers" in warning
    assert "a.jsonl, line 1" in warning
    (tmp_path / "a.jsonl").write_text("oops\n")
    with pytest.raises(InputError, match=r"No paper could be read.*not valid JSON"):
        list(read_papers(tmp_path))


def test_headings_with_their_parents(read):
    written = [
        "Results::Mouse model",
        "<italic>In vitro</italic> model :: RESULTS",
        "Results ::: Data",
    ]
    (paper,) = read(
        {"a.json": json.dumps({"body_text": [{**BLOCK, "section": s} for s in written]})}
    )
    assert [p.heading for p in paper.paragraphs] == ["Mouse model", "In vitro model", "Data"]
    assert {p.section for p in paper.paragraphs} == {"results"}


@pytest.mark.parametrize(
    "headings",
    [
        [
            ("Related Work", "2.", "related work"),
            ("Models", "2.1", "related work"),
            ("Tagger", "3", None),
        ],
        [
            ("2 Methods", None, "methodology"),
            ("2.1 Mice", None, "methodology"),
            ("3.1 X", None, None),
        ],
        [
            ("II. RESULTS", None, "results"),
            ("A. Speed", None, "results"),
            ("Memory", None, "results"),
        ],
        [("Introduction", None, "introduction"), ("Our Tagger", None, None)],
        [("Results", None, "results"), ("Mouse model", None, "results"), ("Funding", None, None)],
    ],
)
def test_subsections_inherit(headings):
    outline = Outline()
    assert [outline.enter(text, number) for text, number, _ in headings] == [h[2] for h in headings]
