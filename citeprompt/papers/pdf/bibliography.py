"""Finding the reference lists among a paper's lines, and cutting them into entries."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import dropwhile, pairwise, takewhile

from citeprompt.papers.pdf.entries import SAME_AUTHORS, Entry, opens_with_authors, parse_entries
from citeprompt.papers.pdf.layout import CAPTION, Layout
from citeprompt.papers.pdf.lines import DOWN, UP, Line, fold, join, plain
from citeprompt.papers.references import YEAR

_HEADING = re.compile(
    r"\d*[ivx]*(?:supplementa(?:ry|l)|additional|methods?(?:only)?|si|appendix|notesand|listof)?"
    r"(?:references(?:andnotes|cited)?|referencelist|bibliograph(?:y|ie|icalreferences)|literaturecited"
    r"|(?:cited)?literature|workscited|literatur(?:verzeichnis)?|referencias|bibliografia)"
)
_BACK_MATTER = re.compile(
    r"(?i)(?:acknowledge?ments?|appendi(?:x|ces)|supplementary|supporting information|funding"
    r"|author contributions|competing interests|publisher.s note|figure legends|received|©)\b"
)
_LABEL = re.compile(
    rf"\[ ?(?P<square>\d{{1,4}}|[^\W\d][^\[\]]{{0,60}}) ?\]\.? ?"
    rf"|\((?P<round>\d{{1,3}})\) ?|{UP}(?P<raised>\d{{1,3}})\.?{DOWN} ?"
    r"|(?P<dot>\d{1,3}) ?[.)](?!\d) ?|(?P<bare>\d{1,3})(?: |$)"
)
_DATED = re.compile(rf"(?<!\d){YEAR}(?!\d)|n\.d\.|[Ii]n press|https?:|www\.")
_REACH = 200  # lines of tables and figures that may stand between two entries
_LONGEST = 10_000  # lines of an unlabelled list
_MOST_LISTS = 100
_PATIENCE = 2500  # characters of other text that end an unlabelled list


def bibliography_of(layout: Layout) -> tuple[dict[str, Entry], set[Line]]:
    """The entries by their label, or by their place if they have none, and the lines they took."""
    lines = layout.lines
    labels = [_LABEL.match(line.marked) for line in lines]
    headings = [at for at, line in enumerate(lines[:-1]) if _HEADING.fullmatch(fold(line.text))]
    entries: dict[str, Entry] = {}
    taken: set[Line] = set()

    def take(found: Sequence[list[Line]], labelled: bool) -> None:
        parts = [_parted(group, layout, labelled) for group in found]
        for (key, _), entry in zip(parts, parse_entries([text for _, text in parts]), strict=True):
            entries.setdefault(key or f"b{len(entries)}", replace(entry, label=key))
        taken.update(*found)

    for at in headings[:_MOST_LISTS]:
        if lines[at] in taken:
            continue
        first = next((n for n in range(at + 1, min(at + 4, len(lines))) if labels[n]), None)
        found = _labelled(layout, labels, first) if first else []
        labelled = _share_dated(found) >= 0.5 and (first == at + 1 or len(found) > 2)
        if not labelled:
            found = [group for group in _unlabelled(layout, at + 1) if group[0] not in taken]
        if found:
            take(found, labelled)
            taken.add(lines[at])
    # A list with no heading starts at 1, or goes on from the list before it.
    tried: set[Line] = set()
    for at, label in enumerate(labels):
        expected = label and _key(label) == str(len(entries) + 1)
        if expected and lines[at] not in taken and lines[at] not in tried:
            found = _labelled(layout, labels, at)
            tried.update(group[0] for group in found)
            if len(found) >= (1 if entries else 2) and _share_cited(found, layout) >= 0.6:
                take(found, labelled=True)
    if not entries and (start := _first_unheaded(lines)):
        take(_unlabelled(layout, start), labelled=False)
    return entries, taken


def _key(label: re.Match[str]) -> str:
    return plain(label[label.lastgroup or 0]).replace(" ", "")


def _parted(group: list[Line], layout: Layout, labelled: bool) -> tuple[str | None, str]:
    """An entry's label and its text."""
    text = join(group, layout.vocabulary)
    label = _LABEL.match(text) if labelled else None
    # Some author-year styles repeat the marker before each entry: "[Doe, 2010]".
    key = _key(label) if label and not re.search("[,(]", _key(label)) else None
    return key, plain(text[label.end() if label else 0 :]).strip()


def _share_dated(groups: Sequence[list[Line]]) -> float:
    dated = sum(any(_DATED.search(line.text) for line in group) for group in groups)
    return dated / max(len(groups), 1)


def _share_cited(groups: Sequence[list[Line]], layout: Layout) -> float:
    """The share of labelled items that have authors and a date, unlike affiliations and steps."""
    texts = [_parted(group, layout, labelled=True)[1] for group in groups]
    return sum(bool(_DATED.search(text)) and _opens_entry(text) for text in texts) / len(texts)


def _labelled(layout: Layout, labels: Sequence[re.Match[str] | None], at: int) -> list[list[Line]]:
    """The entries from the one at line `at`, for as long as their labels go on."""
    lines, groups = layout.lines, []
    seen: set[str] = set()
    while True:
        following = _next_label(lines, labels, at, seen)
        group = [lines[at]]
        for n in range(at + 1, following or min(at + _REACH, len(lines))):
            last, line = group[-1], lines[n]
            if _BACK_MATTER.match(line.text) and not following:
                break
            if _goes_on(group, line, layout, more=0 < following - n < 10) or len(last.text) < 7:
                group.append(line)
            elif (last.above(line) and last.stops) or (line.sized(last.size) and not following):
                break
        groups.append(group)
        if not following:
            return groups
        at = following


def _next_label(
    lines: Sequence[Line], labels: Sequence[re.Match[str] | None], at: int, seen: set[str]
) -> int:
    """The line of the label after the one at line `at`, which joins `seen`; 0 if there is none."""
    this, here = labels[at], lines[at]
    assert this
    seen.add(_key(this))
    alike = [
        (n, _key(label))
        for n in range(at + 1, min(at + _REACH, len(lines)))
        if (label := labels[n]) and label.lastgroup == this.lastgroup and lines[n].sized(here.size)
        if not (here.above(lines[n]) and lines[n].left > here.left + 0.6 * here.size)
        or not _key(this).isdecimal()  # keys differ in width, and may be set flush right
    ]
    if not _key(this).isdecimal():
        return next((n for n, key in alike if key not in seen and not key.isalpha()), 0)
    wanted = [str(int(_key(this)) + step) for step in (1, 2)]  # one label may be lost
    return next((n for number in wanted for n, key in alike if key == number), 0)


def _goes_on(group: list[Line], line: Line, layout: Layout, more: bool) -> bool:
    """Whether `line` goes on with a labelled entry; `more` if the next one is close ahead."""
    last = group[-1]
    if not line.sized(last.size) or CAPTION.match(line.text) or line.page > last.page + 2:
        return False
    if layout.follows(last, line):
        return True
    near = not last.above(line) or line.y - last.y < 2.6 * line.size
    return near and (more or _unfinished(last, line) or not _share_dated([group]))


def _unfinished(last: Line, line: Line) -> bool:
    """Whether the words alone show that an entry goes on in `line`."""
    cut = re.search(r"(?: [a-z]+| In|[,:&-])$", last.text)
    return bool(cut or (re.match(r"[a-z\d(]", line.text) and not _opens_entry(line.text)))


def _first_unheaded(lines: Sequence[Line]) -> int:
    """The first of several close lines that open with authors and initials; 0 if none."""
    initials = re.compile(r"[^,.]{2,30}(?:, [A-Z]\.| [A-Z]{1,3}[,. ])|[A-Z]\. ")
    opening = [
        at
        for at in range(len(lines) // 3, len(lines))
        if initials.match(lines[at].text) and opens_with_authors(lines[at].text)
        if any(_DATED.search(line.text) for line in lines[at : at + 4])
    ]
    return next((a for a, b in zip(opening, opening[3:], strict=False) if b - a <= 14), 0)


def _unlabelled(layout: Layout, start: int) -> list[list[Line]]:
    """The entries from line `start`, told apart by their indents or by the gaps between them."""
    size = max(layout.lines[start : start + 3], key=lambda line: len(line.text)).size
    rest = list(
        dropwhile(lambda line: not line.sized(size), layout.lines[start : start + _LONGEST])
    )
    lines = [line for line in rest if line.sized(size)]
    lefts = defaultdict(set)
    for line in lines:
        if len(line.text) > 25:
            lefts[line.page].add(round(line.left))

    def indented(line: Line) -> bool:
        edges = range(round(line.left - 4.5 * size), round(line.left - 0.25 * size))
        return not lefts[line.page].isdisjoint(edges)

    def in_list(line: Line) -> bool:
        return not (_BACK_MATTER.match(line.text) or (line.font.bold and line.size > 1.05 * size))

    headed = {line for above, line in pairwise(rest) if not in_list(above)}
    sample = [line for line in takewhile(in_list, rest[:40]) if line.sized(size)] or lines[:1]
    steps = [b.y - a.y for a, b in pairwise(sample) if a.above(b)]
    gap = min(steps, default=0) + 0.2 * size
    by_gap = sum(step > gap for step in steps) > 0.12 * len(steps)
    by_indent = (0.15 if by_gap else 0) < sum(map(indented, sample)) / len(sample) < 0.9
    hanging = not indented(lines[0])

    def opens(line: Line, group: list[Line]) -> bool:
        last = group[-1]
        if line in headed or not in_list(line) or CAPTION.match(line.text):
            return True
        if not last.above(line) and _unfinished(last, line):
            return False
        if last.above(line) and line.y - last.y > (max(gap, 3 * size) if by_indent else gap):
            return True
        if by_indent:
            if last.above(line) and abs(line.left - last.left) > 0.3 * size:
                return (line.left < last.left) == hanging
            return indented(line) != hanging
        if by_gap and last.above(line):
            return False
        ended = last.stops or last.text[-1].isdigit() or last.right < line.right - 3 * size
        return (
            (ended or not last.above(line))
            and _share_dated([group]) > 0
            and _opens_entry(line.text)
        )

    entries: list[list[Line]] = []
    group, skipped = [lines[0]], 0
    for following in [*lines[1:], None]:
        if following and not opens(following, group):
            group.append(following)
            continue
        text = " ".join(line.text for line in group)
        if _is_entry(text, doubtful=skipped > 0):
            entries.append(group)
            skipped = 0
        else:
            skipped += len(text) if len(text) > 100 else 1 if entries else 100
        if not following or skipped > (_PATIENCE if entries else 300):
            break
        if entries and following.page > entries[-1][-1].page + 3:
            break
        group = [following]
    return entries


def _opens_entry(text: str) -> bool:
    return opens_with_authors(text) or bool(SAME_AUTHORS.match(text))


def _is_entry(text: str, doubtful: bool) -> bool:
    """Whether text in a list is a reference. After other text, it must plainly look like one."""
    date = _DATED.search(text)
    if not date or len(text) < 25 or CAPTION.match(text) or _BACK_MATTER.match(text):
        return False
    prose = len(re.findall(r"\b(?:we|is|are|was|were|our|this|that|which)\b", text.lower()))
    if _opens_entry(text):
        return prose < (2 if doubtful else 5)
    return len(text) < 500 and prose < 2 and (not doubtful or (date.start() < 60 and not prose))
