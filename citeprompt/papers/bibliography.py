"""Bibliography files: BibTeX, CSL, and the .bbl that BibTeX or biber writes."""

import logging
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import cast

from bibtexparser import model
from bibtexparser.entrypoint import parse_string
from bibtexparser.middlewares import RemoveEnclosingMiddleware
from bibtexparser.middlewares.names import split_multiple_persons_names

from citeprompt.papers.paper import Reference
from citeprompt.papers.pdf.entries import parse_entry
from citeprompt.papers.references import YEAR, doi_in, reference, tidy, year_in
from citeprompt.papers.tex import Tex, plain

logging.getLogger("bibtexparser").setLevel(logging.CRITICAL)  # it logs every entry that it skips

_BIBTEX_ENTRY = re.compile(r"@(\w{1,30})[ \t]*[{(]\s*+([^\s,={}]*+)\s*+[,=]")
_ITEM = re.compile(r"\\bibitem(?![a-zA-Z])|\\entry(?=\{)|\\end\{thebibliography\}")
_TITLE = re.compile(
    r"\\(?:(?:bibinfo|bibfield|field)\s*\{title\}|showarticletitle|b[ac]?title|APACref[ab]title)"
)
_NOT_A_TITLE = re.compile(rf"In |Available|URL|https?:|doi:|arXiv|.*\b{YEAR}[a-z]?[;)]?\.?$")


@dataclass(frozen=True, slots=True)
class Entry:
    reference: Reference
    authors: str | None = None  # as cited: "Smith", "Smith and Li" or "Smith et al."


def read_bibtex(text: str, keys: Collection[str]) -> dict[str, Entry]:
    """The entries with these keys. Only they are parsed, as a .bib may hold a whole field."""
    wanted = {key.lower() for key in keys}
    starts = [*_BIBTEX_ENTRY.finditer(text), None]
    kept = (
        text[start.start() : end.start() if end else None]
        for start, end in pairwise(starts)
        if start and (start[1].lower() == "string" or start[2].lower() in wanted)
    )
    library = parse_string("\n".join(kept))
    # An entry that repeats a field is still an entry to BibTeX.
    forgiven = (block.ignore_error_block for block in library.failed_blocks)
    unwrapped = RemoveEnclosingMiddleware().transform_block
    repaired = [unwrapped(b, library) for b in forgiven if isinstance(b, model.Entry)]
    found: dict[str, Entry] = {}
    for entry in [*library.entries, *cast(list[model.Entry], repaired)]:
        fields = {field.key.lower(): str(field.value) for field in entry.fields}
        names = split_multiple_persons_names(fields.get("author") or fields.get("editor") or "")
        doi = (fields.get("doi") or fields.get("url") or "").replace("\\", "")
        year = fields.get("year") or fields.get("date")
        title = re.sub(r"(?<!\\)[%&]", r"\\\g<0>", fields.get("title", ""))
        work = reference(plain(title), year, re.sub("[{}]", "", doi))
        found.setdefault(entry.key, Entry(work, _as_cited([_surname(name) for name in names[:3]])))
    folded = {key.lower(): entry for key, entry in found.items()}
    return {key: found.get(key) or folded[key.lower()] for key in keys if key.lower() in folded}


def read_csl(items: object) -> dict[str, Entry]:
    """Pandoc's own format, from JSON or YAML."""
    entries = {}
    for item in items if isinstance(items, list) else ():
        if isinstance(item, dict) and isinstance(item.get("id"), str | int):
            people = item["author"][:3] if isinstance(item.get("author"), list) else []
            names = [
                tidy(p.get("family") or p.get("literal")) for p in people if isinstance(p, dict)
            ]
            issued = item.get("issued")
            for _ in range(4):  # {"date-parts": [[2000, 1]]} and its shorter forms
                issued = list(issued.values()) if isinstance(issued, dict) else issued
                issued = issued[0] if isinstance(issued, list) and issued else issued
            work = reference(item.get("title"), issued, item.get("DOI") or item.get("doi"))
            entries[str(item["id"])] = Entry(work, _as_cited(list(filter(None, names))))
    return entries


def read_bbl(text: str) -> dict[str, Entry]:
    """The entries of `thebibliography` or of biblatex's .bbl, in their printed order."""
    return dict(_items(text))


def _items(text: str) -> Iterator[tuple[str, Entry]]:
    for start, end in pairwise([*_ITEM.finditer(text), None]):
        if not start or start[0].startswith("\\end"):
            continue
        item = Tex(text[start.end() : end.start() if end else None])
        label, at = item.optional(0)
        key, at = item.argument(at)
        source = item.text[at:]
        doi = doi_in(re.sub(r"\{?\\_\}?", "_", source).replace("\\", " "))
        title = _tagged_title(item)
        if start[0] == "\\entry":
            dated = re.search(r"\\field\{year\}\{([^{}]*)", source)
            first_list = source.partition("\\strng")[0]
            names = [
                plain(Tex(part).argument(0)[0]) for part in re.split(r"\bfamily=", first_list)[1:4]
            ]
            yield key.strip(), Entry(reference(title, dated and dated[1], doi), _as_cited(names))
            continue
        blocks = [plain(block) for block in source.split("\\newblock")]
        whole, named = " ".join(blocks), _natbib_label(label or "")
        if not title and len(blocks) > 1 and not _NOT_A_TITLE.match(blocks[1]):
            title = blocks[1]
        title = (title or parse_entry(whole).reference.title or "").strip(".,“” ")
        year = named[2] if named else year_in(whole.replace(title, ""))
        yield key.strip(), Entry(reference(title, year, doi), tidy(named and named[1]))


def _tagged_title(item: Tex) -> str | None:
    tag = _TITLE.search(item.text)
    return plain(item.argument(tag.end())[0]) if tag else None


def _natbib_label(label: str) -> re.Match[str] | None:
    """Authors and year, from "Smith et al.(2000)..." or "\\citeauthoryear{...}{Smith}{2000}"."""
    if "\\citeauthoryear" in label:
        tex = Tex(label.partition("\\citeauthoryear")[2])
        first, at = tex.argument(0)
        second, at = tex.argument(at)
        third = tex.argument(at)[0]
        label = f"{second}({third})" if third else f"{first}({second})"
    return re.match(rf"([^(]{{1,200}}?),? ?\(?({YEAR})", plain(label))


def _surname(name: str) -> str:
    if name.startswith("{") and Tex(name).argument(0)[1] == len(name):
        return plain(name)  # an organisation
    name = plain(name)
    particle = re.search(r" ((?:van|von|de|der|del|di|da|la|le) .*)", name)
    return (
        name.partition(",")[0]
        if "," in name
        else particle[1]
        if particle
        else name.rpartition(" ")[2]
    )


def _as_cited(surnames: Sequence[str]) -> str | None:
    if len(surnames) > 2 or "others" in surnames[1:]:
        return f"{surnames[0]} et al."
    return " and ".join(surnames) or None
