"""Sentence splitting for scientific prose, which knows where the citation markers are."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass

from citeprompt.papers.paper import Marker, Paragraph

LONGEST = 3000  # characters; what runs on for longer is a list or a table, and is cut

_STOP = re.compile(r"""[.!?](?![.!?])["'”’)\]]{0,3}""")
_LAST_WORD = re.compile(r"(?<![\w.'’°/-])[\w.]+$")
_NEXT_WORD = re.compile(r"""\s*["'“‘(\[•]{0,3}\s?(\w[\w-]{0,30})?""")
_BETWEEN_MARKERS = re.compile(r"[\s,;()\[\]–—−-]{0,12}")
_AFTER_MARKERS = re.compile(r"\s*[)\]]?(?:\s?\.)?")
_OPENS_MARKER = re.compile(r"\s*[(\[]?\s?")
# A sentence never ends in one of these.
_LEADING = re.compile(r"e\.?g|i\.?e|c\.?f|vs|viz|dr|prof|mrs?|w\.r\.t|a\.k\.a|incl", re.IGNORECASE)
# After one of these, or an initial, only a word that usually opens a sentence does so.
_ABBREVIATION = re.compile(
    r"al|figs?|eqn?s?|refs?|sect?s?|tabs?|tbl|nos?|vols?|pp?|ch|chap|app|alg|def|thm|prop|lem|"
    r"approx|ca|resp|spp?|subsp|var|cv|st|jr|inc|ltd|co|corp|dept|univ|suppl?|exp?|eds?|cat|proc|"
    r"jan|feb|aug|sept?|oct|nov|dec|ph\.d|[^\W\d](?:\.[^\W\d])*",
    re.IGNORECASE,
)
_OPENERS = re.compile(
    r"The|This|These|Those|That|There|Their|They|We|Our|It|Its|In|On|For|To|As|At|An|By|If|"
    r"However|Here|Thus|Therefore|Hence|Moreover|Furthermore|Finally|First|Then|Although|While|"
    r"When|Since|Because|After|Each|Both|All|Such|Note|Given|Let|Figure|Table"
)


@dataclass(frozen=True, slots=True)
class Sentence:
    text: str
    markers: tuple[Marker, ...] = ()  # with offsets into `text`


def sentences_of(paragraph: Paragraph) -> list[Sentence]:
    """The paragraph's sentences. Each marker is whole, and in exactly one of them."""
    text, markers = paragraph.text, paragraph.markers
    sentences, start, taken = [], 0, 0
    for end in _ends(text, markers):
        first = taken
        while taken < len(markers) and markers[taken].end <= end:
            taken += 1
        piece = text[start:end]
        left, right = end - len(piece.lstrip()), start + len(piece.rstrip())
        inside = markers[first:taken]
        if inside:
            left, right = min(left, inside[0].start), max(right, inside[-1].end)
        if left < right:
            moved = (Marker(m.start - left, m.end - left, m.reference_ids) for m in inside)
            sentences.append(Sentence(text[left:right], tuple(moved)))
        start = end
    return sentences


def is_abbreviated(text: str, stop: int) -> bool:
    """Whether the full stop at `text[stop]` is that of "et al.", "ref." or their like."""
    word = _word_before(text, stop)
    return len(word) > 1 and bool(_LEADING.fullmatch(word) or _ABBREVIATION.fullmatch(word))


def _ends(text: str, markers: tuple[Marker, ...]) -> Iterator[int]:
    starts, last = [marker.start for marker in markers], 0
    for end in (*_stops(text, markers, starts), len(text)):
        while end - last > LONGEST:
            cut = text.rfind(" ", last + LONGEST // 2, last + LONGEST)
            cut = cut if cut > 0 else last + LONGEST
            before = bisect_left(starts, cut)
            last = max(cut, markers[before - 1].end) if before else cut
            yield last
        if end > last:
            yield (last := end)


def _stops(text: str, markers: tuple[Marker, ...], starts: list[int]) -> Iterator[int]:
    done = 0
    for stop in _STOP.finditer(text):
        at, end = stop.span()
        following = bisect_left(starts, end)
        if at < done or (following and markers[following - 1].end > end):
            continue
        trailing = _past_markers(text, end, markers, following)
        if not (trailing or text[end : end + 1].isspace()):
            continue
        word = _word_before(text, at) if stop[0] == "." else ""
        if _LEADING.fullmatch(word):
            continue
        doubtful = bool(_ABBREVIATION.fullmatch(word))
        if trailing and _opens_sentence(text, trailing, doubtful):
            yield (done := trailing)
        elif text[end : end + 1].isspace():
            # "[3] shows" and "van Dijk (1980) shows" open one without a capital.
            cites = following < len(starts) and starts[following] <= end + 1 and not doubtful
            if (cites and stop[0] == ".") or _opens_sentence(text, end, doubtful):
                yield (done := end)


def _past_markers(text: str, stop: int, markers: tuple[Marker, ...], index: int) -> int:
    """Where the markers end that stand right after a full stop; 0 if none do."""
    if index == len(markers) or not _OPENS_MARKER.fullmatch(text, stop, markers[index].start):
        return 0
    if text[stop : markers[index].start + 1].lstrip()[:1].isalpha():
        return 0  # "Smith (2000) shows"
    end = markers[index].end
    for later in range(index + 1, len(markers)):
        start = markers[later].start
        named = text[start : start + 1].isalpha() and not text[end:start].strip(" )]")
        if named or not _BETWEEN_MARKERS.fullmatch(text, end, start):
            break
        end = markers[later].end
    closing = _AFTER_MARKERS.match(text, end)
    return closing.end() if closing else end


def _opens_sentence(text: str, at: int, doubtful: bool) -> bool:
    match = _NEXT_WORD.match(text, at)
    word = match[1] if match else None
    if not word:
        return match is not None and match.end() == len(text)
    if doubtful:
        return bool(_OPENERS.fullmatch(word))
    return not (word.islower() and word.replace("-", "").isalpha())  # "mRNA" and "p53" do


def _word_before(text: str, stop: int) -> str:
    word = _LAST_WORD.search(text, max(0, stop - 10), stop)
    return word[0] if word else ""
