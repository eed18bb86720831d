"""Sections for formats that list their headings flat, with at most a number to nest them."""

import re

from citeprompt.sections import section_of

_LEADING_NUMBER = re.compile(r"\d{1,2}(?:\.\d{1,2})*(?=\.?\s)|(?:[IVX]{1,4}|[A-H])(?=\.\s)")
_BACK_MATTER = re.compile(
    r"acknowledg|funding|appendix|^references|contributions?$|availability|interests?$|"
    r"^supplementa|^abstract",
    re.IGNORECASE,
)
# Journals that don't number headings put subsections under these, and seldom under the others.
_SUBDIVIDED = {"methodology", "evaluation", "results", "discussion"}
_MAIN_HEADING_WORDS = 4


class Outline:
    """Follows one paper's headings in reading order."""

    def __init__(self) -> None:
        self._numbered: dict[tuple[str, ...], str] = {}
        self._top = ""  # the number of the main section that we are in
        self._around: str | None = None  # the section that an unnumbered heading falls in

    def enter(self, heading: str, number: str | None = None) -> str | None:
        """The section of the text under this heading."""
        if not number and (written := _LEADING_NUMBER.match(heading)):
            number = written[0]
        parts = tuple(re.findall(r"\w+", number or ""))[:8]
        if not parts:
            return self._unnumbered(heading)
        if re.fullmatch("[IVX]+", self._top) and re.fullmatch("[A-H]", parts[0]):
            parts = (self._top, *parts)  # IEEE's "II", then "A", "B"
        self._top, self._numbered[parts] = parts[0], heading
        lineage = (self._numbered.get(parts[: depth + 1]) for depth in range(len(parts)))
        self._around = section_of(*lineage)
        return self._around

    def _unnumbered(self, heading: str) -> str | None:
        if _BACK_MATTER.search(heading):
            self._around = None
        section = section_of(heading, self._around)
        if not self._top and section != self._around:
            if self._around and len(heading.split()) > _MAIN_HEADING_WORDS:
                return self._around
            self._around = section if section in _SUBDIVIDED else None
        return section
