"""One citation row, as summaries show it.

A classified table keeps the user's own columns, so any key may be absent or hold anything.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from citeprompt.data.columns import whole_number
from citeprompt.report.tally import doi_of
from citeprompt.sections import SUBHEADING, section_of

MAX_CHARACTERS = 2000  # of any one text, so that a page's size has a bound
_YEARS = range(1500, 2200)


@dataclass(frozen=True)
class Mention:
    text: str
    span: tuple[int, int] | None  # the marker in the text
    paper: str
    heading: str
    section: str | None
    key: str  # what mentions of one reference share within a paper; empty where it is unknown
    reference: str
    doi: str
    intent: str | None
    confidence: float | None


def mention_of(row: Mapping[str, Any], intent: str | None) -> Mention:
    text, key = text_in(row, "text"), text_in(row, "reference_id")
    doi = doi_of(row.get("reference_doi")) or ""
    start, end = whole_number(row.get("start")), whole_number(row.get("end"))
    reference = reference_name(
        text_in(row, "reference_title") or doi or key, row.get("reference_year")
    )
    return Mention(
        text=text,
        span=(start, end) if start is not None and end and 0 <= start < end <= len(text) else None,
        paper=text_in(row, "paper"),
        heading=text_in(row, "heading").replace(SUBHEADING, " › "),
        section=section_in(row),
        key=key or doi or reference,
        reference=reference,
        doi=doi,
        intent=intent,
        confidence=row.get("confidence") if intent else None,
    )


def text_in(row: Mapping[str, Any], key: str) -> str:
    value = row.get(key)
    return _clipped("" if value is None or value != value else str(value))


def _clipped(text: str) -> str:
    return text if len(text) <= MAX_CHARACTERS else text[:MAX_CHARACTERS] + "…"


def section_in(row: Mapping[str, Any]) -> str | None:
    return section_of(text_in(row, "section")) or section_of(text_in(row, "heading"))


def year_of(value: Any) -> int | None:
    return year if (year := whole_number(value)) and year in _YEARS else None


def reference_name(title: str, year: Any) -> str:
    return _clipped(title) + (f" ({year_of(year)})" if title and year_of(year) else "")
