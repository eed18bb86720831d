"""TEI as GROBID writes it, with or without sentence elements."""

from functools import partial

from citeprompt.papers.outline import Outline
from citeprompt.papers.paper import Paper, Reference
from citeprompt.papers.prose import Dialect, Element, Place, paragraphs_in, text_of
from citeprompt.papers.references import doi_in, year_of
from citeprompt.sections import section_of

_XML_ID = "{http://www.w3.org/XML/1998/namespace}id"


def read_tei(tei: Element, name: str) -> Paper:
    abstracts = tei.findall("{*}teiHeader/{*}profileDesc/{*}abstract")
    paragraphs = [
        p for part in abstracts for p in paragraphs_in(part, _dialect(), ("Abstract", None))
    ]
    for part in tei.findall("{*}text/*"):
        paragraphs += paragraphs_in(part, _dialect())
    entries = tei.findall("{*}text//{*}listBibl/{*}biblStruct")
    about = "{*}teiHeader/{*}fileDesc/{*}"
    source = tei.find(f"{about}sourceDesc/{{*}}biblStruct")
    own = Reference() if source is None else _reference(source)
    return Paper(
        id=name,
        paragraphs=tuple(paragraphs),
        references={
            entry.get(_XML_ID, f"b{n}"): _reference(entry) for n, entry in enumerate(entries)
        },
        title=text_of(tei.find(f"{about}titleStmt/{{*}}title")) or own.title,
        year=own.year or _year(tei.find(f"{about}publicationStmt/{{*}}date")),
        doi=own.doi,
    )


def _dialect() -> Dialect:
    return Dialect(
        division={"div"},
        heading="head",
        blocks={"p", "item", "figDesc"},
        asides={"figure", "note"},
        spaced={"s", "lb", "formula", "label"},
        row="row",
        is_silent=_is_silent,
        cited_by=_cited_by,
        place_of=partial(_place_of, Outline()),
    )


def _is_silent(element: Element, tag: str) -> bool:
    return tag in ("formula", "label", "listBibl", "listOrg") or element.get("type") == "foot"


def _cited_by(element: Element, tag: str) -> tuple[str, ...] | None:
    if tag != "ref" or element.get("type") != "bibr":
        return None
    return tuple(target.lstrip("#") for target in element.get("target", "").split())


def _place_of(outline: Outline, heads: list[Element]) -> Place:
    headings = [text_of(head) or "" for head in heads]
    if len(heads) > 1:
        return headings[-1], section_of(*headings)
    return headings[0], outline.enter(headings[0], heads[0].get("n"))


def _reference(entry: Element) -> Reference:
    titles = ("{*}analytic/{*}title", "{*}monogr/{*}title[@level='m']")
    dois = (doi_in(id.text) for id in entry.iter("{*}idno") if id.get("type", "").upper() == "DOI")
    links = (doi_in(link.get("target")) for link in entry.iter("{*}ptr"))
    return Reference(
        next(filter(None, (text_of(entry.find(path)) for path in titles)), None),
        next(filter(None, map(_year, entry.iter("{*}date"))), None),
        next(filter(None, dois), None) or next(filter(None, links), None),
    )


def _year(date: Element | None) -> int | None:
    return None if date is None else year_of(date.get("when") or date.text)
