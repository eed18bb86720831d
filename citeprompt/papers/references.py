"""Titles, years and DOIs, from the loose values that sources give."""

import re

from citeprompt.papers.paper import Reference

YEAR = r"(?:1[5-9]|20)\d\d"
_YEAR = re.compile(rf"(?<!\d){YEAR}(?!\d)")
# In running text, not a page, a volume or a part of an arXiv number.
_LONE_YEAR = re.compile(rf"(?<![\d/–-])(?<!\d[.:]){YEAR}(?![\d/–]|[.-]\d)")
_DOI = re.compile(r"10\.\d{4,9}(?:\.\d{1,9}){0,3}/[^\s\"{}]+")


def reference(title: object = None, year: object = None, doi: object = None) -> Reference:
    return Reference(tidy(title), year_of(year), doi_in(doi))


def tidy(text: object) -> str | None:
    """Text on one line; None for anything else, and for none."""
    return " ".join(text.split()) or None if isinstance(text, str) else None


def year_of(date: object) -> int | None:
    """The year of a date field: 2018, "2018a", "2018-01-31"."""
    match = _YEAR.search(str(date))
    return int(match[0]) if match else None


def year_in(entry: str) -> int | None:
    """The year of a whole bibliography entry: the one in brackets, else the last."""
    bracketed = re.search(rf"\(({YEAR})[a-z]?\)", entry)
    years = [bracketed[1]] if bracketed else _LONE_YEAR.findall(_DOI.sub("", entry))
    return int(years[-1]) if years else None


def doi_in(text: object) -> str | None:
    match = _DOI.search(text) if isinstance(text, str) else None
    if not match:
        return None
    doi = match[0].rstrip(".,;]>")
    return doi[:-1] if doi.endswith(")") and doi.count(")") > doi.count("(") else doi
