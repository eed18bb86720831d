"""Reading a PDF with no server: words, lines, layout, reference list, paragraphs, markers."""

from citeprompt.papers.paper import Paper


def read_pdf(data: bytes, name: str) -> Paper:
    """The paper in a PDF. `name` is for messages, and its stem is the paper's id."""
    from citeprompt.papers.pdf.reader import paper_of  # other formats use `entries` without PDFium

    return paper_of(data, name)
