"""Typesets the citations of LaTeX and Markdown, whose sources hold only keys."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from citeprompt.papers.bibliography import Entry
from citeprompt.papers.paper import Marker, Paper, Paragraph, Reference
from citeprompt.papers.references import doi_in, tidy, year_of
from citeprompt.sections import section_of

# Private-use characters carry a marker through the conversion to plain text.
PLACEHOLDER = re.compile("\ue000(\\d+)\ue001")
RESERVED = re.compile("[\ue000-\ue002\U000f0000-\U000fffff]")


@dataclass(frozen=True, slots=True)
class Cited:
    key: str
    before: str = ""  # "see"
    after: str = ""  # "p. 5"


@dataclass(slots=True)
class Manuscript:
    """Collects headings and paragraphs in reading order."""

    entries: Mapping[str, Entry]
    numeric: bool
    _numbers: dict[str, int] = field(default_factory=dict)
    _markers: list[tuple[str, str]] = field(default_factory=list)  # what is shown, and the key
    _headings: dict[int, str] = field(default_factory=dict)  # by level
    _paragraphs: list[Paragraph] = field(default_factory=list)

    _begun: bool = False  # whether any section has gone before

    def __post_init__(self) -> None:
        self._numbers = {key: number for number, key in enumerate(self.entries, 1)}
        self.numeric = self.numeric or not any(entry.authors for entry in self.entries.values())

    def bracketed(self, works: Sequence[Cited], bare: bool = False) -> str:
        """Stands for "(see Smith, 2000; Li et al., 2001, p. 5)" or "[1, 2]"."""
        items = []
        for work in works:
            number, authors, year = self._facts(work.key)
            shown = number if self.numeric else ", ".join(filter(None, [authors, year]))
            item = f"{work.before} {self._mark(shown, work.key)}".lstrip()
            items.append(f"{item}, {work.after}" if work.after else item)
        if self.numeric:
            return f"[{', '.join(items)}]"
        return "; ".join(items) if bare else f"({'; '.join(items)})"

    def in_text(self, work: Cited, authors_shown: bool = True, year_shown: bool = True) -> str:
        """Stands for "Smith (2000)" or "Smith [1]", or for either half."""
        _, authors, year = self._facts(work.key)
        if self.numeric:
            named = authors_shown and authors != work.key
            return f"{authors} " * named + self.bracketed([work])
        parts = [authors * authors_shown, f"({year})" if year and year_shown else ""]
        shown = self._mark(" ".join(filter(None, parts)) or authors, work.key)
        return f"{shown} ({work.after})" if work.after else shown

    def heading(self, level: int, text: str) -> None:
        self._headings = {outer: name for outer, name in self._headings.items() if outer < level}
        self._headings[level] = self._typeset(text)[0]
        if PLACEHOLDER.search(text):
            self.paragraph(text)

    def paragraph(self, text: str) -> None:
        text, markers = self._typeset(text)
        headings = list(self._headings.values())
        section = section_of(*headings)
        self._begun |= section not in (None, "conclusion")
        if section == "conclusion" and not self._begun and headings[0].lower() == "summary":
            section = "introduction"  # as JOSS papers open
        if text:
            heading = headings[-1] if headings else None
            self._paragraphs.append(Paragraph(text, heading or None, section, markers))

    def paper(self, name: str, title: str | None, date: str | None, doi: str | None) -> Paper:
        references = {key: entry.reference for key, entry in self.entries.items()}
        paragraphs = tuple(self._paragraphs)
        return Paper(name, paragraphs, references, tidy(title), year_of(date), doi_in(doi))

    def _facts(self, key: str) -> tuple[str, str, str]:
        entry = self.entries.get(key) or Entry(Reference())
        number = self._numbers.setdefault(key, len(self._numbers) + 1)
        return str(number), entry.authors or key, str(entry.reference.year or "")

    def _mark(self, shown: str, key: str) -> str:
        self._markers.append((shown, key))
        return f"\ue000{len(self._markers) - 1}\ue001"

    def _typeset(self, text: str) -> tuple[str, tuple[Marker, ...]]:
        parts, markers, length = PLACEHOLDER.split(" ".join(text.split())), [], 0
        for index, part in enumerate(parts):
            if index % 2:
                parts[index], key = self._markers[int(part)]
                markers.append(Marker(length, length + len(parts[index]), (key,)))
            length += len(parts[index])
        return "".join(parts), tuple(markers)
