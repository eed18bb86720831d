"""JATS and its NLM forebears, as PubMed Central, bioRxiv, eLife and PLOS publish them."""

from collections.abc import Mapping
from functools import partial

from citeprompt.papers.paper import Paper, Reference
from citeprompt.papers.prose import Dialect, Element, Place, paragraphs_in, tag_of, text_of
from citeprompt.papers.references import doi_in, year_in, year_of
from citeprompt.sections import section_of

_SILENT = {
    "label", "tex-math", "annotation", "disp-formula", "object-id", "alt-text", "graphic",
    "inline-graphic", "permissions", "sec-meta", "kwd-group", "code", "preformat", "ref",
}  # fmt: skip
_NOTE_MARKS = {"fn", "table-fn", "aff", "author-notes"}
_CITATIONS = ("{*}element-citation", "{*}mixed-citation", "{*}citation", "{*}nlm-citation")
_TITLES = ("article-title", "chapter-title", "part-title", "data-title")


def read_jats(article: Element, name: str) -> Paper:
    """Sub-articles, such as the reviews that eLife appends, are not part of the paper."""
    parts = [
        part for part in article if tag_of(part) in ("body", "back", "floats-group", "floats-wrap")
    ]
    references = _references(parts)
    dialect = Dialect(
        division={"sec", "app", "ack", "notes"},
        heading="title",
        blocks={"p", "list-item", "def-item", "caption", "disp-quote", "statement", "attrib"},
        asides={"fig", "table-wrap", "fn", "boxed-text", "supplementary-material", "media"},
        spaced={"break", "disp-formula", "term", "label"},
        row="tr",
        is_silent=_is_silent,
        cited_by=partial(_cited_by, references),
        place_of=_place_of,
    )
    meta = "{*}front/{*}article-meta/{*}"
    abstracts = article.findall(f"{meta}abstract")
    paragraphs = [p for part in abstracts for p in paragraphs_in(part, dialect, ("Abstract", None))]
    paragraphs += (p for part in parts for p in paragraphs_in(part, dialect))
    years = (year_of(year.text) for year in article.findall(f"{meta}pub-date/{{*}}year"))
    return Paper(
        id=name,
        paragraphs=tuple(paragraphs),
        references=references,
        title=text_of(article.find(f"{meta}title-group/{{*}}article-title")),
        year=min(filter(None, years), default=None),
        doi=doi_in(text_of(article.find(f"{meta}article-id[@pub-id-type='doi']"))),
    )


def _is_silent(element: Element, tag: str) -> bool:
    return tag in _SILENT or (tag == "xref" and element.get("ref-type") in _NOTE_MARKS)


def _cited_by(
    references: Mapping[str, Reference], element: Element, tag: str
) -> tuple[str, ...] | None:
    if tag != "xref":
        return None
    ids = tuple(element.get("rid", "").replace(",", " ").split())
    cites = element.get("ref-type") == "bibr" or (ids and ids[0] in references)
    return ids if cites else None


def _place_of(titles: list[Element]) -> Place:
    headings = [text_of(title) for title in titles]
    kinds = (section.get("sec-type") for section in titles[-1].iterancestors())
    return headings[-1], section_of(*headings) or section_of(*reversed(list(kinds)))


def _references(parts: list[Element]) -> dict[str, Reference]:
    listed: dict[str, Reference] = {}
    lettered: dict[str, Reference] = {}
    for entry in (entry for part in parts for entry in part.iter("{*}ref")):
        citations = list(entry.iter(*_CITATIONS))
        listed[entry.get("id") or f"#{len(listed)}"] = _reference(
            citations[0] if citations else entry
        )
        # Chemists list "1a" and "1b" under one number, and cite either.
        if len(citations) > 1 or (citations and citations[0].get("id")):
            lettered |= {id: _reference(part) for part in citations if (id := part.get("id"))}
    return listed | lettered


def _reference(citation: Element) -> Reference:
    fields: dict[str, Element] = {}
    doi = None
    for part in citation.iter(
        *(f"{{*}}{tag}" for tag in (*_TITLES, "source", "year", "pub-id", "ext-link"))
    ):
        fields.setdefault(tag := tag_of(part), part)
        if tag in ("pub-id", "ext-link") and not doi:
            doi = doi_in(text_of(part)) or doi_in(part.get("{http://www.w3.org/1999/xlink}href"))
    title = next((text_of(fields[tag]) for tag in _TITLES if tag in fields), None)
    # A book's title is its <source>; for an article, that is only the journal.
    kind = citation.get("publication-type") or citation.get("citation-type")
    if not title and kind != "journal" and citation.find("{*}volume") is None:
        title = text_of(fields.get("source"))
    whole = " ".join(map(str, citation.itertext()))
    if not title and "source" not in fields:
        from citeprompt.papers.pdf.entries import parse_entry  # untagged entries are rare

        printed = (text_of(citation) or "").removeprefix(text_of(citation.find("{*}label")) or "")
        title = parse_entry(printed.strip()).reference.title
    year = year_of(text_of(fields.get("year"))) or year_in(whole)
    return Reference(title and title.removesuffix("."), year, doi or doi_in(whole))
