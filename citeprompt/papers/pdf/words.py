"""A PDF's words with their places and fonts. This is the only module that calls PDFium."""

import ctypes
import math
import os
import re
import threading
import unicodedata
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby, islice, repeat
from typing import Any, NamedTuple

import pypdfium2 as pdfium
from pypdfium2 import raw

from citeprompt.errors import InputError
from citeprompt.papers.formats import MAX_PAPER_BYTES, TOO_LARGE
from citeprompt.papers.pdf.streams import check_unpacked_size

MAX_PAGES = 1000
MAX_CHARACTERS = 5_000_000
_PICTURE_TEXT = 300  # a scanned page may bear a stamp of this many characters

# PDFium is not thread-safe, even across documents; and a fork must not catch it in mid-call.
_PDFIUM = threading.Lock()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_PDFIUM.acquire, after_in_parent=_PDFIUM.release, after_in_child=_PDFIUM.release
    )

_TOKEN = re.compile(r"[^\s\x02]+\x02?|\x02")  # PDFium gives \x02 for a hyphen that ends a line
_ACCENTS = dict(
    zip(
        "`´ˆ˜¯˘˙¨˚˝ˇ¸˛",
        "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327\u0328",
        strict=True,
    )
)
_ACCENT = re.compile(f" ?([{''.join(_ACCENTS)}]) ?")
_NEARBY = (*range(1, 4), *range(-1, -120, -1))  # where an accent's letter may be, from the accent
_MOST_ACCENTS = 300  # a page
_SUBSET = re.compile(r"^[A-Z]{6}\+|\+\w{2}$|-Identity-H$")
_BOLD = re.compile(r"(?i:bold|black|heavy|demi|medi(?!um))|BX|[-.](?:Bd|BI?|Sb)(?![a-z])|TBI?$")
_ITALIC = re.compile(r"(?i:ital|obli)|TI\d|It(?![a-z])|[-.]B?I$|TB?I$")


class Font(NamedTuple):
    name: str
    bold: bool
    italic: bool


class Word(NamedTuple):
    """A word, or the part of one that is in one font. Points, with `y` the baseline, downwards."""

    text: str
    left: float
    right: float
    y: float
    size: float
    font: Font
    spaced: bool  # a space comes before it


@dataclass(frozen=True, slots=True)
class Page:
    words: list[Word]  # the upright ones, in the order drawn
    height: float
    text: str  # all of it, sideways stamps too
    scanned: bool


def read_pages(data: bytes, name: str) -> tuple[list[Page], str]:
    """The pages, and the title that the file's properties give."""
    if len(data) > MAX_PAPER_BYTES:
        raise InputError(TOO_LARGE, name)
    check_unpacked_size(data, name)
    try:
        with _PDFIUM, closing(pdfium.PdfDocument(data)) as document:
            return list(_pages(document, name)), _stated_title(document)
    except pdfium.PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            message = "the PDF is encrypted. Save a copy without the password, and read that."
        else:
            message = "this is not a PDF, or it is damaged. Download or export it again."
        raise InputError(message, name) from None


def _stated_title(document: Any) -> str:
    try:
        return str(document.get_metadata_value("Title"))
    except UnicodeDecodeError:
        return ""


def _pages(document: Any, name: str) -> Iterator[Page]:
    if len(document) > MAX_PAGES:
        raise InputError(
            f"the PDF has {len(document):,} pages, and the limit is {MAX_PAGES:,}. Split it.", name
        )
    characters = 0
    for number in range(len(document)):
        with closing(document[number]) as page, closing(page.get_textpage()) as layer:
            count = layer.count_chars()
            characters += count
            if characters > MAX_CHARACTERS:
                raise InputError(
                    f"the PDF holds more than {MAX_CHARACTERS:,} characters. Split it.", name
                )
            # One character for each of PDFium's indices, which its text functions don't promise.
            codes = map(raw.FPDFText_GetUnicode, repeat(layer.raw), range(count))
            text = "".join([chr(code) if code < 0x110000 else "\0" for code in codes])
            scanned = count < _PICTURE_TEXT and any(page.get_objects([raw.FPDF_PAGEOBJ_IMAGE]))
            words = list(_words(page, layer.raw, _accented(layer, text)))
            yield Page(words, page.get_height(), text, scanned)


def _accented(layer: Any, text: str) -> str:
    """Put back the accents that TeX draws on their own, keeping every character's index."""
    characters = list(text)
    for match in islice(_ACCENT.finditer(text), _MOST_ACCENTS):
        left, bottom, right, _ = layer.get_charbox(match.start(1))
        for at in (match.start(1) + step for step in _NEARBY):
            letter = text[at : at + 1].replace("ı", "i") if at >= 0 else ""
            whole = unicodedata.normalize("NFC", letter + _ACCENTS[match[1]])
            if letter.isalpha() and len(whole) == 1:
                box = layer.get_charbox(at)
                if box[0] < (left + right) / 2 < box[2] and box[1] - 4 < bottom < box[3] + 4:
                    characters[at] = whole
                    characters[match.start() : match.end()] = "\n" * len(match[0])
                    break
    return "".join(characters)


def _words(page: Any, layer: Any, text: str) -> Iterator[Word]:
    # The page as it is shown: (x, y) becomes (cos x + sin y - x0, sin x - cos y - y0).
    cos, sin = ((1, 0), (0, 1), (-1, 0), (0, -1))[page.get_rotation() // 90]
    left, bottom, right, top = page.get_bbox()
    x0 = min(cos * left + sin * bottom, cos * right + sin * top)
    y0 = min(sin * left - cos * bottom, sin * right - cos * top)
    page_size = top - bottom
    box, matrix = raw.FS_RECTF(), raw.FS_MATRIX()
    x, y = ctypes.c_double(), ctypes.c_double()
    name = ctypes.create_string_buffer(256)

    def run_of(index: int) -> bytes:
        """The address of the text object that draws a character: it has one font and baseline."""
        return bytes(raw.FPDFText_GetTextObject(layer, index))

    run, size, font, upright = b"", 0.0, _font(b""), False
    for token in _TOKEN.finditer(text):
        start, end = token.span()
        pieces = [(run_of(start), end - start)]
        if pieces[0][0] != run_of(end - 1):
            pieces = [(key, len(list(all_))) for key, all_ in groupby(range(start, end), run_of)]
        for key, length in pieces:
            end = start + length
            if key != run:
                run = key
                raw.FPDFText_GetMatrix(layer, start, matrix)
                along, across = cos * matrix.a + sin * matrix.b, sin * matrix.a - cos * matrix.b
                upright = abs(across) < 0.1 * abs(along)
                scale = abs(cos * matrix.d - sin * matrix.c)
                size = round(abs(raw.FPDFText_GetFontSize(layer, start)) * scale, 1)
                name.value = b""
                raw.FPDFText_GetFontInfo(layer, start, name, len(name), None)
                font = _font(name.value)
                if size < 2 and not font.name:
                    size = 10.0  # old TeX's bitmap fonts have neither name nor true size
            if upright and 0 < size < page_size:
                raw.FPDFText_GetCharOrigin(layer, start, x, y)
                raw.FPDFText_GetLooseCharBox(layer, end - 1, box)
                begins = cos * x.value + sin * y.value - x0
                ends = max(cos * box.left + sin * box.bottom, cos * box.right + sin * box.top) - x0
                baseline = sin * x.value - cos * y.value - y0
                if math.isfinite(begins + ends + baseline + size):
                    spaced = text[start - 1] in " \xa0"
                    yield Word(text[start:end], begins, ends, baseline, size, font, spaced)
            start = end


@lru_cache(maxsize=1024)
def _font(base_name: bytes) -> Font:
    name = _SUBSET.sub("", base_name.decode("latin-1"))
    return Font(name, bool(_BOLD.search(name)), bool(_ITALIC.search(name)))
