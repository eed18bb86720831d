"""The authors, title, year and DOI in the text of one entry of a reference list."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from citeprompt.papers.paper import Reference
from citeprompt.papers.references import YEAR, doi_in

CAPITAL = "[" + "".join(filter(str.isupper, map(chr, range(0x250)))) + "Α-ΩЀ-Я]"
PARTICLE = r"(?:v[ao]n|de[nrl]?|della|d[aiou]s?|l[ae]|te[nr]|al|el|bin|zu[mr]?)"
NAME = rf"(?:(?:d['’]|[ae]l-)?{CAPITAL}[\w'’-]{{1,40}}+)"
MONTH = (
    r"(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)(?:r?uary|ch|il|e|y|ust|t|[eot]*m?ber)?"
)
SAME_AUTHORS = re.compile(r"[—–_-]{2,}")

_SURNAME = rf"(?:{PARTICLE} ){{0,2}}{NAME}(?: (?:{PARTICLE} ){{0,2}}{NAME}){{0,2}}"
_DOTTED = rf"(?:{CAPITAL}[a-z]?(?:-\w)?\.(?:[ -]{{0,2}}(?:{CAPITAL}|(?<=-)\w)\.){{0,3}})"
_BARE = rf"{CAPITAL}(?:[ -]?{CAPITAL}){{0,3}}(?=[,.:;]| \(| \d| and | & | et al| [JS]r\b)"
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
_AFTER_AUTHORS = re.compile(r"[.:]|,? [(\d]|[,;] (?!and |& )|(?<=\.) (?!and |& )")
_DATE = rf"(?P<year>{YEAR})(?P<letter>[a-z]\b)?"
_DATE_AFTER_AUTHORS = re.compile(
    rf"(?:\(|(?<=[.,] )|(?<=[A-Z] ))(?:{_DATE}(?:, [^()]{{1,20}}(?=\)))?|n\.d\.|[Ii]n press)"
    r"(?:\)[.,:]?|[.,:]|(?= ))\s*"
)
_ANY_DATE = re.compile(rf"(?<![\w/–-])(?<!\d[.:]){_DATE}(?![\d–]|-\d{{3}}|\.\d)")
_ADDRESS = re.compile(r"(?i)(?:https?://|www\.|doi:? ?|arxiv: ?)\S+|(?:accessed|retrieved)\b.{,25}")
_QUOTED = re.compile(r"[“\"‘„]{1,2}(.{4,400}?)[,.]?(?:[”\"“]|’’|’(?!\w))")
_TITLE_END = re.compile(
    r"(?<!\bvs)(?<!\b[A-Z])(?<!\be\.g)(?<!\bi\.e)\.(?: |$)|(?<=\b[A-Z])\. (?=[A-Z])"
    rf"|(?<=[?!]) (?=In\b|arXiv|(?:(?:{CAPITAL}[\w.]*|of|and|in|the|&),? ){{1,9}}\(?\d)"
    rf"|[,;] {YEAR}\.|,? \(?{YEAR}\)?\.?$|,? (?:https?:|doi:)| \[\w"
    r"|,? \(?(?:\d+(?:st|nd|rd|th)\.? ed|[Vv]ol\.)"
)
_JOURNAL = re.compile(rf"(?:(?:{CAPITAL}\w*\.?|of|and|&) ?){{1,7}}+,? ?\(?\d+\)?[,;: (]+\w?\d")
_LONGEST = 3000  # characters of an entry that are looked at


@dataclass(frozen=True, slots=True)
class Entry:
    authors: str
    letter: str  # the "b" of "2010b"
    reference: Reference
    label: str | None = None  # "12" or "Knu84"


def parse_entry(text: str) -> Entry:
    return parse_entries([text])[0]


def parse_entries(texts: Sequence[str]) -> list[Entry]:
    """The entries of one list, whose usual form of names settles the doubtful ones.

    "Ann B. Doe. Title" and "Ann B. Tidy Data. Journal" can't be told apart alone.
    """
    texts = [text[:_LONGEST] for text in texts]
    votes = Counter(max(ends, key=ends.__getitem__) for ends in map(_author_ends, texts) if ends)
    usual = [form for form, _ in votes.most_common(1)]
    entries: list[Entry] = []
    for text in texts:
        if entries and (dash := SAME_AUTHORS.match(text)):
            text = entries[-1].authors.rstrip("., ") + text[dash.end() :]
        ends = _author_ends(text)
        end = next((ends[form] for form in (*usual, *ends) if form in ends), 0)
        entries.append(_entry(text, end or _body_end(text)))
    return entries


def opens_with_authors(text: str) -> bool:
    return bool(_author_ends(text[:_LONGEST] + "."))


def _entry(text: str, end: int) -> Entry:
    after_comma = text[end : end + 1] == ","
    date = _DATE_AFTER_AUTHORS.search(text)
    if date and _only_names(text[end : date.start()]) and len(text) > date.end():
        end, rest, after_comma = date.start(), text[date.end() :], date[0].endswith(", ")
    else:
        rest = text[end:].lstrip(".,:; ")
        bare = _ADDRESS.sub("", text)
        dates = list(_ANY_DATE.finditer(bare)) or list(_ANY_DATE.finditer(text))
        # Titles and page numbers look like years too, but are not set off as the year is.
        set_off = [m for m in dates if bare[m.end() : m.end() + 1] in (")", ";")]
        date = (set_off or dates)[-1] if dates else None
    title = _title(rest, after_comma, bool(re.match(_DOTTED, text)))
    year = int(date["year"]) if date and date["year"] else None
    letter = (date and date["letter"]) or ""
    return Entry(text[:end], letter, Reference(title, year, doi_in(text)))


def _author_ends(text: str) -> dict[re.Pattern[str], int]:
    """Where the list of authors that opens `text` ends, for each form of names that fits it."""
    matches = (form.match(text) for form in _AUTHOR_LISTS)
    return {m.re: m.end() for m in matches if m and _AFTER_AUTHORS.match(text, m.end())}


def _body_end(text: str) -> int:
    """Where the name of an organisation ends; 0 if a title opens the entry."""
    opening = re.split(r"(?<=\w\w)\. |: | \(|, [“\"]", text, maxsplit=1)[0]
    return len(opening) if len(re.findall(r" [a-z]{4}", opening)) < 3 else 0


def _only_names(text: str) -> bool:
    if re.search(r"\d|[A-Za-z]{3}\. [A-Z]\w", text):
        return False
    words = set(re.findall(r"\b[a-z]{4,}", text)) - {"others", "editor", "editors"}
    return len(words) <= text.count(",") // 3


def _title(text: str, after_comma: bool, initials_first: bool) -> str | None:
    """The title that opens `text`, which is the entry from the end of the authors and date."""
    if (quoted := _QUOTED.match(text)) and not re.match(r":| (?!in )[a-z]", text[quoted.end() :]):
        return quoted[1].strip()
    title = _TITLE_END.split(text, maxsplit=1)[0]
    journal = _JOURNAL.match(text)
    if journal and (after_comma or len(title) < 6 or journal.end() <= len(title)):
        return None  # physics and chemistry give none
    if after_comma and initials_first:  # a style that parts all its fields by commas
        title = re.split(rf", (?={CAPITAL}|in\b|arXiv|\d)", title, maxsplit=1)[0]
    title = title.strip(" ,;:")
    return title if re.search(r"[^\W\d]{4}", title) and not _ADDRESS.match(title) else None
