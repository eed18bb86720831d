"""What a table's columns mean, and the one way from a row to a `Citation`."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import fields
from functools import lru_cache
from typing import Any

from citeprompt.citation import Citation
from citeprompt.errors import InputError
from citeprompt.files import PathName
from citeprompt.sections import section_of

Row = dict[str, Any]

# The columns that can fill each field, the preferred one first. Nothing else reaches a model.
FIELDS = {
    "text": ("text", "string", "citation_context", "cleaned_cite_text"),
    "start": ("start", "citeStart"),
    "end": ("end", "citeEnd"),
    "span": ("cite_marker_offset",),
    "heading": ("heading", "section_name"),
    "section": ("section",),
    "paper": ("paper", "citing_paper_id", "core_id"),
    "paper_year": ("paper_year", "citing_paper_year"),
    "reference_id": ("reference_id", "cited_paper_id"),
    "reference_title": ("reference_title", "cited_paper_title", "cited_title"),
    "reference_year": ("reference_year", "cited_paper_year"),
    "reference_doi": ("reference_doi",),
    "reference_abstract": ("reference_abstract", "cited_abstract"),
    "label": ("label", "citation_class_label", "input_intent", "intent"),
}
_PLACEHOLDER = re.compile("@@CITATION|#AUTHOR_TAG")
_DESCRIPTIVE = [field.name for field in fields(Citation) if field.name != "label"]
_ABSENT = object()  # the name of a column that no row has


def column_key(name: object) -> str:
    """What two spellings of a column's name share: `sectionName`, `Section name`."""
    return re.sub(r"[\s_\ufeff-]+", "", str(name)).casefold()


_FIELD_OF = {column_key(name): field for field, names in FIELDS.items() for name in names}


def field_of(name: object) -> str | None:
    return _FIELD_OF.get(column_key(name))


def find_columns(names: Iterable[Any], path: PathName | None = None) -> dict[str, Any]:
    """For each field that the table has, the name of its column."""
    names = list(names)
    spelt: dict[str, list[Any]] = {}
    for name in names:
        spelt.setdefault(column_key(name), []).append(name)
    found = {}
    for field, known in FIELDS.items():
        matches = next(filter(None, (spelt.get(column_key(name)) for name in known)), [])
        if len(matches) > 1:
            both = f"{matches[0]!r} and {matches[1]!r}"
            raise InputError(f"the columns {both} both mean {field!r}. Rename one.", path)
        if matches:
            found[field] = matches[0]
    if "text" not in found:
        raise no_text_column(names, path)
    return found


def no_text_column(names: Iterable[object], path: PathName | None) -> InputError:
    seen = ", ".join(repr(str(name)[:40]) for name in list(names)[:12] if name is not None)
    return InputError(
        f"there is no text column ({f'found {seen}' if seen else 'the table is empty'}). "
        "Name the column of sentences 'text' in the header.",
        path,
    )


@lru_cache(maxsize=64)
def citation_reader(names: tuple[Any, ...]) -> Callable[[Mapping[Any, Any]], Citation]:
    """The function that makes a citation of a row with these columns, to train or to classify."""
    found = find_columns(names)
    column = {field: found.get(field, _ABSENT) for field in FIELDS}

    def read(row: Mapping[Any, Any]) -> Citation:
        cell = row.get
        text = cell(column["text"])
        if not isinstance(text, str):
            text = _words(text) or ""
        offsets = cell(column["start"]), cell(column["end"])
        start, end = _marker(text, _pair(cell(column["span"])) or offsets)
        heading = _words(cell(column["heading"]))
        return Citation(
            text=text,
            start=start,
            end=end,
            heading=heading,
            section=section_of(_words(cell(column["section"]))) or section_of(heading),
            paper=_words(cell(column["paper"])),
            paper_year=whole_number(cell(column["paper_year"])),
            reference_id=_words(cell(column["reference_id"])),
            reference_title=_words(cell(column["reference_title"])),
            reference_year=whole_number(cell(column["reference_year"])),
            reference_doi=_words(cell(column["reference_doi"])),
            reference_abstract=_words(cell(column["reference_abstract"])),
            label=_words(cell(column["label"])),
        )

    return read


def standard_reader(names: Iterable[str]) -> Callable[[Row], Citation]:
    """Like `citation_reader`, for rows of several tables that name their columns differently."""
    known = [name for name in names if field_of(name)]
    rank = list(_FIELD_OF)
    known.sort(key=lambda name: rank.index(column_key(name)), reverse=True)  # the preferred last
    usual = [(name, FIELDS[_FIELD_OF[column_key(name)]][0]) for name in known]
    read = citation_reader(tuple(spellings[0] for spellings in FIELDS.values()))
    return lambda row: read({new: row[old] for old, new in usual if row.get(old) is not None})


def standard_rows(rows: Iterable[Row], names: Iterable[str]) -> Iterator[Row]:
    """The rows with a citation's fields under their own names, as reports need them."""
    read = standard_reader(names)
    return (standard_row(row, read(row)) for row in rows)


def standard_row(row: Row, citation: Citation) -> Row:
    return row | {name: getattr(citation, name) for name in _DESCRIPTIVE}


def whole_number(cell: Any) -> int | None:
    """12, 12.0 and "12.0" are 12; anything else is no number."""
    if cell is None or type(cell) is int:
        return cell
    try:
        number = float(cell)
    except (TypeError, ValueError):
        return None
    return int(number) if number.is_integer() else None


def _words(cell: Any) -> str | None:
    if isinstance(cell, float):  # NaN is a gap, and a column with gaps turns 3 into 3.0
        cell = int(cell) if cell.is_integer() else cell if cell == cell else None
    return None if cell is None else str(cell).strip() or None


def _pair(cell: Any) -> tuple[Any, ...] | None:
    """ACL-ARC's [start, end], which a CSV file holds as text."""
    if isinstance(cell, str):
        cell = re.findall(r"-?[\d.]+", cell)
    return tuple(cell) if hasattr(cell, "__len__") and len(cell) == 2 else None


def _marker(text: str, offsets: tuple[Any, ...]) -> tuple[int, int] | tuple[None, None]:
    start, end = whole_number(offsets[0]), whole_number(offsets[1])
    if "@@" in text or "#" in text:
        spans = [match.span() for match in _PLACEHOLDER.finditer(text)]
        if spans and (start, end) not in spans:
            return spans[0]
    if start is not None and end is not None and 0 <= start < end <= len(text):
        return start, end
    return None, None
