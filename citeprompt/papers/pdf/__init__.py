"""Reading a PDF with no server: words, lines, layout, reference list, paragraphs, markers."""

from citeprompt.papers.pdf.reader import read_pdf

__all__ = ["read_pdf"]
