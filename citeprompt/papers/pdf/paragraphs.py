"""Lines into paragraphs under their headings, across columns, pages, captions and footnotes."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import takewhile

from citeprompt.papers.pdf.layout import CAPTION, Layout
from citeprompt.papers.pdf.lines import CAPITAL, UP, Line, fold, join, line_of, plain

_NUMBER = re.compile(
    r"(?:Appendix )?(?:(?P<arabic>\d{1,2}(?:\.\d{1,2})*|[A-H](?:\.\d{1,2})+)\.?|(?P<roman>[IVX]+)\."
    rf"|(?P<letter>[A-H])\.)(?: \|)? (?={CAPITAL}|[a-z]+[A-Z]|\d+[A-Z])"
)
_PARENTS = (  # of any other heading in the same type
    r"(?:materials?and|online|star)?methods?(?:andmaterials)?|results(?:anddiscussion)?"
    r"|(?:general)?discussion|experimental(?:procedures|section)"
)
_STANDARD = re.compile(
    rf"(?P<parent>{_PARENTS})|abstract|introduction|background|relatedworks?|conclusions?"
    r"|concludingremarks|acknowledge?ments?|appendix\w?|funding|authors?contributions"
    r"|(?:data|code)availability|competinginterests|supp(?:lementary|orting)(?:information|materials?)"
)
_ITEM = re.compile(rf"[•▪◦‣∙■●\uf0b7]|[–*-] |\(?\d{{1,2}}[.)] |{UP}")
_LOWER_WORD = re.compile(r"(?<!\S)[a-z]{2,}")
_RUN_IN = (0.0,)  # the rank of a heading that shares its line with the text


@dataclass(frozen=True, slots=True)
class Passage:
    """A paragraph whose markers are yet to be found."""

    lines: list[Line]
    headings: tuple[str, ...]  # parents first


@dataclass(frozen=True, slots=True)
class _Heading:
    text: str
    rank: tuple[float, ...]  # higher for the more prominent
    standard: re.Match[str] | None = None

    def holds(self, other: "_Heading") -> bool:
        if self.standard and self.standard[0] == "abstract":
            return other.rank == _RUN_IN
        if other.standard and not self.standard and not _NUMBER.match(self.text):
            return False  # a banner or an author's name
        if self.rank == other.rank and not _NUMBER.match(self.text):
            return bool(self.standard and self.standard["parent"] and not other.standard)
        return self.rank > other.rank


def passages_of(lines: Sequence[Line], layout: Layout) -> list[Passage]:
    blocks = list(_blocks(lines, layout))
    passages: list[Passage] = []
    headings: list[_Heading] = []
    # Paragraphs that a caption, a footnote or a page end may have cut, with the headings over them.
    unfinished: list[tuple[Passage, list[_Heading]]] = []
    for at, block in enumerate(blocks):
        heading = _heading(block, blocks[at + 1 : at + 4], layout)
        if not heading:
            resumed = next((u for u in unfinished[::-1] if _resumes(u[0], block, layout)), None)
            if resumed and (resumed[1] is headings or block[0].text[0].islower()):
                resumed[0].lines.extend(block)
                if block[0].sized(layout.size):
                    headings = resumed[1]  # any since were a figure's labels
                continue
            heading, block = _run_in(block, layout)
        if heading:
            headings = [*takewhile(lambda above: above.holds(heading), headings), heading]  # noqa: B023
            if heading.rank != _RUN_IN:
                continue
        passages.append(Passage(block, tuple(above.text for above in headings)))
        if _is_prose(block) and not CAPTION.match(block[0].text):
            others = [u for u in unfinished[-4:] if not u[0].lines[-1].sized(block[0].size)]
            aside = block[0].font != layout.font and len(block) < 3
            unfinished = [*(unfinished[-4:] if aside else others), (passages[-1], headings)]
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
    if last.stops:
        indented = line.left > last.left + 0.6 * em
        hanging = layout.follows(line, following) and following.left > line.left - 0.3 * em
        return short or (indented and not hanging) or bool(_ITEM.match(line.marked))
    if _set_off(last, layout) and len(block) < 4 and not CAPTION.match(block[0].text):
        return line.font != last.font or bool(_NUMBER.match(line.text))
    return short and len(block) == 1 and bool(_STANDARD.fullmatch(fold(last.text)))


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
    number = _NUMBER.match(text)
    words = text[number.end() if number else 0 :]
    standard = _STANDARD.fullmatch(fold(words))
    if standard and (number or not words[0].islower()):
        if first.size < 0.75 * layout.size or not any(map(_is_prose, after)):
            return None
    else:
        worded = sum(map(str.isalpha, words)) > max(2, 0.6 * len(words)) and len(words) < 200
        opens = number or re.match(rf"[“‘\"]?(?:{CAPITAL}|[a-z]+[A-Z]|\d+[A-Z])", words)
        if not (worded and opens) or words[-1] in ",;" or first.size < 0.84 * layout.size:
            return None
        set_off = all(_set_off(line, layout) for line in block)
        if not (set_off or (number and len(block) == 1 and len(words) < 70)):
            return None
        if (words[-1] == "." and not first.font.bold) or not _heads_text(block[-1], after, layout):
            return None
    depth = 1 if not number else 2 if number["letter"] else 1 + (number["arabic"] or "").count(".")
    centred = first.left > after[0][-1].left + 5 * first.size and first.above(after[0][0])
    size = round(max(first.size, layout.size) if words.isupper() or number else first.size)
    rank = size, -depth, words.isupper(), first.font.bold, centred, not first.font.italic
    return _Heading(text.rstrip(".:"), rank[:2] + (2,) if number else rank, standard)


def _heads_text(last: Line, after: list[list[Line]], layout: Layout) -> bool:
    """Whether running text comes close below, perhaps after subheadings."""
    for block in after:
        first = block[0]
        if not last.above(first) or first.y - last.y > 5 * max(last.size, layout.size):
            return False
        if first.text[0].islower() and first.text.split()[0].islower():
            return False
        if _is_prose(block) and not _set_off(block[-1], layout):
            return not CAPTION.match(first.text)
        last = block[-1]
    return _is_prose(after[0]) and len(after[0]) > 3


def _run_in(block: list[Line], layout: Layout) -> tuple[_Heading | None, list[Line]]:
    """A bold or italic heading that opens the paragraph, and the paragraph without it."""
    first, font = block[0], block[0].words[0].font
    if font == layout.font or CAPTION.match(first.text) or first.size < 0.75 * layout.size:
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
        if closed and named and rest.text and not text.endswith("et al."):
            return _Heading(text.rstrip(".:— "), _RUN_IN), [rest, *block[at + 1 :]]
        break
    return None, block


def _resumes(passage: Passage, block: list[Line], layout: Layout) -> bool:
    """Whether `block` goes on with a paragraph that was cut in mid-sentence."""
    last, first = passage.lines[-1], block[0]
    if not first.sized(last.size) or first.page > last.page + 3 or CAPTION.match(first.text):
        return False
    lower = first.text[0].islower()
    if last.stops and not lower and not re.search(r"\b(?:al|e\.g|i\.e|Figs?|cf)\.$", last.text):
        return False
    if not (_is_prose(block) or block[-1].stops) or _ITEM.match(first.marked):
        return False
    if lower:
        return True
    widths = [line.right - line.left for line in (*passage.lines[-2:], first)]
    full = widths[-2] > 0.8 * max(widths)
    near = not last.above(first) or first.y - last.y < 2.6 * first.size or len(block) > 2
    return full and near and first.font in (last.font, layout.font)
