"""The paper's own title, year and DOI."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import groupby

from citeprompt.papers.pdf.entries import MONTH
from citeprompt.papers.pdf.layout import Layout
from citeprompt.papers.pdf.lines import DOWN, UP, Line, fold, join
from citeprompt.papers.pdf.words import Page
from citeprompt.papers.references import YEAR, doi_in

_DATES = [  # the surest first
    re.compile(rf"{before}(?<!\d)({YEAR})\b{after}")
    for before, after in (
        (rf"(?i:published|version posted)(?: online)?:?\s+(?:\d\d?\s)?{MONTH}[.\s\d,]{{,6}}?", ""),
        (r"arXiv:\S{1,30}\s+\[\S{1,30}\]\s+\d+ \w+ ", ""),
        (r"\(", r"\)\s{1,9}\d+\s?[:–]\s?\d"),  # "(2024) 15:342" in a running head
        (r"(?:©|c\s?⃝|Copyright)\D{,25}", ""),
        (r"(?:Proceedings of|Conference on|conference paper at|(?i:vol)(?:ume|\.)).{,90}?", ""),
        (r"(?:Accepted|accepted|Dated|Preprint submitted to).{,40}?", ""),
        (rf"(?m:^)(?:\d\d? )?{MONTH} (?:\d\d?, )?", ""),
    )
]


def title_of(layout: Layout, stated: str) -> tuple[str | None, list[Line]]:
    """The title and its lines: those that the file's properties name, or else the largest."""
    first_page = [line for line in layout.lines if line.page == layout.lines[0].page]
    runs = [list(run) for _, run in groupby(first_page, lambda line: (line.size, line.font.bold))]
    named = fold(stated)

    def text_of(lines: list[Line]) -> str:
        marked = join(lines, layout.vocabulary)
        return re.sub(f"{UP}[^{UP}{DOWN}]*{DOWN}$|[{UP}{DOWN}]", "", marked).strip(" *∗†⋆")

    for at, line in enumerate(first_page):
        if len(stated.split()) > 2 and len(line.text) > 3 and named.startswith(fold(line.text)):
            for end in range(at + 1, at + 7):
                if fold(text_of(first_page[at:end])) == named:
                    return " ".join(stated.split()), first_page[at:end]
    large = [
        run
        for run in runs
        if run[0].size > layout.size * 1.05 or (run in runs[:2] and run[0].font.bold)
        if len(run) < 7 and len(text_of(run).split()) > 1
    ]
    # A journal's name may be a little larger than the title, but is shorter.
    lines = max(large, key=lambda run: run[0].size * min(len(text_of(run)), 60) ** 0.2, default=[])
    return text_of(lines) or None, lines


def year_of(page: Page) -> int | None:
    return next((int(found[1]) for date in _DATES if (found := date.search(page.text))), None)


def doi_of(pages: Sequence[Page], cited: set[str | None]) -> str | None:
    """The DOI on the first page, or of several there, the one that most pages repeat."""
    first, *later = (
        dict.fromkeys(doi_in(word) for word in page.text.split() if "10." in word)
        for page in pages[:4]
    )
    counts = Counter({doi: sum(doi in dois for dois in later) for doi in first if doi})
    return next((doi for doi, again in counts.most_common() if again > 1 or doi not in cited), None)
