"""The two ways in which S2ORC stores text: as paragraphs, or as one string with annotations."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import orjson

from citeprompt.papers.outline import Outline
from citeprompt.papers.paper import Marker, Paper, Paragraph, Reference
from citeprompt.papers.references import doi_in, reference, tidy, year_in
from citeprompt.sections import section_of

_PARSES = ("pdf_parse", "jats_parse", "grobid_parse", "latex_parse")
_TAG = re.compile(r"</?(?:italic|bold|sub|sup|sc|underline)>")

Record = Mapping[str, Any]


class _Span(NamedTuple):
    start: int
    end: int
    attributes: Record


def text_of(record: Record) -> Paper | None:
    """A record's paragraphs and references, or None if it is in no known layout."""
    if "body_text" in record:
        return _from_paragraphs(record)
    if any(key in record for key in _PARSES):
        parses = [_from_paragraphs(record.get(key) or {}) for key in _PARSES]
        paper = max(parses, key=_richness)
        return _in_printed_order(paper) if record.get("jats_parse") else paper
    if "corpusid" in record and "content" in record:
        return _from_annotations(record["content"] or {}, record["content"] or {})
    if "corpusid" in record and "body" in record:  # s2orc_v2
        return _from_annotations(record["body"] or {}, record.get("bibliography") or {})
    return None


def _richness(paper: Paper) -> tuple[int, int]:
    linked = (m for p in paper.paragraphs for m in p.markers if m.reference_ids)
    return sum(1 for _ in linked), len(paper.paragraphs)


def _in_printed_order(paper: Paper) -> Paper:
    """doc2json sorts JATS references as text (1, 10, 11, 2), and ranges need their true order."""
    numbers = sorted(map(str, range(1, len(paper.references) + 1)))
    printed = dict(zip(paper.references, numbers, strict=True))
    fits = [
        printed.get(m.reference_ids[0]) == p.text[m.start : m.end]
        for p in paper.paragraphs
        for m in p.markers
        if m.reference_ids and p.text[m.start : m.end].isdigit()
    ]
    if 2 * sum(fits) <= len(fits):
        return paper
    ordered = sorted(paper.references.items(), key=lambda entry: int(printed[entry[0]]))
    return replace(paper, references=dict(ordered))


def _from_paragraphs(parse: Record) -> Paper:
    paragraphs = []
    for part in ("abstract", "body_text", "back_matter"):
        blocks = parse.get(part) or []
        if part == "abstract" and isinstance(blocks, str):
            blocks = [{"text": blocks, "section": "Abstract"}]
        outline, last, heading, section = Outline(), None, None, None
        for block in blocks:
            if (place := (block.get("section"), block.get("sec_num"))) != last:
                last, (heading, section) = place, _heading(*place, outline)
            text = block.get("text") or ""
            spans = [(s.get("start"), s.get("end"), s) for s in block.get("cite_spans") or ()]
            if text.strip():
                markers = _markers(_spans(spans, len(text)))
                paragraphs.append(Paragraph(text, heading, section, markers))
    entries = parse.get("bib_entries") or {}
    return Paper(
        "", tuple(paragraphs), {key: _entry(entry or {}) for key, entry in entries.items()}
    )


def _heading(written: Any, number: Any, outline: Outline) -> tuple[str | None, str | None]:
    written = _TAG.sub("", tidy(written) or "")
    lineage = [part.strip() for part in re.split(":::?", written) if part.strip()]
    if " :: " in written:  # doc2json's JATS reader writes the innermost heading first
        lineage.reverse()
    if len(lineage) == 1:
        return lineage[0], outline.enter(lineage[0], str(number or ""))
    return (lineage[-1], section_of(*lineage)) if lineage else (None, None)


def _entry(entry: Record) -> Reference:
    ids = entry.get("other_ids") or {}
    doi = entry.get("doi") or ids.get("DOI") or ids.get("doi")
    doi = doi[0] if isinstance(doi, list) else doi
    return reference(entry.get("title"), entry.get("year"), doi)


def _from_annotations(body: Record, bibliography: Record) -> Paper:
    text = body.get("text") or ""
    cited, headers = _annotated(body, "bibref"), _annotated(body, "sectionheader")
    outline = Outline()
    places: list[tuple[str | None, str | None]] = [(None, None)]
    for header in headers:
        written = text[header.start : header.end]
        places.append(_heading(written, header.attributes.get("n"), outline))
    header_starts = [header.start for header in headers]
    blocks = {span[:2]: ("Abstract", None) for span in _annotated(body, "abstract")} | {
        span[:2]: places[bisect_right(header_starts, span.start)]
        for span in _annotated(body, "paragraph")
    }
    paragraphs = []
    for start, end, spans in _covering(text, sorted(blocks), cited):
        markers = _markers(
            _Span(s.start - start, min(s.end, end) - start, s.attributes) for s in spans
        )
        heading, section = blocks.get((start, end), (None, None))
        paragraphs.append(Paragraph(text[start:end], heading, section, markers))
    titles = [text[span.start : span.end] for span in _annotated(body, "title")]
    return Paper("", tuple(paragraphs), dict(_entries(bibliography)), tidy(titles and titles[0]))


def _covering(
    text: str, blocks: list[tuple[int, int]], cited: list[_Span]
) -> Iterator[tuple[int, int, list[_Span]]]:
    """Each block with its markers. One between blocks, as in a caption, gets its line."""
    starts, done = [span.start for span in cited], 0
    for start, end in [*blocks, (len(text), len(text))]:
        if start < done:
            continue
        while (index := bisect_left(starts, done)) < len(starts) and starts[index] < start:
            left = max(done, text.rfind("\n", done, starts[index]) + 1)
            right = text.find("\n", starts[index] + 1, start)
            done = start if right < 0 else right
            yield left, done, cited[index : bisect_left(starts, done)]
        if start < end:
            yield start, end, cited[bisect_left(starts, start) : bisect_left(starts, end)]
        done = end


def _entries(bibliography: Record) -> Iterator[tuple[str, Reference]]:
    text, titles = bibliography.get("text") or "", _annotated(bibliography, "bibtitle")
    starts = [title.start for title in titles]
    for start, end, attributes in _annotated(bibliography, "bibentry"):
        inside = titles[bisect_left(starts, start) : bisect_left(starts, end)]
        title = text[inside[0].start : inside[0].end] if inside else ""
        doi = doi_in(attributes.get("doi")) or doi_in(text[start:end])
        year = year_in(text[start:end].replace(title, ""))
        if "id" in attributes:
            yield str(attributes["id"]), Reference(tidy(title), year, doi)


def _annotated(part: Record, kind: str) -> list[_Span]:
    """The spans of one kind, which come as JSON in a string. Version 2 spells it "bib_ref"."""
    kinds = {key.replace("_", ""): value for key, value in (part.get("annotations") or {}).items()}
    found = kinds.get(kind) or []
    found = orjson.loads(found) or [] if isinstance(found, str) else found
    spans = [(s.get("start"), s.get("end"), s.get("attributes") or {}) for s in found]
    return _spans(spans, len(part.get("text") or ""))


def _spans(given: list[tuple[Any, Any, Record]], length: int) -> list[_Span]:
    """In order, and without those that lie outside the text. Offsets may be floats or strings."""
    spans = (
        _Span(int(float(a)), int(float(b)), rest) for a, b, rest in given if None not in (a, b)
    )
    return sorted((s for s in spans if 0 <= s.start <= s.end <= length), key=lambda s: s[:2])


def _markers(spans: Iterable[_Span]) -> tuple[Marker, ...]:
    markers: list[Marker] = []
    for start, end, attributes in spans:
        id = attributes.get("ref_id")
        ids = tuple(str(id).split()) if id else ()
        if markers and start < markers[-1].end:  # "[2-4]", given once for each work
            last = markers.pop()
            start, end = last.start, max(end, last.end)
            ids = tuple(dict.fromkeys(last.reference_ids + ids))
        markers.append(Marker(start, end, ids))
    return tuple(markers)
