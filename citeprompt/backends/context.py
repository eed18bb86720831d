"""A citation as the default recipe reads it: its heading first, and its markers made alike."""

import re
from dataclasses import replace
from unicodedata import is_normalized, normalize

from citeprompt.citation import Citation

TARGET, OTHER = "@", "#"  # one token each in every vocabulary
HEADING_WORDS = 6

_NAME = r"(?:(?:van|von|de|der|den|la|di) ){0,2}[A-ZÀ-ÖØ-ÞĀ-Ž][\w'’-]{1,30}"
_AUTHORS = rf"{_NAME}(?:(?: ?, {_NAME}){{0,4}}(?: ?,)? (?:and|&) {_NAME}|,? et\.? ?al ?\.?)?"
_YEARS = r"(?:19|20)\d\d[a-z]?\b(?: ?[,;] ?(?:(?:19|20)\d\d[a-z]?|[a-e])\b){0,9}"
_NUMBERS = r"\d{1,3}(?: ?[,;–—−-] ?\d{1,3}){0,30}"
_MARKER = re.compile(
    rf"\b{_AUTHORS} ?(?:[(\[] ?{_YEARS} ?[)\]]|,? ?{_YEARS}(?= ?[;,)\]]))"
    rf"|(?<=[(\[]) ?(?P<numbers>{_NUMBERS}) ?(?=[)\]])|@@CITATION|#AUTHOR_TAG"
)
_LIST = re.compile(r"[@#](?:(?: ?[,;] ?|[)\]][ ,;–-]{0,2}[(\[])[@#])+")
_BRACKETED = re.compile(r"[(\[] ?([@#](?:, #)?) ?[)\]]")
_REST_OF_BRACKET = re.compile(r"[^()\[\]]{0,12}[)\]]")
_SPACE = re.compile(r"\s")


def with_context(citation: Citation, heading: bool = True) -> tuple[str, int]:
    """The text to read, and where in it the target marker is.

    "Smith et al., 2019" and "[12]" cite alike, so both become one sign. That leaves a model the
    same sentence in any citation style, in fewer tokens.
    """
    text = _BRACKETED.sub(r"(\1)", _LIST.sub(_merged, " ".join(_signed(citation).split())))
    if heading and (title := citation.section or citation.heading):
        text = f"{' '.join(title.lower().split()[:HEADING_WORDS])}: {text}"
    return text, max(text.find(TARGET), 0)


def _signed(citation: Citation) -> str:
    if not is_normalized("NFC", citation.text):
        citation = _composed(citation)
    text = _SPACE.sub(" ", citation.text)
    signs = [
        (*match.span(), OTHER if (match["numbers"] or "1").isdigit() else f"{OTHER}, {OTHER}")
        for match in _MARKER.finditer(text)
    ]
    if citation.start is not None and citation.end is not None:
        signs = _with_target(signs, text, citation.start, citation.end)
    pieces, done = [], 0
    for start, end, sign in signs:
        pieces += [text[done:start].replace(TARGET, " "), sign]
        done = end
    return "".join(pieces) + text[done:].replace(TARGET, " ")


def _composed(citation: Citation) -> Citation:
    """With each accent joined to its letter, which a Mac may have saved apart."""
    start, end = (
        at and len(normalize("NFC", citation.text[:at])) for at in (citation.start, citation.end)
    )
    return replace(citation, text=normalize("NFC", citation.text), start=start, end=end)


def _with_target(
    signs: list[tuple[int, int, str]], text: str, start: int, end: int
) -> list[tuple[int, int, str]]:
    # Offsets often miss their marker by a few characters, so a marker that they touch is the one.
    for place, (first, last, sign) in enumerate(signs):
        if first < end and start < last:
            return [*signs[:place], (first, last, TARGET + sign[1:]), *signs[place + 1 :]]
    marker = text[start:end].strip()
    depth = sum(map(marker.count, "([")) - sum(map(marker.count, ")]"))
    sign = f"({TARGET})" if marker[:1] in ("(", "[") else TARGET
    if depth > 0 and (rest := _REST_OF_BRACKET.match(text, end)):
        end = rest.end()
    elif depth:
        sign = f"({TARGET}" if depth > 0 else f"{TARGET})"
    apart = [it for it in signs if it[1] <= start or end <= it[0]]
    return sorted([*apart, (start, end, sign)])


def _merged(match: re.Match[str]) -> str:
    return f"{TARGET if TARGET in match[0] else OTHER}, {OTHER}"
