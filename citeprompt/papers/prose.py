"""Paragraphs and their markers out of an XML tree. JATS and TEI differ only in their tags."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TypeAlias

from lxml import etree

from citeprompt.papers.paper import Marker, Paragraph
from citeprompt.papers.references import tidy

Element: TypeAlias = etree._Element
Place: TypeAlias = tuple[str | None, str | None]  # a heading and its section


@dataclass(frozen=True, slots=True)
class Dialect:
    """What each tag does. Any other is inline, like italics."""

    division: set[str]
    heading: str
    blocks: set[str]  # break the paragraph
    asides: set[str]  # figures, tables and notes, which may stand in the middle of a sentence
    spaced: set[str]
    row: str
    is_silent: Callable[[Element, str], bool]  # left out, unless it holds a marker
    cited_by: Callable[[Element, str], tuple[str, ...] | None]  # None for what is not a marker
    place_of: Callable[[list[Element]], Place]  # given the headings around, outermost first


def tag_of(element: Element) -> str:
    return str(element.tag).rpartition("}")[2]


def text_of(element: Element | None) -> str | None:
    if element is None:
        return None
    return tidy(etree.tostring(element, method="text", encoding="unicode", with_tail=False))


def paragraphs_in(
    element: Element, dialect: Dialect, place: Place | None = None
) -> list[Paragraph]:
    """The prose under an element. With a `place`, its own headings don't count."""
    prose = _Prose(dialect, place or (None, None), fixed=place is not None)
    prose.read_contents(element)
    prose.end_paragraph()
    return prose.paragraphs


@dataclass(slots=True)
class _Prose:
    dialect: Dialect
    place: Place
    fixed: bool
    paragraphs: list[Paragraph] = field(default_factory=list)
    headings: list[Element] = field(default_factory=list)
    parts: list[str] = field(default_factory=list)
    length: int = 0
    markers: list[Marker] = field(default_factory=list)
    asides: list[Paragraph] = field(default_factory=list)  # wait for their paragraph to end

    def add(self, text: str | None) -> None:
        if text:
            self.parts.append(text)
            self.length += len(text)

    def end_paragraph(self, only_citing: bool = False) -> None:
        text = "".join(self.parts)
        if self.markers or (text.strip() and not only_citing):
            self.paragraphs.append(Paragraph(text, *self.place, tuple(self.markers)))
        self.paragraphs += self.asides
        self.parts, self.length, self.markers, self.asides = [], 0, [], []

    def read_contents(self, element: Element) -> None:
        self.add(element.text)
        for child in element:
            self.read(child)
            self.add(child.tail)

    def read(self, element: Element) -> None:
        dialect, tag = self.dialect, tag_of(element)
        if (ids := dialect.cited_by(element, tag)) is not None:
            start = self.length
            self.add(text_of(element))
            self.markers.append(Marker(start, self.length, ids))
        elif dialect.is_silent(element, tag) and not self.cites(element):
            self.add(" " if tag in dialect.spaced else "")
        elif tag in dialect.division:
            self.read_division(element)
        elif tag in dialect.asides:
            self.asides += paragraphs_in(element, dialect, self.place)
        elif tag == dialect.row:
            self.read_row(element)
        elif tag in dialect.blocks or tag == dialect.heading:
            self.end_paragraph()
            self.read_contents(element)
            self.end_paragraph(only_citing=element in self.headings)
        else:
            self.read_contents(element)
            self.add(" " if tag in dialect.spaced else "")

    def read_division(self, element: Element) -> None:
        self.end_paragraph()
        outer, depth = self.place, len(self.headings)
        heading = next((child for child in element if tag_of(child) == self.dialect.heading), None)
        if heading is not None and text_of(heading):
            self.headings.append(heading)
            if not self.fixed:
                self.place = self.dialect.place_of(self.headings)
        self.read_contents(element)
        self.end_paragraph()
        self.place = outer
        del self.headings[depth:]

    def read_row(self, row: Element) -> None:
        """A table's row is one line, since a cell often holds a marker alone. Most cite nothing."""
        self.end_paragraph()
        if not self.cites(row):
            return
        for cell in row:
            for part in paragraphs_in(cell, self.dialect, self.place):
                self.add(" | " if self.length else "")
                shift = self.length
                self.markers += (
                    Marker(m.start + shift, m.end + shift, m.reference_ids) for m in part.markers
                )
                self.add(part.text)
        self.end_paragraph()

    def cites(self, element: Element) -> bool:
        return any(self.dialect.cited_by(e, tag_of(e)) is not None for e in element.iter())
