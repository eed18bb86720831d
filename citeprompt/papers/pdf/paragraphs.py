"""Lines into paragraphs under their headings, across columns, pages, captions and footnotes."""

import re
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import takewhile

from citeprompt.papers.pdf.entries import CAPITAL
from citeprompt.papers.pdf.layout import CAPTION, Layout
from citeprompt.papers.pdf.lines import UP, Line, fold, join, line_of, plain

_NUMBER = re.compile(
    r"(?:Appendix )?(?:(?P<arabic>\d{1,2}(?:\.\d{1,2})*|[A-H](?:\.\d{1,2})+)\.?|(?P<roman>[IVX]+)\."
    r"|(?P<letter>[A-H])\.)(?: \|)? "
)
_PARENTS = (  # of any other heading in the same type
    r"(?:materials?and|online|star)?methods?(?:andmaterials)?|results(?:anddiscussion)?"
    r"|(?:general)?discussion|experimental(?:procedures|section)"
)
_STANDARD = re.compile(
    rf"(?P<parent>{_PARENTS})|abstract|introduction|background|relatedworks?|conclusions?"
    r"|concludingremarks|(?:data|code)availability|(?P<back>acknowledge?ments?|appendi(?:x\w?|ces)"
    r"|funding|authors?contributions?|competinginterests|conflicts?ofinterests?"
    r"|supp(?:lementary|orting)(?:information|materials?))"
)
# What is set in a heading's type but heads nothing: labels, code and citations.
_NO_HEADING = re.compile(
    r"^(?:Theorem|Lemma|Corollary|Proposition|Definition|Remark|Example) \d"
    r"|^(?:Proof|Notes?|Key ?words|Index Terms)\b|[=©]| et al\b|, (?:19|20)\d\d|\((?:19|20)\d\d"
)
_ITEM = re.compile(rf"[•▪◦‣∙■●\uf0b7]|[–*-] |\(?\d{{1,2}}[.)] |{UP}")
_ABBREVIATED = re.compile(r"\b(?:al|e\.g|i\.e|Figs?|cf)\.$")
_LOWER_WORD = re.compile(r"(?<!\S)[a-z]{2,}")
_RUN_IN = (0.0,)  # the rank of a heading that shares its line with the text


@dataclass(frozen=True, slots=True)
class Passage:
    """A paragraph whose markers are yet to be found."""

    lines: list[Line]
    headings: tuple[str, ...]  # parents first

    @property
    def stops(self) -> bool:
        return self.lines[-1].stops and not _ABBREVIATED.search(self.lines[-1].text)


@dataclass(frozen=True, slots=True)
class _Heading:
    text: str
    rank: tuple[float, ...]  # higher for the more prominent
    standard: re.Match[str] | None = None

    def under(self, headings: list["_Heading"]) -> list["_Heading"]:
        """This heading, after those of the open ones that are its parents."""
        return [*takewhile(lambda above: above.holds(self), headings), self]

    def holds(self, other: "_Heading") -> bool:
        if self.standard and self.standard[0] == "abstract":
            return other.rank == _RUN_IN
        if other.text.startswith(("Appendix", "Acknowledg")) or (
            other.standard and other.standard["back"]
        ):
            return False
        if not _NUMBER.match(self.text):
            if not self.standard and (other.standard or _NUMBER.match(other.text)):
                return False  # a banner, an author's name or a table's head
            if self.rank == other.rank:
                return bool(self.standard and self.standard["parent"] and not other.standard)
        return self.rank > other.rank


def passages_of(lines: Sequence[Line], layout: Layout) -> list[Passage]:
    blocks = list(_blocks(lines, layout))
    passages: list[Passage] = []
    headings: list[_Heading] = []
    # Paragraphs that a caption, a footnote or a page end may have cut, with the headings over them.
    recent: deque[tuple[Passage, list[_Heading]]] = deque(maxlen=50)
    for at, block in enumerate(blocks):
        after = blocks[at + 1 : at + 20]  # a side bar may come between a heading and its text
        below = [other for other in after if block[-1].above(other[0])]
        heading = _heading(block, (below or after)[:3], layout)
        if not heading:
            cut = _resumed([passage for passage, _ in recent], block)
            if cut is not None and (
                recent[cut][1] is headings or (_mid_sentence(block) and not recent[cut][0].stops)
            ):
                passage, its_headings = recent[cut]
                passage.lines.extend(block)
                del recent[cut]
                recent.appendleft((passage, its_headings))
                if block[0].sized(layout.size):
                    headings = its_headings  # any since were a figure's labels
                continue
            heading, block = _run_in(block, layout)
        if heading:
            headings = heading.under(headings)
            if heading.standard or _NUMBER.match(heading.text):
                recent.clear()  # this one is no figure's label
            if heading.rank != _RUN_IN:
                continue
        passages.append(Passage(block, tuple(above.text for above in headings)))
        if _is_prose(block) and not (CAPTION.match(block[0].text) and block[0].sized(layout.size)):
            recent.appendleft((passages[-1], headings))
    # On the first page, what is not prose is authors, addresses and dates.
    return [p for p in passages if p.lines[0].page > lines[0].page or not _is_byline(p.lines)]


def _blocks(lines: Sequence[Line], layout: Layout) -> Iterator[list[Line]]:
    """Runs of lines with no gap, indent or change of type between them."""
    block: list[Line] = []
    for at, line in enumerate(lines):
        if block and _breaks(block, line, lines[min(at + 1, len(lines) - 1)], layout):
            yield block
            block = []
        block.append(line)
    if block:
        yield block


def _breaks(block: list[Line], line: Line, following: Line, layout: Layout) -> bool:
    last, em = block[-1], line.size
    if not layout.follows(last, line):
        return True
    if line.text[0].islower():
        return False
    right = max(line.right, block[-2].right if len(block) > 1 else 0)
    short = right - last.right > line.words[0].right - line.left + 2 * em  # a word would have fit
    if len(block) < 4 and all(_set_off(x, layout) for x in block) and last.text[-1] != ".":
        changed = line.font != last.font or bool(_NUMBER.match(line.text))
        return changed and not CAPTION.match(block[0].text)
    if last.stops:
        indented = line.left > last.left + 0.6 * em
        hanging = layout.follows(line, following) and following.left > line.left - 0.3 * em
        return short or (indented and not hanging) or bool(_ITEM.match(line.marked))
    narrow = last.width < 0.6 * min(x.width for x in (line, *block[-2:-1]))
    return short and (narrow or bool(_STANDARD.fullmatch(fold(last.text))))


def _set_off(line: Line, layout: Layout) -> bool:
    """Whether a line's type differs from the body's, as a heading's does."""
    other_font = all(word.font != layout.font for word in line.words if word.text.isalpha())
    return other_font or line.size > 1.08 * layout.size or line.text.isupper()


def _is_prose(block: Sequence[Line]) -> bool:
    return any(len(_LOWER_WORD.findall(line.text)) >= 4 for line in block[:4])


def _is_byline(lines: Sequence[Line]) -> bool:
    text = " ".join(line.text for line in lines)
    lower = [word for word in _LOWER_WORD.findall(text) if word not in ("and", "of", "for")]
    return len(lower) < 0.25 * len(re.findall(CAPITAL + r"\w", text)) and " et al" not in text


def _heading(block: list[Line], after: list[list[Line]], layout: Layout) -> _Heading | None:
    first = block[0]
    if len(block) > 3 or not after or CAPTION.match(first.text):
        return None
    text = plain(join(block, layout.vocabulary)).strip()
    if first.page == layout.lines[0].page and UP in first.marked:
        return None  # authors and their addresses
    number = _NUMBER.match(text)
    words = text[number.end() if number else 0 :]
    standard = _STANDARD.fullmatch(fold(words))
    set_off = all(_set_off(line, layout) for line in block)
    if standard and (number or not words[0].islower()):
        if first.size < 0.75 * layout.size or not (set_off or any(map(_is_prose, after))):
            return None
    else:
        worded = sum(map(str.isalpha, words)) > max(2, 0.6 * len(words)) and len(words) < 200
        if not worded or words[-1] in ",;" or first.size < 0.84 * layout.size:
            return None
        if _NO_HEADING.search(words) or (words[-1] in ".:" and not first.font.bold):
            return None
        if not (number and set_off and (first.font.bold or first.size > 1.08 * layout.size)):
            opens = re.match(rf"[“‘\"]?(?:{CAPITAL}|[a-z]+[A-Z]|\d+[A-Z])", words)
            subsection = number and "." in number[0].strip(". ") and len(block) == 1
            if not (opens and (set_off or subsection) and _heads_text(block[-1], after, layout)):
                return None
    depth = 1 if not number else 2 if number["letter"] else 1 + (number["arabic"] or "").count(".")
    centred = first.left > after[0][-1].left + 5 * first.size and first.above(after[0][0])
    size = round(max(first.size, layout.size) if words.isupper() or number else first.size)
    rank = size, -depth, words.isupper(), first.font.bold, centred, not first.font.italic
    return _Heading(text.rstrip(".:"), (*rank[:2], 2) if number else rank, standard)


def _heads_text(last: Line, after: list[list[Line]], layout: Layout) -> bool:
    """Whether running text comes close below, perhaps after subheadings."""
    for block in after:
        first = block[0]
        if not last.above(first) or first.y - last.y > 5 * max(last.size, layout.size):
            return False
        if first.text[0].islower() and first.text.split()[0].islower():
            return False
        if _is_prose(block) and not all(_set_off(line, layout) for line in block):
            return not CAPTION.match(first.text)
        last = block[-1]
    return _is_prose(after[0]) and len(after[0]) > 3


def _run_in(block: list[Line], layout: Layout) -> tuple[_Heading | None, list[Line]]:
    """A bold or italic heading that opens the paragraph, and the paragraph without it."""
    first, font = block[0], block[0].words[0].font
    if font == layout.font or CAPTION.match(first.text) or first.size < 0.82 * layout.size:
        return None, block
    for at, line in enumerate(block[:2]):
        count = len(list(takewhile(lambda word: word.font == font, line.words)))
        count += count < len(line.words) and line.words[count].text in (".", ":", ".—")
        if count == len(line.words):
            continue
        lead = [*block[:at], *([line_of(line.words[:count], line.page)] if count else [])]
        rest = line_of(line.words[count:], line.page)
        text = plain(join(lead, layout.vocabulary))
        closed = text.endswith((".", ":", "—")) or (font.bold and rest.text[:1].isupper())
        named = len(text) > 3 and (text[0].isupper() or _NUMBER.match(text))
        if closed and named and rest.text and not _NO_HEADING.search(text):
            return _Heading(text.rstrip(".:— "), _RUN_IN), [rest, *block[at + 1 :]]
        break
    return None, block


def _mid_sentence(block: list[Line]) -> bool:
    """Whether the block opens with a lower-case word, or with the end of a citation."""
    opening = re.match(
        r"[a-z]+(?:[-,.;)]|$| \S+ \w)|\d{4}[a-z]?[);]|\([A-Z]\w+.{,40}\d{4}", block[0].text
    )
    return bool(opening) and (len(block[0].text) > 25 or block[0].stops)


def _resumed(recent: Sequence[Passage], block: list[Line]) -> int | None:
    """Which of the recent paragraphs, latest first, was cut in mid-sentence and goes on here."""
    first = block[0]
    if CAPTION.match(first.text) or _ITEM.match(first.marked):
        return None
    if not (_is_prose(block) or block[-1].stops or " et al" in first.text or _mid_sentence(block)):
        return None
    fonts = {word.font for line in block[:2] for word in line.words}
    alike = {
        at: passage.lines[-1]
        for at, passage in enumerate(recent)
        if first.sized(passage.lines[-1].size) and first.page <= passage.lines[-1].page + 3
        if any(line.font in fonts for line in passage.lines[-3:])
    }
    cut = [at for at in alike if not recent[at].stops]
    if _mid_sentence(block):
        # A table's text may have come between, but its lines are seldom the column's width.
        fitting = [at for at in cut if abs(alike[at].width - first.width) < 2 * first.size]
        return next(iter(fitting or cut or alike), None)
    if not cut or cut[0] != min(alike):
        return None
    last = alike[cut[0]]
    full = last.width > 0.8 * max(line.width for line in (*recent[cut[0]].lines[-2:], first))
    near = not last.above(first) or first.y - last.y < 2.6 * first.size or len(block) > 2
    return cut[0] if full and near else None
