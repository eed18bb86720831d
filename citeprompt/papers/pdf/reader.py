"""The steps from a PDF's bytes to a paper."""

import re
from pathlib import PurePath

from citeprompt.errors import InputError
from citeprompt.papers.paper import Paper, Paragraph
from citeprompt.papers.pdf.bibliography import bibliography_of
from citeprompt.papers.pdf.front import doi_of, title_of, year_of
from citeprompt.papers.pdf.layout import layout_of
from citeprompt.papers.pdf.lines import join
from citeprompt.papers.pdf.markers import with_markers
from citeprompt.papers.pdf.paragraphs import passages_of
from citeprompt.papers.pdf.words import read_pages
from citeprompt.sections import section_of

_WORD = re.compile(r"[^\W\d]{2,}")
_OCR = "Add a text layer with OCR (ocrmypdf does), or use the paper's XML or LaTeX."


def paper_of(data: bytes, name: str) -> Paper:
    pages, stated_title = read_pages(data, name)
    layout = layout_of(pages)
    entries, taken = bibliography_of(layout) if layout else ({}, set())
    if not layout or (not entries and 2 * sum(page.scanned for page in pages) > len(pages)):
        raise InputError(f"the PDF has no text to read: it may be scanned. {_OCR}", name)
    sample = "".join(word.text for line in layout.lines[:500] for word in line.words)
    if len(sample) > 500 and sum(map(str.isalnum, sample)) < 0.4 * len(sample):
        raise InputError(f"the PDF's fonts don't say which letters they draw. {_OCR}", name)

    title, title_lines = title_of(layout, stated_title)
    taken.update(title_lines)
    passages = passages_of([line for line in layout.lines if line not in taken], layout)
    texts = [join(passage.lines, layout.vocabulary) for passage in passages]
    paragraphs = tuple(
        Paragraph(text, (passage.headings or (None,))[-1], section_of(*passage.headings), markers)
        for passage, (text, markers) in zip(passages, with_markers(texts, entries), strict=True)
        if markers
        or len(_WORD.findall(text)) > 3  # the rest is the lettering of figures and formulas
    )
    references = {key: entry.reference for key, entry in entries.items()}
    doi = doi_of(pages, {reference.doi for reference in references.values()})
    return Paper(PurePath(name).stem, paragraphs, references, title, year_of(pages[0]), doi)
