"""A paper's citations: one for each marker and cited work."""

from collections.abc import Iterator

from citeprompt.citation import Citation
from citeprompt.papers.markers import UNLINKED, Numbering, normalized
from citeprompt.papers.paper import Paper, Reference
from citeprompt.papers.sentences import sentences_of

_UNKNOWN = Reference()


def citations_of(paper: Paper) -> Iterator[Citation]:
    """In reading order. "[2–4]" gives three, and a marker that is linked to nothing gives one."""
    numbering = Numbering(paper.references)
    for paragraph in paper.paragraphs:
        if not paragraph.markers:
            continue
        for sentence in sentences_of(normalized(paragraph, numbering)):
            for marker in sentence.markers:
                for id in marker.reference_ids:
                    reference = paper.references.get(id, _UNKNOWN)
                    yield Citation(
                        text=sentence.text,
                        start=marker.start,
                        end=marker.end,
                        heading=paragraph.heading,
                        section=paragraph.section,
                        paper=paper.id,
                        paper_year=paper.year,
                        reference_id=None if id == UNLINKED else id,
                        reference_title=reference.title,
                        reference_year=reference.year,
                        reference_doi=reference.doi,
                    )
