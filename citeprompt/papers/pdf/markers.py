"""Citation markers in running text, linked to the entries of the reference list."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from citeprompt.papers.paper import Marker
from citeprompt.papers.pdf.entries import MONTH, NAME, PARTICLE, Entry
from citeprompt.papers.pdf.lines import DOWN, UP, fold, plain
from citeprompt.papers.references import YEAR

_DASH = "[-–—−‒e]"  # some of Elsevier's fonts call their dash an "e"
_NUMBERS = rf"\d{{1,4}}(?: ?(?:[,;]|{_DASH}{{1,2}}|,? and) ?\d{{1,4}}){{0,60}}"
_PLACE = (
    r"(?:, (?:pp?\.|§|[Cc]h|[Ss]ec|[Tt]h|[Ll]em|[Pp]rop|[Cc]or|Def|Fig|Tab|Eq|App)[^\[\]]{,30})?"
)
_SQUARE = re.compile(
    rf"\[ ?(?:(?:see|e\.g\.|cf\.|[Rr]efs?\.),? )*(?P<numbers>{_NUMBERS}(?:\] ?{_DASH} ?\[\d+)?)"
    rf"{_PLACE} ?\]"
)
_ROUND = re.compile(rf"\( ?(?:(?:see|e\.g\.|cf\.),? )*(?P<numbers>{_NUMBERS}) ?\)")
_RAISED = re.compile(rf"{UP}[(,.]? ?(?P<numbers>{_NUMBERS})[),.]?{DOWN}(?![^\W\d]|-[A-Z])")
_SPELLED = re.compile(rf"\b[Rr]ef(?:erence)?s?\.? ?(?P<numbers>{_NUMBERS})\b(?!\.\d)")
_KEYS = re.compile(r"\[([^\[\]]{2,200})\]")
_NUMBERED_THING = re.compile(
    r"(?i)(?:\b(?:eqs?|eqns?|equations?|formula|fig|figure|table|step|model|interval|range)\.? "
    r"|[=∈×<>] ?)$"
)
_BASE = re.compile(  # of a power
    r"(?:(?<![\w-])(?:[^\W\d]|[kcmnµμd]m|ft|ms|sec|sin|cos|tan|log|[Cc]hi|sp|\d{1,3}[a-z]{,2})"
    r"|\d\.\d+|[/^=+−])$"
)

_PERSON = rf"(?:{PARTICLE} ){{0,2}}{NAME}"
_AUTHORS = re.compile(
    rf"(?<![\w-]){_PERSON}(?:(?:,? (?:and|&) |, | (?:of|for|on) | ){_PERSON}){{0,9}}"
    r"(?P<others>,? et\.? ?al\b\.?| and (?:colleagues|co-?workers|others))?(?:['’]s?)?"
    r",? ?(?P<open>[(\[])?$"
)
_YEARS = re.compile(
    rf"(?<![\d.–/-]){YEAR}[a-z]?\b(?:[,;] ?(?:{YEAR}[a-z]?|(?<=[a-z],)[a-z]|(?<=[a-z], )[b-h])\b)"
    r"{0,12}"
)
_CLOSE = re.compile(r"(?:[,:] ?(?:pp?\. ?)?[\d–-]{1,11})?[)\]]")
_FOOTNOTE_MARK = re.compile(
    rf"(?:(?<=[a-z]{{4}})|(?<=[^\d][.,;:”])){UP}[\d*∗†‡]{{1,2}}{DOWN}(?!\w)"
)
_WINDOW = 120  # characters before a year that may hold its authors


def with_markers(
    texts: Sequence[str], entries: Mapping[str, Entry]
) -> Iterator[tuple[str, tuple[Marker, ...]]]:
    """Each marked text as plain text, with its markers."""
    labels = {entry.label for entry in entries.values() if entry.label}
    authors = _by_year(entries)
    found = [[*_author_year(text, authors), *_keyed(text, labels)] for text in texts]
    if any(label.isdecimal() for label in labels):
        # Powers, footnotes and equations look like markers, so only the paper's own style counts.
        styles = [
            [list(_numbered(text, style, labels)) for text in texts]
            for style in (_SQUARE, _RAISED, _ROUND)
        ]
        best = max(styles, key=_cited)
        if 2 * _cited(best) >= _cited(found):
            found = [
                [*own, *_numbered(text, _SPELLED, labels)]
                + [marker for marker in square if marker.reference_ids]
                + [marker for marker in raised if _after_authors(text, marker, entries)]
                for text, own, square, raised in zip(texts, best, *styles[:2], strict=True)
            ]
    elif not entries:
        for text, markers in zip(texts, found, strict=True):
            markers += [Marker(*m.span()) for m in _SQUARE.finditer(text) if _numbers(m["numbers"])]
    return map(_unmark, texts, found)


def _cited(found: Sequence[Sequence[Marker]]) -> int:
    return len({key for markers in found for marker in markers for key in marker.reference_ids})


def _after_authors(text: str, marker: Marker, entries: Mapping[str, Entry]) -> bool:
    """Whether the number follows the name of the work's author, and so is one in any style."""
    before = plain(text[max(marker.start - 50, 0) : marker.start]).rstrip().removesuffix(" et al.")
    name = before.rpartition(" ")[2]
    return len(name) > 1 and name.istitle() and name in entries[marker.reference_ids[0]].authors


def _unmark(text: str, markers: list[Marker]) -> tuple[str, tuple[Marker, ...]]:
    """Plain text, without the footnote marks that would hide the end of a sentence."""
    parts, kept, done, length = [], [], 0, 0
    for marker in sorted(markers, key=lambda marker: marker.start):
        if marker.start >= done:
            lead = plain(_FOOTNOTE_MARK.sub("", text[done : marker.start]))
            parts += [lead, re.sub(r"(?<=\d)e(?=\d)", "–", plain(text[marker.start : marker.end]))]
            start = length + len(lead)
            done, length = marker.end, start + len(parts[-1])
            kept.append(Marker(start, length, marker.reference_ids))
    return "".join(parts) + plain(_FOOTNOTE_MARK.sub("", text[done:])), tuple(kept)


def _numbers(text: str) -> list[str]:
    """The numbers that "2–4, 7" stands for; none if it can't be a citation, as "0, 1" can't."""
    numbers: list[int] = []
    for first, last in re.findall(rf"(\d+)(?:\]? ?{_DASH}+ ?\[?(\d+))?", text):
        end = int(first[: -len(last)] + last if last else first)  # "112–14" ends at 114
        if first[0] == "0" or not 0 <= end - int(first) <= 100:
            return []
        numbers += range(int(first), end + 1)
    return list(dict.fromkeys(map(str, numbers)))


def _numbered(text: str, style: re.Pattern[str], labels: set[str]) -> Iterator[Marker]:
    for match in style.finditer(text):
        numbers = _numbers(match["numbers"])
        known = tuple(number for number in numbers if number in labels)
        before = text[max(match.start() - 20, 0) : match.start()]
        if style is _RAISED:
            power = len(numbers) == 1 and _BASE.search(before)
            if power or not before:
                continue
        elif _NUMBERED_THING.search(before) or (style is _ROUND and not before.endswith(" ")):
            continue
        unlisted = (
            style is _SQUARE and len(numbers) == 1 and before.endswith(" ") and len(numbers[0]) < 4
        )
        if len(known) > len(numbers) / 2 or unlisted:
            bare = style is _SPELLED or (style is _RAISED and "(" not in match[0])
            yield Marker(*match.span("numbers" if bare else 0), known)


def _keyed(text: str, labels: set[str]) -> Iterator[Marker]:
    for match in _KEYS.finditer(text):
        keys = re.split("[,;]", plain(match[1]).replace(" ", ""))
        if known := tuple(key for key in keys if key in labels and not key.isdecimal()):
            yield Marker(*match.span(), known)


# An entry's id and year letter, and the words of each author's name.
_Works = Mapping[int, list[tuple[str, str, list[list[str]]]]]


def _by_year(entries: Mapping[str, Entry]) -> _Works:
    works = defaultdict(list)
    for key, entry in entries.items():
        people = [
            words
            for person in re.split(r"[,;&]|\band\b", re.sub(r"\bet al", ", et, al", entry.authors))
            if (words := _name_words(person))
        ]
        if people and entry.reference.year:
            works[entry.reference.year].append((key, entry.letter, people))
    return works


def _name_words(person: str) -> list[str]:
    """One author's names without initials, the surname last. A body also goes by its acronym."""
    words = re.findall(r"[\w'’-]{2,}", re.sub(r"\b(?:\w\.-?|[JS]r\b|II+\b)", "", person))
    while len(words) > 1 and words[-1].isupper() and len(words[-1].replace("-", "")) <= 3:
        words.pop()
    acronym = ["".join(word[0] for word in words if word[0].isupper())] if len(words) > 2 else []
    return [fold(word) for word in (*acronym, *words)]


def _author_year(text: str, works: _Works) -> Iterator[Marker]:
    done = 0
    for years in _YEARS.finditer(text):
        authors = _AUTHORS.search(text, max(done, years.start() - _WINDOW), years.start())
        if not authors:
            continue
        done = end = years.end()
        if authors["open"] and (close := _CLOSE.match(text, end)):
            end = close.end()
        names_end = authors.start("others") if authors["others"] else authors.end()
        names = list(re.compile(_PERSON).finditer(text, authors.start(), names_end))
        # The capitalised words may begin with others than names: "However, Doe and Roe (2010)".
        for at, name in enumerate(names):
            if ids := _link(names[at:], bool(authors["others"]), years[0], works):
                yield Marker(name.start(), end, ids)
                break
        else:
            opened = text[max(names[0].start() - 2, 0) : names[0].start()].endswith(("(", "; "))
            enclosed = opened and authors[0].endswith(", ") and text[end : end + 1] in (")", ";")
            if authors["others"]:
                yield Marker(names[-1].start(), end)
            elif enclosed and len(names) < 3 and not re.fullmatch(MONTH, names[-1][0]):
                yield Marker(names[0].start(), end)


def _link(names: list[re.Match[str]], others: bool, years: str, works: _Works) -> tuple[str, ...]:
    surnames = [fold(re.sub("['’]s?$", "", name[0].split()[-1])) for name in names]
    ids, year = [], 0
    for digits, letter in re.findall(r"(?=\w)(\d*)([a-z]?)", years):
        year = int(digits or year)
        scores = {}
        for key, its_letter, people in works.get(year, ()):
            if surnames[0] not in people[0] or (letter and its_letter and letter != its_letter):
                continue
            rest = [surname for surname in surnames if surname not in people[0]]
            known = sum(any(surname in person for person in people[1:]) for surname in rest)
            if rest and not known:
                continue
            fits = len(people) > 2 if others else len(people) == 1 + len(rest)
            scores[key] = (letter == its_letter, people[0][-1] in surnames, known, fits)
        top = max(scores.values(), default=None)
        best = [key for key in scores if scores[key] == top]
        # Where the list lacks the letters, "2010b" is the second of its kind.
        ids += best[min(ord(letter or "a") - ord("a"), len(best) - 1) :][:1]
    return tuple(dict.fromkeys(ids))
