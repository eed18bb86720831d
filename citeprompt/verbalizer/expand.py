"""Growing each label's anchors into a list of label words."""

from difflib import get_close_matches
from functools import lru_cache

from citeprompt.progress import log
from citeprompt.scheme import Label, Scheme
from citeprompt.sections import SECTIONS
from citeprompt.verbalizer.embeddings import Embeddings, shipped_embeddings
from citeprompt.verbalizer.label_words import LabelWords

NEIGHBOURS = 100


@lru_cache(maxsize=1)  # a run asks for every fit, and should be warned once
def default_label_words(scheme: Scheme) -> LabelWords:
    """The scheme's label words from the embeddings that ship with the package."""
    return expand(scheme, shipped_embeddings())


def expand(scheme: Scheme, embeddings: Embeddings, neighbours: int = NEIGHBOURS) -> LabelWords:
    """For each label its anchors, then the words nearest to one in its sections, nearest first."""
    return {label.name: _expand(label, embeddings, neighbours) for label in scheme.labels}


def _expand(label: Label, embeddings: Embeddings, neighbours: int) -> list[str]:
    sections = _sections(label, embeddings)
    cosines: dict[str, float] = {}
    anchors = {anchor.lower() for anchor in label.words}
    for anchor in label.words:
        if (vector := embeddings.vector(anchor)) is None:
            near = get_close_matches(anchor.lower(), embeddings.words, cutoff=0.75)
            log.warning(
                f"The embeddings lack {anchor!r}, an anchor of {label.name}, "
                "so it is kept without neighbours."
                + (f" Near spellings: {', '.join(near)}." if near else "")
            )
            continue
        for section in sections:
            # The anchor is its own nearest word, where the section has it.
            found = embeddings.nearest(vector, section, neighbours + 1)
            found.pop(anchor.lower(), None)
            for word in list(found)[:neighbours]:
                cosines[word] = max(found[word], cosines.get(word, -1))
    nearest = sorted(cosines.keys() - anchors, key=lambda word: (-cosines[word], word))
    return [*dict.fromkeys(label.words), *nearest]


def _sections(label: Label, embeddings: Embeddings) -> tuple[str, ...]:
    if any(embeddings.candidates[SECTIONS.index(section)].any() for section in label.sections):
        return label.sections
    if label.sections:
        log.warning(
            f"The corpus has no words under {' or '.join(label.sections)}, "
            f"so {label.name} draws on every section."
        )
    return SECTIONS
