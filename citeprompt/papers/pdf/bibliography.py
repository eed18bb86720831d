"""Finding the reference lists among a paper's lines, and cutting them into entries."""

import re
from collections import defaultdict
from collections.abc import Sequence

from citeprompt.papers.pdf.entries import YEAR, Entry, authors_end, parse_entry
from citeprompt.papers.pdf.layout import CAPTION, Layout
from citeprompt.papers.pdf.lines import DOWN, UP, Line, fold, join, plain

_HEADING = re.compile(
    r"\d*[ivx]*(?:supplementa(?:ry|l)|additional|methods?(?:only)?|si|appendix|notesand|listof)?"
    r"(?:references?(?:andnotes|cited|list)?|bibliograph(?:y|ie|icalreferences)|literaturecited"
    r"|(?:cited)?literature|workscited|literatur(?:verzeichnis)?|referencias|bibliografia)"
)
_BACK_MATTER = re.compile(
    r"(?i)(?:acknowledge?ments?|appendi(?:x|ces)|supplementary|supporting information|funding"
    r"|author contributions|competing interests|publisher.s note|figure legends|received|©)\b"
)
_LABEL = re.compile(
    rf"\[ ?(?P<square>\d{{1,4}}|[^\W\d][\w+&. {UP}{DOWN}-]{{0,24}}) ?\]\.? ?"
    rf"|\((?P<round>\d{{1,3}})\) ?|{UP}(?P<raised>\d{{1,3}})\.?{DOWN} ?"
    r"|(?P<dot>\d{1,3}) ?[.)](?!\d) ?|(?P<bare>\d{1,3})(?: |$)"
)
_DATED = re.compile(rf"(?<!\d){YEAR}(?!\d)|n\.d\.|[Ii]n press|https?:|www\.")
_SAME_AUTHORS = re.compile(r"[—–_-]{2,}")
_REACH = 200  # lines of tables and figures that may stand between two entries
_PATIENCE = 2500  # characters of other text that end an unlabelled list


def bibliography_of(layout: Layout) -> tuple[dict[str, Entry], set[Line]]:
    """The entries by their label, or by their place if they have none, and the lines they took."""
    lines = layout.lines
    labels = [_LABEL.match(line.marked) for line in lines]
    headings = [at for at, line in enumerate(lines[:-1]) if _HEADING.fullmatch(fold(line.text))]
    entries: dict[str, Entry] = {}
    taken: set[Line] = set()

    def take(found: Sequence[list[Line]], labelled: bool) -> None:
        authors = ""
        for group in found:
            text = join(group, layout.vocabulary)
            label = _LABEL.match(text) if labelled else None
            text = plain(text[label.end() if label else 0 :]).strip()
            if dash := _SAME_AUTHORS.match(text):
                text = authors.rstrip("., ") + text[dash.end() :]
            entry = parse_entry(text, _key(label) if label else None)
            entries.setdefault(entry.label or f"b{len(entries)}", entry)
            authors = entry.authors
            taken.update(group)

    for at in headings:
        if lines[at] in taken:
            continue
        first = next((n for n in range(at + 1, min(at + 4, len(lines))) if labels[n]), None)
        found = _labelled(layout, labels, first) if first else []
        labelled = _share_dated(found) >= 0.5 and (first == at + 1 or len(found) > 2)
        if not labelled:
            found = _unlabelled(layout, at + 1)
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


def _share_dated(groups: Sequence[list[Line]]) -> float:
    dated = sum(any(_DATED.search(line.text) for line in group) for group in groups)
    return dated / max(len(groups), 1)


def _share_cited(groups: Sequence[list[Line]], layout: Layout) -> float:
    """The share of labelled items that have authors and a date, unlike affiliations and steps."""
    texts = [plain(_LABEL.sub("", join(group, layout.vocabulary), count=1)) for group in groups]
    return sum(bool(_DATED.search(text) and authors_end(text.strip())) for text in texts) / len(
        texts
    )


def _labelled(layout: Layout, labels: Sequence[re.Match[str] | None], at: int) -> list[list[Line]]:
    """The entries from the one at line `at`, for as long as their labels go on."""
    lines, groups = layout.lines, []
    while True:
        following = _next_label(lines, labels, at)
        group = [lines[at]]
        for line in lines[at + 1 : following or at + _REACH]:
            last = group[-1]
            if _BACK_MATTER.match(line.text) and not following:
                break
            if _goes_on(last, line, layout, more=bool(following)) or len(last.text) < 7:
                group.append(line)
            elif last.above(line) and last.stops:
                break
        groups.append(group)
        if not following:
            return groups
        at = following


def _next_label(lines: Sequence[Line], labels: Sequence[re.Match[str] | None], at: int) -> int:
    """The line of the label after the one at line `at`; 0 if there is none."""
    this = labels[at]
    assert this
    alike = [
        (n, _key(label))
        for n in range(at + 1, min(at + _REACH, len(lines)))
        if (label := labels[n]) and label.lastgroup == this.lastgroup
        if lines[n].sized(lines[at].size)
    ]
    if not _key(this).isdecimal():
        return next((n for n, key in alike if lines[n].left < _margin(lines[at], lines[n])), 0)
    wanted = [str(int(_key(this)) + step) for step in (1, 2)]  # one label may be lost
    return next((n for number in wanted for n, key in alike if key == number), 0)


def _margin(label: Line, line: Line) -> float:
    """How far to the right the next label may stand, if it is in the same column."""
    return label.left + label.size if label.above(line) else float("inf")


def _goes_on(last: Line, line: Line, layout: Layout, more: bool) -> bool:
    """Whether `line` goes on with the labelled entry that has got as far as `last`."""
    if not line.sized(last.size) or CAPTION.match(line.text):
        return False
    if layout.follows(last, line):
        return True
    if last.above(line):
        return line.y - last.y < 2.6 * line.size and (more or not last.stops)
    return line.page <= last.page + 2 and (more or not last.stops)


def _first_unheaded(lines: Sequence[Line]) -> int:
    """The first of several close lines that open with authors and initials; 0 if none."""
    initials = re.compile(r"[^,.]{2,30}(?:, [A-Z]\.| [A-Z]{1,3}[,. ])|[A-Z]\. ")
    opening = [
        at
        for at in range(len(lines) // 3, len(lines))
        if initials.match(lines[at].text) and authors_end(lines[at].text + ".")
        if any(_DATED.search(line.text) for line in lines[at : at + 4])
    ]
    return next((a for a, b in zip(opening, opening[3:], strict=False) if b - a <= 14), 0)


def _unlabelled(layout: Layout, start: int) -> list[list[Line]]:
    """The entries from line `start`, told apart by their indents or by the gaps between them."""
    size = max(layout.lines[start : start + 3], key=lambda line: len(line.text)).size
    lines = [line for line in layout.lines[start:] if line.sized(size)]
    lefts = defaultdict(set)
    for line in lines:
        if len(line.text) > 25:
            lefts[line.page].add(round(line.left))

    def indented(line: Line) -> bool:
        edges = range(round(line.left - 4.5 * size), round(line.left - 0.4 * size))
        return not lefts[line.page].isdisjoint(edges)

    by_indent = 0.1 < sum(map(indented, lines[:20])) / len(lines[:20]) < 0.9
    hanging = not indented(lines[0])
    steps = [b.y - a.y for a, b in zip(lines[:30], lines[1:], strict=False) if a.above(b)]
    gap = min(steps, default=0) + 0.2 * size
    by_gap = sum(step > gap for step in steps) > 0.12 * len(steps)

    def opens(line: Line, group: list[Line]) -> bool:
        last = group[-1]
        if last.above(line) and line.y - last.y > (max(gap, 3 * size) if by_indent else gap):
            return True
        if by_indent:
            if last.above(line) and abs(line.left - last.left) > 0.4 * size:
                return (line.left < last.left) == hanging
            return indented(line) != hanging
        if by_gap and last.above(line):
            return False
        ended = last.stops or last.right < line.right - 3 * size or not last.above(line)
        return ended and _share_dated([group]) > 0 and _opens_entry(line.text + ".")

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
            skipped += len(text) if len(text) > 100 else 1
        if not following or skipped > (_PATIENCE if entries else 300):
            break
        group = [following]
    return entries


def _opens_entry(text: str) -> bool:
    return bool(authors_end(text) or _SAME_AUTHORS.match(text))


def _is_entry(text: str, doubtful: bool) -> bool:
    """Whether text in a list is a reference. After other text, it must plainly look like one."""
    date = _DATED.search(text)
    if not date or CAPTION.match(text) or _BACK_MATTER.match(text):
        return False
    prose = len(re.findall(r"\b(?:we|is|are|was|were|our|this|that|which)\b", text.lower()))
    if _opens_entry(text):
        return prose < (2 if doubtful else 5)
    return len(text) < 500 and prose < 2 and (not doubtful or (date.start() < 60 and not prose))
