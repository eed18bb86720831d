"""Which of a section's words may become label words: real ones, with no extraction debris."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping
from itertools import pairwise

from citeprompt.verbalizer.sample import Excerpt, tokens

MIN_PAPERS = 4  # a misprint or a glued word seldom recurs in another paper
# Three letters or more with nothing but punctuation around them: no formula, address or compound.
_WORD = re.compile(r"""[("'“‘]?([^\W\d_]{3,24})[)"'”’.,;:?!]{0,3}""")
_GLUED = re.compile(r"(?:th(?:e|is|at)|which)(.{3,})|(.{2,})(?:th(?:e|is|at|ese)|which)")
# What many papers write as if it were a word.
_NOT_WORDS = re.compile(
    r"etal|ibid|refs?|figs?|eqn?s?|resp|viz|iff|wrt|approx|avg|dev|std|sec|min|hrs?|rpm|doi|url|"
    r"https?|www|pdf|arg(?:max|min)?|max|exp|sin|cos|tanh|sim|dim|len|enc|dec|emb|att|src|tgt|"
    r"idf|pos|neg|[ijkn]th|i{3}|vi{2,3}|xi{2,3}|"  # abbreviations, formulas and numerals
    r"alia|hoc|vice|versa|priori|posteriori|facto|situ|vitro|vivo|silico|novo|coli|"  # half a term
    r"van|von|de[lnrs]|d[aeo]s|die|und|l[ae]s|los|"  # parts of names
    r"pre|pro|non|sub|semi|multi|inter|intra|anti|dis|com|con|"  # halves of a broken word
    r"ings?|[aiu]?[ts]ions?|izations?|ments?|t?ives?|tures?|[ae]nces?|ity|ness|"
    r"i?cal(?:ly)?|ally|ated|ized|ters?|ers|ous|ble|tic|ted|ting"
)


def candidates(excerpts: Mapping[str, list[Excerpt]]) -> dict[str, set[str]]:
    """For each section, its content words that several papers write whole and in lower case."""
    from gensim.parsing.preprocessing import STOPWORDS

    found: dict[str, set[str]] = {section: set() for section in excerpts}
    papers: defaultdict[str, set[int]] = defaultdict(set)
    whole: Counter[str] = Counter()
    anyhow: Counter[str] = Counter()
    for section, texts in excerpts.items():
        for paper, words in texts:
            anyhow.update(tokens(" ".join(words)))
            for before, written in pairwise(["", *words]):
                # After "organi-" comes the rest of a word that a line break cut.
                if (match := _WORD.fullmatch(written)) and not before.endswith("-"):
                    word = match[1]
                    if word.islower():
                        found[section].add(word)
                        papers[word].add(paper)
                    if word.islower() or (word.istitle() and before[-1:] in ".?!"):
                        whole[word.lower()] += 1
    read = len({paper for texts in excerpts.values() for paper, _ in texts})
    needed = min(MIN_PAPERS, 1 + round(read**0.5 / 4))
    real = {
        word
        for word in papers.keys() - STOPWORDS
        if len(papers[word]) >= needed
        # Names and acronyms are mostly in capitals, and prefixes mostly hyphenated.
        and whole[word] >= max(2, anyhow[word] / 2)
        and not _NOT_WORDS.fullmatch(word)
        and not _is_glued(word, anyhow)
    }
    return {section: words & real for section, words in found.items()}


def _is_glued(word: str, counts: Counter[str]) -> bool:
    """Whether it is a commoner word that lost the space between it and "the" or the like."""
    match = _GLUED.fullmatch(word)
    return match is not None and counts[match[1] or match[2]] > counts[word]
