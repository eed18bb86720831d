"""The one shape that every paper format is read into."""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True, slots=True)
class Reference:
    title: str | None = None
    year: int | None = None
    doi: str | None = None


@dataclass(frozen=True, slots=True)
class Marker:
    """A citation marker, `text[start:end]` of its paragraph, and the works that it cites."""

    start: int
    end: int
    reference_ids: tuple[str, ...] = ()  # three for "[2–4]"; none if it is linked to nothing


@dataclass(frozen=True, slots=True)
class Paragraph:
    text: str
    heading: str | None = None  # the nearest heading, in the author's words
    section: str | None = None  # from sections.section_of, given the heading and its parents
    markers: tuple[Marker, ...] = ()  # in order, never overlapping


@dataclass(frozen=True, slots=True)
class Paper:
    id: str
    paragraphs: tuple[Paragraph, ...]
    references: Mapping[str, Reference] = field(default_factory=dict)  # by the source's own key
    title: str | None = None
    year: int | None = None
    doi: str | None = None
    fields_of_study: tuple[str, ...] = ()
