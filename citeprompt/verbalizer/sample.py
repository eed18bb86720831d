"""Drawing equally many words for each section from a stream of papers."""

import re
import sys
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from citeprompt.errors import InputError
from citeprompt.papers.paper import Paper, Paragraph
from citeprompt.progress import log, progress
from citeprompt.sections import SECTIONS

SECTION_WORDS = 100_000
FIELD = "Computer Science"
EVERY_FIELD = "all"
SPREAD = 200  # a section is drawn from at least this many papers, where the corpus has them
MAX_TRAINING_WORDS = 15_000_000  # bounds time and memory on a corpus of any size
_TOKEN = re.compile(r"[^\W_]+")

Excerpt = tuple[int, list[str]]  # the paper's place in the stream, and a run of its words


@dataclass(frozen=True)
class Sample:
    excerpts: dict[str, list[Excerpt]]  # by section; words as written, with their punctuation
    paragraphs: list[list[str]]  # the tokens of all the text read, whatever its section

    @property
    def sizes(self) -> dict[str, int]:
        return {name: sum(len(words) for _, words in it) for name, it in self.excerpts.items()}


def tokens(text: str) -> list[str]:
    return _TOKEN.findall(_unfold(text).lower())


def in_fields(paper: Paper, fields: Sequence[str]) -> bool:
    """Whether the paper is in one of the fields of study. One that states none is in any."""
    wanted = [tokens(field) for field in fields]
    if not wanted or not paper.fields_of_study or [EVERY_FIELD] in wanted:
        return True
    return any(tokens(field) in wanted for field in paper.fields_of_study)


def sample_sections(
    papers: Iterable[Paper], words: int = SECTION_WORDS, fields: Sequence[str] = ()
) -> Sample:
    """Take `words` words a section from papers in `fields`; stop once every section has them."""
    share = -(-words // SPREAD)
    drawn = {section: _Quota(words) for section in SECTIONS}
    spare = {section: _Quota(words) for section in SECTIONS}  # past a paper's share
    paragraphs: list[list[str]] = []
    room = MAX_TRAINING_WORDS
    for place, paper in enumerate(_kept(papers, fields)):
        found: dict[str, list[str]] = {section: [] for section in SECTIONS}
        for paragraph in paper.paragraphs:
            if room > 0:
                paragraphs.append(list(map(sys.intern, tokens(_prose(paragraph)))))
                room -= len(paragraphs[-1])
            if paragraph.section and drawn[paragraph.section].room:
                found[paragraph.section] += _unfold(_prose(paragraph)).split()
        for section, text in found.items():
            drawn[section].add(place, text[:share])
            spare[section].add(place, text[share:])
        if not any(quota.room for quota in drawn.values()):
            break
    for section, quota in drawn.items():
        for excerpt in spare[section].excerpts:
            quota.add(*excerpt)
    return Sample({section: quota.excerpts for section, quota in drawn.items()}, paragraphs)


class _Quota:
    """Excerpts of one section, up to a number of words."""

    def __init__(self, room: int) -> None:
        self.room = room
        self.excerpts: list[Excerpt] = []

    def add(self, place: int, words: list[str]) -> None:
        if taken := words[: self.room]:
            self.excerpts.append((place, taken))
            self.room -= len(taken)


def _kept(papers: Iterable[Paper], fields: Sequence[str]) -> Iterable[Paper]:
    others: Counter[str] = Counter()
    kept = left_out = 0
    try:
        with progress("Reading papers", unit="paper") as bar:
            for paper in papers:
                bar.update()
                if in_fields(paper, fields):
                    kept += 1
                    yield paper
                else:
                    left_out += 1
                    others.update(paper.fields_of_study)
    finally:
        commonest = ", ".join(field for field, _ in others.most_common(5))
        cure = f"They are in {commonest}. Name those with --field, or use --field {EVERY_FIELD}."
        if left_out and kept:
            total = kept + left_out
            log.warning(
                f"Left out {left_out:,} of {total:,} papers, not in {', '.join(fields)}. {cure}"
            )
    if left_out and not kept:
        raise InputError(f"none of the papers is in {', '.join(fields)}. {cure}")


def _prose(paragraph: Paragraph) -> str:
    """The paragraph without its citation markers, which hold authors' names."""
    starts = [0, *(marker.end for marker in paragraph.markers)]
    ends = [*(marker.start for marker in paragraph.markers), None]
    return " ".join(paragraph.text[start:end] for start, end in zip(starts, ends, strict=True))


def _unfold(text: str) -> str:
    """Spell out the ligatures, and drop the soft hyphens, that text from a PDF has."""
    return unicodedata.normalize("NFKC", text).replace("\N{SOFT HYPHEN}", "")
