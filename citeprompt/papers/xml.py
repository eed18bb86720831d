"""Parsing XML safely, and telling JATS from TEI."""

from html import unescape
from typing import Any

from lxml import etree

from citeprompt.errors import InputError
from citeprompt.files import NOT_UTF8
from citeprompt.papers.jats import read_jats
from citeprompt.papers.paper import Paper
from citeprompt.papers.prose import Element, tag_of
from citeprompt.papers.tei import read_tei

_FRONTS = {"front", "teiHeader"}
_LONGEST_ENTITY = 200  # characters


def read_xml(data: bytes, name: str) -> list[Paper]:
    """The papers of a file: one, unless it is a set such as NCBI's efetch returns."""
    root = _parse(data, name)
    readers = {"article": read_jats, "TEI": read_tei}
    found = [root] if tag_of(root) in readers else list(root.iter("{*}article", "{*}TEI"))
    papers = [element for element in found if any(tag_of(part) in _FRONTS for part in element)]
    if tag_of(root) not in readers and not papers:
        raise InputError(f"this is XML, but not JATS or TEI: its root is <{tag_of(root)}>.", name)
    if len(papers) < 2:
        element = papers[0] if papers else root
        return [readers[tag_of(element)](element, name)]
    return [readers[tag_of(paper)](paper, f"{name}#{n}") for n, paper in enumerate(papers, 1)]


class _Nothing(etree.Resolver):
    """Stands in for every DTD, which libxml2 would otherwise look for on the disk."""

    def resolve(self, url: str, id: str, context: Any) -> Any:  # type: ignore[override]
        return self.resolve_string("", context, base_url=None)


def _parse(data: bytes, name: str) -> Element:
    # Nothing is fetched or expanded; libxml2 itself refuses nesting over 256 deep.
    parser = etree.XMLParser(
        resolve_entities=False, no_network=True, remove_comments=True, remove_pis=True,
        collect_ids=False,
    )  # fmt: skip
    parser.resolvers.add(_Nothing())
    start = data.removeprefix(b"\xef\xbb\xbf").lstrip()
    try:
        root = etree.fromstring(start if start.startswith(b"<?xml") else data, parser)
    except etree.XMLSyntaxError as error:
        message = str(error.msg).splitlines()[0].partition(", line ")[0]
        cause = NOT_UTF8 if "encoding" in message else f"this is not well-formed XML ({message})."
        raise InputError(cause, name, error.lineno) from None
    _spell_entities(root)
    return root


def _spell_entities(root: Element) -> None:
    """Put in the characters that "&ndash;" and its like stand for, which live in unread DTDs."""
    dtd: Any = root.getroottree().docinfo.internalDTD
    declared = {entity.name: entity.content or "" for entity in dtd.iterentities()} if dtd else {}
    entities: list[Any] = list(root.iter(etree.Entity))
    for entity in entities:
        spelled = etree.Element("entity")
        spelled.text = unescape(declared.get(entity.name, entity.text)[:_LONGEST_ENTITY])
        spelled.tail = entity.tail
        entity.getparent().replace(entity, spelled)
