"""Makes citation markers look alike to a model, whichever format and style they came in."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from string import ascii_lowercase

from citeprompt.papers.paper import Marker, Paragraph
from citeprompt.papers.references import YEAR
from citeprompt.papers.sentences import is_abbreviated

UNLINKED = ""  # in a marker's ids, stands for a number that leads to no reference
LONGEST_RANGE = 200  # works in one marker

_DASH = "–—−‒‐‑~-"
_NUMBER = r"(?:\d{1,3}|1[0-4]\d\d)[a-z]?(?!\d)"
_PUNCTUATION = rf"[ ,;()\[\]{_DASH}]"
_NUMERIC = re.compile(rf"{_PUNCTUATION}*+(?:{_NUMBER}{_PUNCTUATION}*+)++")
_JOINT = re.compile(rf"{_PUNCTUATION}{{0,8}}")
_SEPARATE = re.compile(r"[\])] ?[,;] ?[\[(]")  # "unlike [7], [8] uses" is two markers
_ITEM = re.compile(rf"(\d+[a-z]?)(?:[ \])]*[{_DASH}]+[ \[(]*(\d+[a-z]?))?")
_DASHED = re.compile(rf"[{_DASH}][ \[(]*$")
_YEAR_ONLY = re.compile(rf"[(\[]?{YEAR}[a-z]?(?: ?, ?(?:{YEAR})?[a-z]?)*+[)\]]?[,;]?")
_LATER_YEAR = re.compile(rf"(?:{YEAR}[a-z]?|[a-z])[)\]]?[,;]?")
_NAME = r"(?:(?:van|von|de[nrl]?|d[aiu]|l[ae]|ten?|Van|Von|De|Le) ){0,2}[^\W\da-z_][\w'’-]*"
_AUTHORS = re.compile(
    rf"(?<![\w'’-])(?!(?:In|Since|By|From|Until|See|The)\b){_NAME}"
    rf"(?: et\.? al\.?| (?:and|&) {_NAME})?(?:['’]s)?,? ?[(\[]?$"
)
_LOOSE = re.compile(r" (?=[,;)\]]|[.:](?: |$))|(?<=[(\[]) ")
_GLUED = re.compile(r"^([)\]]?) ?\.(?=[A-Z][a-z])")  # GROBID's "[3] .Next"
_INVISIBLE = re.compile("[\x00-\x08\x0e-\x1b\xad\u200b\ufeff]")


@dataclass(slots=True)
class _Piece:
    """A marker and the text that leads up to it. The last piece of a paragraph is text alone."""

    lead: str
    marker: str = ""
    ids: list[str] = field(default_factory=list)


class Numbering:
    """The place of each work in a paper's reference list."""

    def __init__(self, ids: Iterable[str]) -> None:
        self.ids = list(ids)
        self.numbers = {id: number for number, id in enumerate(self.ids, 1)}

    def works(self, marker: str, ids: list[str]) -> list[str]:
        """The works behind a numeric marker of which only the ends, or the first, are linked."""
        items = [
            [int(n.rstrip(ascii_lowercase)) for n in item if n] for item in _ITEM.findall(marker)
        ]
        written = [number for item in items for number in item]
        meant = [n for item in items for n in _spanned(item)]
        if not any(ids) or len(ids) >= len(meant) or len(ids) not in (1, len(written)):
            return ids
        linked = dict(zip(written, ids, strict=False))
        shifts = {self.numbers[id] - n for n, id in linked.items() if id in self.numbers}
        # The list's order is trusted if it fits the number, or fits two numbers alike.
        trusted = shifts == {0} or (len(shifts) == 1 and sum(map(bool, ids)) > 1)
        places = {n: n + min(shifts) for n in meant} if trusted else {}
        listed = {
            n: self.ids[place - 1] for n, place in places.items() if 0 < place <= len(self.ids)
        }
        return [linked.get(n) or listed.get(n, UNLINKED) for n in meant]


def _spanned(item: list[int]) -> Sequence[int]:
    return range(item[0], item[-1] + 1) if 0 < item[-1] - item[0] < LONGEST_RANGE else item


def normalized(paragraph: Paragraph, numbering: Numbering) -> Paragraph:
    """The paragraph with tidy white space, numbers as "[2–4]" and names as "Smith, 2000"."""
    pieces = _pieces(paragraph, numbering)
    groups = list(_grouped(pieces, numbering))
    for piece, following in pairwise(groups):
        if _NUMERIC.fullmatch(piece.marker):
            _bracket(piece, following)
        else:
            _name(piece, following)
    parts, markers, length = [], [], 0
    for index, piece in enumerate(groups):
        lead = _LOOSE.sub("", _GLUED.sub(r"\1. ", piece.lead))
        if piece.marker and lead[-1:] in ("(", "[") and lead[-2:-1].isalnum():
            lead = f"{lead[:-1]} {lead[-1]}"
        if not index:
            lead = lead.lstrip()
        elif lead[:1].isalnum():
            lead = f" {lead}"
        if piece.marker and (
            lead[-1:] in tuple(",;.)]") or lead[-1:].isalnum() or (index and not lead)
        ):
            lead += " "
        start = length + len(lead)
        length = start + len(piece.marker)
        parts += [lead, piece.marker]
        if piece.marker:
            markers.append(Marker(start, length, tuple(piece.ids)))
    return Paragraph("".join(parts).rstrip(), paragraph.heading, paragraph.section, tuple(markers))


def _pieces(paragraph: Paragraph, numbering: Numbering) -> list[_Piece]:
    pieces, done, spill = [], 0, ""
    for marker in paragraph.markers:
        written, ids = paragraph.text[marker.start : marker.end], list(marker.reference_ids)
        lead = spill + paragraph.text[done : marker.start] + " " * written[:1].isspace()
        shown, done, spill = _collapsed(written).strip(), marker.end, " " * written[-1:].isspace()
        if not shown or (shown.startswith("BIBREF") and shown[6:].isdigit()):
            shown = f"[{', '.join(str(numbering.numbers.get(id, '?')) for id in ids) or '?'}]"
        pieces.append(_Piece(_collapsed(lead), shown, ids or [UNLINKED]))
    return [*pieces, _Piece(_collapsed(spill + paragraph.text[done:]))]


def _collapsed(text: str) -> str:
    if not text.isprintable():
        text = _INVISIBLE.sub("", text)
    text = unicodedata.normalize("NFC", text)  # macOS may save "é" as two characters
    return " ".join(f"|{text}|".split())[1:-1]  # the bars keep a space at either end


def _grouped(pieces: list[_Piece], numbering: Numbering) -> Iterator[_Piece]:
    """Join "2", "–", "4" into a range; then "1" and "2–4", or "2000" and "2001", into a group."""
    ranges: list[_Piece] = []
    for piece in pieces:
        if (
            ranges
            and _continues(ranges[-1], piece)
            and _DASHED.search(ranges[-1].marker[-2:] + piece.lead)
        ):
            _join(ranges[-1], piece)
        else:
            ranges.append(piece)
    for piece in ranges:
        if _NUMERIC.fullmatch(piece.marker):
            piece.ids = numbering.works(piece.marker, piece.ids)
    group = ranges[0]
    for piece in ranges[1:]:
        if _continues(group, piece) or _adds_year(group, piece):
            _join(group, piece)
        else:
            yield group
            group = piece
    yield group


def _continues(group: _Piece, piece: _Piece) -> bool:
    return bool(
        _JOINT.fullmatch(piece.lead)
        and len(group.ids) < LONGEST_RANGE
        and _NUMERIC.fullmatch(piece.marker)
        and _NUMERIC.fullmatch(group.marker)
        and not _SEPARATE.search(group.marker[-2:] + piece.lead + piece.marker[0])
    )


def _adds_year(group: _Piece, piece: _Piece) -> bool:
    return bool(
        len(group.ids) < LONGEST_RANGE
        and _LATER_YEAR.fullmatch(piece.marker)
        and _YEAR_ONLY.fullmatch(group.marker)
        and (piece.lead.strip() or group.marker[-1]) == ","
    )


def _join(group: _Piece, piece: _Piece) -> None:
    group.marker += (piece.lead or " ") + piece.marker
    group.ids += piece.ids


def _depth(text: str) -> int:
    return text.count("[") + text.count("(") - text.count("]") - text.count(")")


def _bracket(piece: _Piece, following: _Piece) -> None:
    """Give a group of numbers one pair of brackets, and put it before the full stop."""
    marker = piece.marker.rstrip(",; ")
    before, after = piece.lead.rstrip(), (piece.marker[len(marker) :] + following.lead)
    opened, closed = before.endswith(("[", "(")), after.lstrip().startswith(("]", ")"))
    depth, bare = _depth(marker), marker[0] not in "[("
    if opened and bare and (depth < 0 or closed):
        marker, piece.lead = before[-1] + marker, before[:-1]
    if closed and _depth(marker) > 0:
        marker, after = marker + after.lstrip()[0], after.lstrip()[1:]
    piece.marker, following.lead = marker, after
    bare = marker[0] not in "[("
    enclosed = opened or piece.lead.rfind("[") > piece.lead.rfind("]")
    if _depth(marker) or (bare and enclosed):
        return  # "[see 3]" and "[3, p. 5]" stay as they are
    numbers = ", ".join("–".join(filter(None, item)) for item in _ITEM.findall(marker))
    piece.marker = f"({numbers})" if marker[0] == "(" else f"[{numbers}]"
    before, rest = piece.lead.rstrip(), after.strip()
    raised = bare or before == piece.lead or (before[-1:] == "." and rest[:1].isupper())
    raised = raised or not (rest or following.marker)
    if (
        raised
        and len(before) > 1
        and before[-1] in ".,;"
        and not is_abbreviated(before, len(before) - 1)
    ):
        piece.lead = before[:-1].rstrip() + " "
        if not rest.startswith(tuple(".,;")):
            following.lead = f"{before[-1]} {after.lstrip()}"
    elif bare and before and before[-1] not in "([":
        piece.lead = before + " "


def _name(piece: _Piece, following: _Piece) -> None:
    """Make an author-year marker span the authors and the year, and not the brackets around."""
    marker = piece.marker
    if _YEAR_ONLY.fullmatch(marker):
        lead = _LOOSE.sub("", piece.lead)
        if authors := _AUTHORS.search(lead, max(0, len(lead) - 80)):
            space = "" if lead[-1] in " ([" else " "
            marker, piece.lead = authors[0] + space + marker, lead[: authors.start()]
    start, end = 0, len(marker.rstrip(",; "))
    depth = _depth(marker)
    enclosed = depth == 0 and marker[0] + marker[end - 1] == "()"
    if enclosed or (marker[0] in "([" and depth > 0):
        start, depth = 1, depth - 1
    if depth < 0 and marker[end - 1] in ")]":
        end -= 1
    elif depth > 0 and end == len(marker) and following.lead.lstrip().startswith((")", "]")):
        rest = following.lead.lstrip()
        marker, following.lead, end = marker + rest[0], rest[1:], end + 1
    if name := marker[start:end].strip():
        piece.lead += marker[:start]
        piece.marker, following.lead = _LOOSE.sub("", name), marker[end:] + following.lead
