"""Finding a scheme's cue phrases in sentences."""

import re
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from citeprompt.backends.context import with_context
from citeprompt.citation import Citation

GAP, GAP_WORDS = "...", 5
_TOKEN = re.compile(r"[^\W_]+|[@#]")
_CUE_TOKEN = re.compile(r"\.\.\.|[^\W_]+\*?|@|\|")


class Sentences:
    """Sentences as cues see them: lower-case words, with "@" for every citation marker.

    They lie in one string, which a cue searches hundreds of times faster than a list.
    """

    def __init__(self, citations: Sequence[Citation]) -> None:
        texts = (with_context(citation, heading=False)[0].lower() for citation in citations)
        self.lines = [" ".join(_TOKEN.findall(text)).replace("#", "@") for text in texts]
        self._text = "".join(f" {line} \n" for line in self.lines)
        self._ends = np.cumsum([len(line) + 3 for line in self.lines])

    def having(self, cue: str) -> NDArray[np.bool_]:
        found = np.zeros(len(self.lines), bool)
        starts = [match.start() for match in re.finditer(_pattern(cue), self._text)]
        found[np.searchsorted(self._ends, starts, side="right")] = True
        return found

    def without(self, cues: Iterable[str]) -> list[str]:
        """The lines, each cue in them blanked."""
        text = np.array([self._text]).view(np.uint32)
        for cue in cues:
            for match in re.finditer(_pattern(cue), self._text):
                text[match.start() : match.end()] = ord(" ")
        return str(text.view(f"U{len(text)}")[0]).split("\n")[:-1]


def _pattern(cue: str) -> str:
    """In a cue, `*` ends a word's stem, `|` parts words that may swap, and `...` skips a few."""
    slots = " ".join(_CUE_TOKEN.findall(cue.lower().replace("…", GAP))).replace(" | ", "|").split()
    parts = [
        rf"(?: \S+){{0,{GAP_WORDS}}}?"
        if slot == GAP
        else " (?:{})".format(re.escape(slot).replace(r"\|", "|").replace(r"\*", r"\S*"))
        for slot in slots
    ]
    return "".join(parts) + "(?= )" if set(slots) - {GAP} else "(?!)"
