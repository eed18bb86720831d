"""The record that papers and tables both produce, and that every backend consumes."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Citation:
    """A citing sentence, and what is known about it."""

    text: str
    start: int | None = None  # the target marker is text[start:end]
    end: int | None = None
    heading: str | None = None  # the author's own words
    section: str | None = None  # one of sections.SECTIONS
    paper: str | None = None  # the citing paper
    paper_year: int | None = None
    reference_id: str | None = None
    reference_title: str | None = None
    reference_year: int | None = None
    reference_doi: str | None = None
    reference_abstract: str | None = None
    label: str | None = None
