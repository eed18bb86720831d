"""Refusing a PDF that unpacks to too much. PDFium would unpack a page whole before we see it."""

import re
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress

from citeprompt.errors import InputError

MAX_UNPACKED_BYTES = 256 * 2**20
_PIECE = 2**12  # which inflates to 4 MB at most
_MAX_FILTERS = 4
_START = re.compile(rb">>\s*stream\r?\n")
_PICTURE = re.compile(rb"/Subtype\s*/Image")  # which reading text never unpacks


def check_unpacked_size(data: bytes, name: str) -> None:
    room, end = MAX_UNPACKED_BYTES, 0
    while start := _START.search(data, end):
        entries = data[end : start.end()].rpartition(b" obj")[2]
        end = data.find(b"endstream", start.end()) % (len(data) + 1)  # a cut file's end, if none
        filters = 0 if _PICTURE.search(entries) else entries.count(b"/FlateDecode")
        pieces: Iterable[bytes] = [data[start.end() : end]] if filters else []
        for _ in range(min(filters, _MAX_FILTERS)):
            pieces = _inflated(pieces)
        for piece in pieces:
            if (room := room - len(piece)) < 0:
                raise InputError(
                    f"the PDF's pages unpack to over {MAX_UNPACKED_BYTES >> 20} MB. Split it, or "
                    "export it with its plots as pictures.",
                    name,
                )


def _inflated(pieces: Iterable[bytes]) -> Iterator[bytes]:
    inflater = zlib.decompressobj()
    with suppress(zlib.error):  # damaged or encrypted: PDFium judges that
        for piece in pieces:
            for at in range(0, len(piece), _PIECE):
                yield inflater.decompress(piece[at : at + _PIECE])
                if inflater.eof:
                    return
