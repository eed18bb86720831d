"""The pages' lines in reading order, without line numbers, running heads and page numbers."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise

from citeprompt.papers.pdf.lines import Line, lines_of, vocabulary_of
from citeprompt.papers.pdf.words import Font, Page, Word

CAPTION = re.compile(
    r"(?:(?:Supplementa\w+|Extended Data|Appendix) )?(?i:fig(?:ure)?s?\.?|table|scheme|box|chart"
    r"|algorithm|listing) ?[A-Z]?[\dIVX]+(?:\.\d+)?(?:[.:|]?$|[.:]\s| ?[|–—-] ?\D| +[A-Z])"
)
_PAGE_NUMBER = re.compile(r"(?i)\W*(?:page )?\d{1,5}(?: ?(?:of|/) ?\d+)?\W*")
_MARGIN = 0.16  # of the page's height, at the top and at the bottom
_MOST_BLOCKS = 150  # ordering is quadratic, and a page with more is a chart or a table


@dataclass(frozen=True, slots=True)
class Layout:
    lines: list[Line]
    size: float  # of the body text
    font: Font
    leading: dict[float, float]  # the usual distance between baselines, by size
    vocabulary: frozenset[str]

    def follows(self, line: Line, following: Line) -> bool:
        """Whether `following` is the very next line of the same block of text."""
        return _follows(line, following, self.leading)


def layout_of(pages: Sequence[Page]) -> Layout | None:
    """None if the pages hold no text."""
    edges = _line_number_edges(pages)
    by_page = [
        lines_of((w for w in page.words if not (w.text.isdecimal() and _edges(w) & edges)), at)
        for at, page in enumerate(pages)
    ]
    furniture = _furniture(by_page, pages)
    by_page = [[line for line in lines if line not in furniture] for lines in by_page]
    leading = _leading(line for lines in by_page for line in lines)
    lines = [line for lines in by_page for line in _in_order(lines, leading)]
    if not lines:
        return None
    styles: Counter[tuple[float, Font]] = Counter()
    for line in lines[: len(lines) * 2 // 3 + 1]:  # the references may outweigh the body
        styles[line.size, line.font] += len(line.text)
    return Layout(lines, *styles.most_common(1)[0][0], leading, vocabulary_of(lines))


def _edges(word: Word) -> set[tuple[int, int]]:
    return {(round(word.left) + shift, len(word.text)) for shift in (-1, 0)}


def _line_number_edges(pages: Sequence[Page]) -> set[tuple[int, int]]:
    """Where line numbers start, by their length. Those on few pages number rows or references."""
    numbers = [found for page in pages if (found := _line_numbers(page.words))]
    if 2 * len(numbers) <= sum(len(page.words) > 100 for page in pages):
        return set()
    return {edge for found in numbers for word in found for edge in _edges(word)}


def _line_numbers(words: Sequence[Word]) -> set[Word]:
    """Numbers that stand one above the other and count most of the page's lines."""
    numbers = [word for word in words if len(word.text) < 6 and word.text.isdecimal()]
    strips: list[list[Word]] = []
    for word in sorted(numbers, key=lambda word: word.right):
        if not strips or word.left > strips[-1][0].right:
            strips.append([])
        strips[-1].append(word)
    rows = len({round(word.y / word.size) for word in words if len(word.text) > 5})
    found: set[Word] = set()
    for strip in strips:
        strip.sort(key=lambda word: word.y)
        for step in (1, 5):
            pairs = [(a, b) for a, b in pairwise(strip) if int(b.text) - int(a.text) == step]
            if len(pairs) >= max(3, len(strip) / 2) and (len(pairs) + 1) * step >= 0.4 * rows:
                found.update(*pairs)
    return found


def _furniture(by_page: Sequence[Sequence[Line]], pages: Sequence[Page]) -> set[Line]:
    """Lines near the top or bottom that come again on other pages, but for their digits."""
    found: set[Line] = set()
    places: defaultdict[tuple[str, int], list[Line]] = defaultdict(list)
    for lines, page in zip(by_page, pages, strict=True):
        heights = sorted(line.y for line in lines)
        for line in lines:
            outermost = not heights[0] + 2 < line.y < heights[-1] - 2
            if outermost and _PAGE_NUMBER.fullmatch(line.text):
                found.add(line)
            elif outermost or not _MARGIN < line.y / page.height < 1 - _MARGIN:
                for shift in (0, 0.5):  # two grids, so that no pair falls across a boundary
                    place = 2 * int(line.y / 6 + shift) + bool(shift)
                    places[re.sub(r"[\d\s]+", "", line.text), place].append(line)
    needed = 2 if len(pages) < 7 else 3
    for lines in places.values():
        if len({line.page for line in lines}) >= needed:
            found.update(lines)
    return found


def _leading(lines: Iterable[Line]) -> dict[float, float]:
    steps: defaultdict[float, Counter[float]] = defaultdict(Counter)
    for line, following in pairwise(lines):
        step = round(2 * (following.y - line.y)) / 2
        full = len(line.text) > 30 and line.right > following.right - 5 * line.size
        if full and line.size == following.size and 0.9 < step / line.size < 3.2:
            steps[line.size][step] += 1
    return {size: seen.most_common(1)[0][0] for size, seen in steps.items() if seen.total() > 2}


def _follows(line: Line, following: Line, leading: dict[float, float]) -> bool:
    most = leading.get(line.size, 1.3 * line.size) + 0.25 * line.size
    return line.above(following) and following.sized(line.size) and following.y - line.y <= most


def _in_order(lines: Sequence[Line], leading: dict[float, float]) -> list[Line]:
    """Blocks in the order drawn, except that each waits for those above it and to its left."""
    blocks: list[list[Line]] = []
    for line in lines:
        for block in blocks[:-4:-1]:
            if _follows(block[-1], line, leading) and line.left < block[-1].right:
                block.append(line)
                break
        else:
            blocks.append([line])
    if len(blocks) > _MOST_BLOCKS:
        return [line for block in blocks for line in block]
    boxes = [
        (min(x.left for x in block), max(x.right for x in block), block[0].y, block[-1].y)
        for block in blocks
    ]
    waiting = dict.fromkeys(range(len(blocks)))
    ordered: list[Line] = []

    def place(at: int) -> None:
        del waiting[at]
        left, right, top, bottom = boxes[at]
        for other in list(waiting):
            its_left, its_right, its_top, its_bottom = boxes[other]
            over = its_left < right and left < its_right and its_top < top
            beside = its_right <= left and its_top <= bottom and top <= its_bottom
            columns = min(len(blocks[at]), len(blocks[other])) > 2
            if other in waiting and (over or (beside and columns)):
                place(other)
        ordered.extend(blocks[at])

    while waiting:
        place(next(iter(waiting)))
    return ordered
