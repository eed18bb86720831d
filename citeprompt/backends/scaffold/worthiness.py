"""Citation worthiness: sentences that show no trace of whether they cited anything."""

import random
import re
from collections.abc import Iterator

from citeprompt.backends.context import OTHER, with_context
from citeprompt.citation import Citation
from citeprompt.papers.markers import Numbering, normalized
from citeprompt.papers.paper import Paper
from citeprompt.papers.sentences import Sentence, sentences_of

CITING, PLAIN = "citing", "plain"

_CITED = re.compile(rf" ?[(\[][^()\[\]{OTHER}]*{OTHER}[^()\[\]]*[)\]]")
# "As in [3], we" and "[3] shows" lose a part of their grammar with the marker.
_NEEDS_MARKER = re.compile(
    r"(?:^|[,;:(]|\b(?:and|or|as|at|by|in|of|on|to|from|with|see|like|unlike|following|than|"
    r"e\.g\.|cf\.|al\.|refs?\.?))$",
    re.IGNORECASE,
)
_TRACE = re.compile(rf"{OTHER}|\bet\.? al\b|[(\[]\W*[)\]]|\b(?:19|20)\d\d[a-z]? ?[)\];]")
_GAP = re.compile(r" (?=[,;:.!?)\]](?:\W|$))|(?<=[(\[]) ")


def without_markers(text: str, cites: bool) -> str | None:
    """The sentence as if it had never cited; None if that would show, or if `cites` is in doubt."""
    signed = with_context(Citation(text), heading=False)[0]
    *before, last = _CITED.split(signed)
    if bool(before) != cites or any(map(_NEEDS_MARKER.search, before)):
        return None
    bare = _GAP.sub("", "".join([*before, last]))
    paired = bare.count("(") == bare.count(")") and bare.count("[") == bare.count("]")
    whole = bare[:1].isupper() and bare[-1] in ".!?" and ".." not in bare
    return bare if whole and paired and not _TRACE.search(bare) else None


def worthiness_rows(paper: Paper) -> Iterator[Citation]:
    """As many plain sentences of a paper as citing ones, so that its topic tells nothing."""
    numbering = Numbering(paper.references)
    found: dict[bool, list[str]] = {True: [], False: []}
    for paragraph in paper.paragraphs:
        for sentence in sentences_of(normalized(paragraph, numbering)):
            if text := without_markers(_signed(sentence), bool(sentence.markers)):
                found[bool(sentence.markers)].append(text)
    random.Random(0).shuffle(found[False])
    for citing, plain in zip(found[True], found[False], strict=False):
        yield Citation(citing, label=CITING)
        yield Citation(plain, label=PLAIN)


def _signed(sentence: Sentence) -> str:
    text = sentence.text
    for marker in reversed(sentence.markers):
        sign = f"({OTHER})" if text[marker.start : marker.end][:1] in ("(", "[") else OTHER
        text = text[: marker.start] + sign + text[marker.end :]
    return text
