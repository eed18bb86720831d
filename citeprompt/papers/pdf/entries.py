"""The authors, title, year and DOI in the text of one entry of a reference list."""

import re
from dataclasses import dataclass

from citeprompt.papers.paper import Reference
from citeprompt.papers.pdf.lines import CAPITAL

PARTICLE = r"(?:v[ao]n|de[nrl]?|della|d[aiou]s?|l[ae]|te[nr]|al|el|bin|zu[mr]?)"
NAME = rf"(?:(?:d['’]|[ae]l-)?{CAPITAL}[\w'’-]{{1,40}}+)"
YEAR = r"(?:1[6-9]|20)\d\d"

_SURNAME = rf"(?:{PARTICLE} ){{0,2}}{NAME}(?: (?:{PARTICLE} ){{0,2}}{NAME}){{0,2}}"
_DOTTED = rf"(?:{CAPITAL}[a-z]?(?:-\w)?\.(?:[ -]{{0,2}}(?:{CAPITAL}|(?<=-)\w)\.){{0,3}})"
_BARE = rf"{CAPITAL}(?:[ -]?{CAPITAL}){{0,3}}(?=[,.:;]| \(| \d| and | & | et al)"
_JUNIOR = r"(?:,? (?:[JS]r\b\.?|II+\b|\d[nr]d\b))?"
_AND = r"(?:[,;]? (?:and|&|AND) |,? (?:… ?|\. ?\. ?\. ?)(?:& )?|[,;] ?)"
_INVERTED = rf"{_SURNAME}{_JUNIOR},? {_DOTTED}(?: {PARTICLE}\b)?{_JUNIOR}"  # Doe, J. A.
_VANCOUVER = rf"{_SURNAME},? {_BARE}{_JUNIOR}"  # Doe JA
_INITIALS_FIRST = rf"{_DOTTED} ?{_SURNAME}{_JUNIOR}"  # J. A. Doe
_IN_FULL = rf"(?:(?:{NAME}|{_DOTTED}|{CAPITAL}|{PARTICLE}) ){{1,5}}{NAME}{_JUNIOR}"  # Jane A. Doe
_CHICAGO = rf"{_SURNAME}, {NAME}(?: {NAME})?(?: {_DOTTED})?"  # Doe, Jane A.
_ET_AL = r"(?:[,;]? (?:et\.? al\b|and (?:\d+ )?others))?(?:,? \(?(?:[Ee]ds?\b\.?|editors?)\)?)?"
_AUTHOR_LISTS = [
    re.compile(rf"{first}(?:{_AND}(?:{rest}))*{_ET_AL}")
    for first, rest in [
        (_INVERTED, f"{_INVERTED}|{_INITIALS_FIRST}"),
        (_VANCOUVER, _VANCOUVER),
        (_INITIALS_FIRST, _INITIALS_FIRST),
        (_CHICAGO, _IN_FULL),
        (_IN_FULL, _IN_FULL),
    ]
]
_DATE = rf"(?P<year>{YEAR})(?P<letter>[a-z]\b)?"
_DATE_AFTER_AUTHORS = re.compile(
    rf"(?:\(|(?<=[.,] )|(?<=[A-Z] ))(?:{_DATE}(?:, [^()]{{1,20}}(?=\)))?|n\.d\.|[Ii]n press)"
    r"(?:\)[.,:]?|[.,:]|(?= ))\s*"
)
_ANY_DATE = re.compile(rf"(?<![\w/–-])(?<!\d[.:]){_DATE}(?![\d–]|-\d{{3}}|\.\d)")
_ADDRESS = re.compile(r"(?i)(?:https?://|www\.|doi:? ?|arxiv: ?)\S+|(?:accessed|retrieved)\b.{,25}")
_DOI = re.compile(r"\b10\.\d{4,9}/[^\s\"]+")
_QUOTED = re.compile(r"[“\"‘„]{1,2}(.{4,400}?)[,.]?(?:[”\"“]|’’|’(?!\w))")
_TITLE_END = re.compile(
    r"(?<!\bvs)(?<!\b[A-Z])(?<!\be\.g)(?<!\bi\.e)\.(?: |$)|(?<=\b[A-Z])\. (?=[A-Z])"
    rf"|(?<=[?!]) (?=In\b|arXiv|[^.?]*\d)|,? \(?{YEAR}\)?\.?$|,? (?:https?:|doi:)| \[\w"
)
_JOURNAL = re.compile(rf"(?:(?:{CAPITAL}\w*\.?|of|and|&) ?){{1,7}}+,? ?\(?\d+\)?[,;: (]+\w?\d")
_LONGEST = 3000  # characters of an entry that are looked at


@dataclass(frozen=True, slots=True)
class Entry:
    label: str | None  # "12" or "Knu84"
    authors: str
    letter: str  # the "b" of "2010b"
    reference: Reference


def parse_entry(text: str, label: str | None = None) -> Entry:
    text = text[:_LONGEST]
    end = authors_end(text) or len(re.split(r"\. |: | \(|, [“\"]", text, maxsplit=1)[0])
    date = _DATE_AFTER_AUTHORS.search(text)
    if date and _only_names(text[end : date.start()]) and len(text) > date.end():
        end, rest = date.start(), text[date.end() :]
    else:
        rest = text[end:].lstrip(".,:; ")
        bare = _ADDRESS.sub("", text)
        dates = list(_ANY_DATE.finditer(bare)) or list(_ANY_DATE.finditer(text))
        # Titles and page numbers look like years too, but are not set off as the year is.
        set_off = [m for m in dates if bare[m.end() : m.end() + 1] in (")", ";")]
        date = (set_off or dates)[-1] if dates else None
    commas = text[end : end + 1] == "," and bool(re.match(_DOTTED, text))
    year = int(date["year"]) if date and date["year"] else None
    letter = (date and date["letter"]) or ""
    return Entry(label, text[:end], letter, Reference(_title(rest, commas), year, doi_in(text)))


def authors_end(text: str) -> int:
    """Where the list of authors that opens `text` ends; 0 if it opens with none."""
    ends = [match.end() for pattern in _AUTHOR_LISTS if (match := pattern.match(text))]
    # Capitalised words of a title pass for names in full, so the other forms come first.
    return next((end for end in ends if re.match(r"\.|[,:;. ] ?(?!and |& )", text[end:])), 0)


def doi_in(text: str) -> str | None:
    found = _DOI.search(text)
    doi = found[0].rstrip(".,;:]>") if found else ""
    return (doi[:-1] if doi.count(")") > doi.count("(") else doi) or None


def _only_names(text: str) -> bool:
    words = re.findall(r"\b[a-z]{4,}|\d+|[A-Za-z]{3}\. [A-Z]\w", text)
    return set(words) <= {"others", "editor", "editors"}


def _title(text: str, commas: bool) -> str | None:
    """The title that opens `text`, in a style that parts its fields by commas or by stops."""
    if (quoted := _QUOTED.match(text)) and not re.match(r":| (?!in )[a-z]", text[quoted.end() :]):
        return quoted[1].strip()
    if _JOURNAL.match(text):
        return None  # physics and chemistry give none
    title = _TITLE_END.split(text, maxsplit=1)[0]
    if commas:
        title = re.split(rf", (?={CAPITAL}|in\b|arXiv|vol\.|\d)", title, maxsplit=1)[0]
    title = title.strip(" ,;:")
    return title if len(title) > 3 and not _ADDRESS.match(title) else None
