"""Words into lines, and lines into running text."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from citeprompt.papers.pdf.words import Font, Word

UP, DOWN = "\x0e", "\x0f"  # enclose a superscript until the markers have been found

_SUPERSCRIPT_DIGITS = re.compile("[⁰¹²³⁴-⁹]+(?:[,˒⁻–-][⁰¹²³⁴-⁹]+)*")
_SPELLED_OUT = {
    **dict.fromkeys([*range(32), 0xFFFE, 0xFFFF, 0x200B, 0xFEFF], ""),
    **{code: unicodedata.normalize("NFKC", chr(code)) for code in range(0xFB00, 0xFB07)},
    **dict.fromkeys([0x02, 0xAD, 0x2010, 0x2011], "-"),
}
_WORD = re.compile(r"[^\W\d]+(?:-[^\W\d]+)*")
_FULL_STOP = re.compile(rf"[.?!:][\"”’')]*(?:{UP}[^{UP}{DOWN}]*{DOWN}|\s?\[[\d,– -]+\])?$")


@dataclass(frozen=True, slots=True, eq=False)
class Line:
    marked: str  # the text, with UP and DOWN
    text: str
    page: int
    left: float
    right: float
    y: float
    size: float
    font: Font  # of most of its characters
    words: Sequence[Word]

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def stops(self) -> bool:
        """Whether it ends as a sentence does."""
        return bool(_FULL_STOP.search(self.marked))

    def sized(self, size: float) -> bool:
        return abs(self.size - size) <= 0.045 * size

    def above(self, other: "Line") -> bool:
        """Whether `other` is further down the same column."""
        overlap = self.left < other.right + self.size and other.left < self.right + 3 * self.size
        return self.page == other.page and self.y < other.y and overlap


def lines_of(words: Iterable[Word], page: int) -> list[Line]:
    rows = list(_rows(words))
    # A file that draws both columns row by row has wide gaps that all end at one place.
    gutters = Counter(round(row[at].left) for row in rows for at in _wide_gaps(row))
    gutter, count = max(gutters.items(), key=lambda item: item[1], default=(0, 0))
    lines = []
    for row in rows:
        cuts = [
            at
            for at in range(1, len(row) if count >= 6 else 0)
            if row[at - 1].right + row[at].size < gutter < row[at].left + 2
        ]
        lines += [line_of(row[a:b], page) for a, b in pairwise([0, *cuts, len(row)])]
    return [line for line in lines if line.text]


def _rows(words: Iterable[Word]) -> Iterator[list[Word]]:
    row: list[Word] = []
    y = size = 0.0
    for word in words:
        em = max(size, word.size)
        drop_cap = len(row) == len(row[0].text if row else "") == 1 and size > 1.9 * word.size
        if drop_cap and abs(word.left - row[0].right) < word.size:
            y, size = word.y, word.size
        elif row and (abs(word.y - y) > 0.65 * em or word.left < row[-1].left - 3 * em):
            yield row
            row = []
        if not row or size * 0.9 < word.size < 1.9 * size:
            y, size = word.y, word.size
        row.append(word)
    if row:
        yield row


def _wide_gaps(row: Sequence[Word]) -> list[int]:
    """Where a row's only wide gap is, if it has running text on both sides."""
    gaps = [at for at in range(1, len(row)) if row[at].left - row[at - 1].right > row[at].size]
    return gaps if len(gaps) == 1 and 4 <= gaps[0] <= len(row) - 4 else []


def line_of(words: Sequence[Word], page: int) -> Line:
    weights: dict[tuple[float, Font], int] = {}
    for word in words:
        weights[word.size, word.font] = weights.get((word.size, word.font), 0) + len(word.text)
    size, font = max(weights, key=weights.__getitem__)
    largest = max(weights)[0]
    if size < largest < 1.7 * size and not any(
        word.size == size and word.text != word.text.upper() for word in words
    ):
        size = largest  # small capitals, or a short word with a long superscript
    y = next(word.y for word in words if word.size == size)
    parts, raised, right = [], False, words[0].left
    for word in words:
        up = word.size < 0.9 * size and y - word.y > 0.15 * size
        space = " " if word.spaced or word.left - right > 0.15 * size else ""
        parts.append(DOWN * (raised and not up) + space + UP * (up and not raised))
        parts.append(word.text.translate(_SPELLED_OUT))
        raised, right = up, word.right
    marked = _mend("".join(parts).strip() + DOWN * raised)
    left, right = min(word.left for word in words), max(word.right for word in words)
    return Line(marked, plain(marked).strip(), page, left, right, y, size, font, words)


def _mend(text: str) -> str:
    if text.isascii():
        return text
    text = text.encode("utf-16", "surrogatepass").decode("utf-16", "ignore")
    text = _SUPERSCRIPT_DIGITS.sub(
        lambda m: UP + unicodedata.normalize("NFKC", m[0].replace("˒", ",")) + DOWN, text
    )
    return unicodedata.normalize("NFC", text)


def plain(marked: str) -> str:
    return marked.replace(UP, "").replace(DOWN, "")


def fold(text: str) -> str:
    """Lower-case letters and digits without accents, for comparing names and titles."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", text.casefold())))


def vocabulary_of(lines: Iterable[Line]) -> frozenset[str]:
    """The words that the paper spells out within a line: they tell which hyphens to keep."""
    words: set[str] = set()
    broken = False
    for line in lines:
        found = _WORD.findall(line.text.lower())
        ends_broken = line.text.endswith("-")
        words.update(found[broken : len(found) - ends_broken])
        broken = ends_broken
    return frozenset(words)


def join(lines: Iterable[Line], vocabulary: frozenset[str]) -> str:
    """Marked running text, with words and addresses that a line end broke made whole."""
    parts: list[str] = []
    for line in lines:
        if parts:
            parts[-1] = _line_end(parts[-1], line.marked, vocabulary)
        parts.append(line.marked)
    return "".join(parts).replace(DOWN + UP, "").replace(f"{DOWN} {UP}", " ")


def _line_end(text: str, following: str, vocabulary: frozenset[str]) -> str:
    last = text.rpartition(" ")[2]
    if re.search(r"://|www\.|10\.\d{4}|doi:|https?:$", last):
        goes_on = last[-1] in "/-_:" or re.match(r"[./]|[a-z\d]\S*[\d/]|\d", following)
        return text if goes_on and not following.startswith(("http", "doi")) else text + " "
    if len(last) < 2 or last[-1] not in "-–—/":
        return text + " "
    head, tail = re.search(r"[^\W\d]{1,40}(?=-$)", last[-41:]), _WORD.match(following)
    if not (head and tail and following[0].islower()):
        return text
    first, second = head[0].lower(), tail[0].lower().partition("-")[0]
    if first + second in vocabulary:
        return text[:-1]
    if second in ("and", "or"):
        return text + " "  # "pre- and post-"
    both_words = len(first) > 2 and len(second) > 2 and {first, second} <= vocabulary
    return text if both_words or f"{first}-{second}" in vocabulary else text[:-1]
