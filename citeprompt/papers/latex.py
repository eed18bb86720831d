"""LaTeX papers, with the citation commands of LaTeX itself, natbib and biblatex."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from citeprompt.errors import InputError
from citeprompt.papers.bibliography import Entry, read_bbl, read_bibtex
from citeprompt.papers.companions import Companions, decoded
from citeprompt.papers.latex_source import flattened, uncommented
from citeprompt.papers.manuscript import PLACEHOLDER, Cited, Manuscript
from citeprompt.papers.paper import Paper
from citeprompt.papers.tex import Tex, plain

_CITE = re.compile(
    r"\\((?:paren|text|auto|smart|super|foot|footfull|full|new|short|online|name|up)?cite"
    r"(?:s|(?:al)?[tp]|(?:full)?author|year(?:par|np)?|num|np|a|n|asnoun|title|text|[tp]alias)?)"
    r"(?![a-z])\*?(?:<([^<>]{0,200})>)?",
    re.IGNORECASE,
)
_IN_TEXT = {
    "citet",
    "citealt",
    "textcite",
    "textcites",
    "newcite",
    "namecite",
    "citea",
    "citen",
    "citeasnoun",
}
_YEAR_ALONE = {"citeyear", "citeyearpar", "citeyearnp", "shortcite"}
_AUTHOR_YEAR = re.compile(r"\\(?:[cC]ite[pt]|newcite|[pP]arencite)\b|style *= *(?:authoryear|apa)")
_NUMERIC = re.compile(r"[\[{, ](?:numbers|super)[\]}, ]|style *= *(?:numeric|ieee|nature)")
_LEVELS = ("chapter", "section", "subsection", "subsubsection", "paragraph", "subparagraph")
_HEADING = re.compile(rf"\\({'|'.join(_LEVELS)})(?![a-zA-Z])\*?|\\(begin|end)\{{abstract\}}")
_ASIDE = re.compile(r"\\(?:footnote(?:text)?|caption(?:of\{\w+\})?|marginpar)(?![a-zA-Z])\*?")
_NOT_PROSE = re.compile(
    r"\\begin\{((?:equation|align|gather|multline|eqnarray|displaymath|flalign|alignat|tikzpicture|"
    r"picture|algorithmic|CCSXML|tabular[xy]?|longtable|tabu|thebibliography)\*?)\}|(?<!\\)\\\["
)
_ENVIRONMENT = re.compile(r"\\(?:(begin)|end)\s*\{[^{}]{0,50}\}|\\(item|par)(?![a-zA-Z])")
_BIBLIOGRAPHY = re.compile(r"\\(?:bibliography|addbibresource(?:\[[^\]]{0,200}\])?)\s*\{([^{}]*)\}")
_BREAK = re.compile(r"\n[ \t]*\n")


def read_latex(data: bytes, name: str, path: Path | None = None) -> Paper:
    companions = Companions(path, name)
    source = flattened(decoded(data, name), companions)
    if "\\" not in source:
        raise InputError("this is not LaTeX: it has no commands.", name)
    preamble, begun, document = source.partition("\\begin{document}")
    body = Tex((document if begun else preamble).partition("\\end{document}")[0])
    keys = {
        work.key: None for command in _CITE.finditer(body.text) for work in _works(body, command)[0]
    }
    entries, labelled = _bibliography(source, list(keys), companions)
    author_year = labelled or _AUTHOR_YEAR.search(source)
    manuscript = Manuscript(entries, numeric=not author_year or bool(_NUMERIC.search(preamble)))
    text = Tex(_with_citations(body, manuscript))
    done = 0
    while heading := _HEADING.search(text.text, done):
        for paragraph in _paragraphs(text.text[done : heading.start()]):
            manuscript.paragraph(paragraph)
        if heading[1]:
            title, done = text.argument(text.optional(heading.end())[1])
            manuscript.heading(_LEVELS.index(heading[1]), plain(title).removesuffix("."))
        else:
            done = heading.end()
            manuscript.heading(len(_LEVELS), "Abstract" if heading[2] == "begin" else "")
    for paragraph in _paragraphs(text.text[done:]):
        manuscript.paragraph(paragraph)
    whole = Tex(source)
    return manuscript.paper(name, *(_field(whole, field) for field in ("title", "date", "doi")))


def _field(tex: Tex, command: str) -> str | None:
    found = re.search(rf"\\(?:icml|acm)?{command}(?=\s*[\[{{])", tex.text, re.IGNORECASE)
    return plain(tex.argument(tex.optional(found.end())[1])[0]) if found else None


def _works(tex: Tex, command: re.Match[str]) -> tuple[list[Cited], int]:
    """What a citation command cites, and where its arguments end."""
    works, end = list[Cited](), command.end()
    while True:
        first, at = tex.optional(end)
        second, at = tex.optional(at)
        listed, at = tex.optional(at, "{")
        if listed is None or "\\" in listed or "#" in listed:
            return works, end
        before, after = (first, second) if second is not None else (command[2], first)
        # REVTeX writes "*key" for a work that shares its number with the one before.
        if group := [Cited(key) for word in listed.split(",") if (key := word.strip().lstrip("*"))]:
            group[0] = replace(group[0], before=(before or "").strip())
            group[-1] = replace(group[-1], after=(after or "").strip())
        works += group
        end = at
        if not command[1].endswith("cites"):
            return works, end


def _typeset(tex: Tex, command: re.Match[str], manuscript: Manuscript) -> tuple[str, int]:
    works, end = _works(tex, command)
    kind = command[1].lower()
    if not works:
        return "", end
    if kind in _IN_TEXT | _YEAR_ALONE or kind.endswith("author"):
        shown = {
            "authors_shown": kind not in _YEAR_ALONE,
            "year_shown": not kind.endswith("author"),
        }
        text = ", ".join(manuscript.in_text(work, **shown) for work in works)
    else:
        text = manuscript.bracketed(works, bare=kind in ("citealp", "citenp"))
    # The braces keep "[1]" from being taken for the option of a command before it.
    return f"{{{_with_citations(Tex(text), manuscript)}}}", end  # a note may cite too


def _with_citations(tex: Tex, manuscript: Manuscript) -> str:
    return tex.rewrite(_CITE, lambda command: _typeset(tex, command, manuscript))


def _bibliography(
    source: str, keys: list[str], companions: Companions
) -> tuple[dict[str, Entry], bool]:
    """The entries in printed order, and whether they are labelled by author and year."""
    printed = read_bbl(source) if "\\bibitem" in source else {}
    for path in [] if printed else companions.with_ending(".bbl"):
        printed |= read_bbl(uncommented(companions.text(path)))
    labelled = any(entry.authors for entry in printed.values()) and "biblatex" not in source
    names = [name.strip() for listed in _BIBLIOGRAPHY.findall(source) for name in listed.split(",")]
    named = [bib for name in dict.fromkeys(names) if (bib := companions.find(f"{name}.bib", name))]
    entries = dict(printed)
    for path in reversed(named or companions.with_ending(".bib")):
        if path.suffix.lower() == ".bib":
            entries |= read_bibtex(companions.text(path), keys)  # its fields are exact
    if keys and not entries:
        companions.report(["its .bib or .bbl file"])
    order = [*printed, *keys]
    return {key: entries[key] for key in order if key in entries}, labelled


def _paragraphs(source: str) -> Iterator[str]:
    """Each is converted alone, so that one slip in the source can't spoil the rest."""
    tex = Tex(source)
    asides: list[str] = []

    def set_aside(command: re.Match[str]) -> tuple[str, int]:
        text, end = tex.argument(tex.optional(command.end())[1])
        asides.append(text)
        return "", end

    for text in [tex.rewrite(_ASIDE, set_aside), *asides]:
        for paragraph in _BREAK.split(_without_environments(_without_displays(text))):
            if paragraph.strip():
                yield re.sub(r"\^(?=[\[(]?\ue000)", " ", plain(paragraph))


def _without_displays(text: str) -> str:
    """Leave out formulas, drawings and tables, but for their rows that cite."""
    tex, unclosed = Tex(text), set()

    def citing_rows(begin: re.Match[str]) -> tuple[str, int]:
        closing = f"\\end{{{begin[1]}}}" if begin[1] else "\\]"
        end = -1 if closing in unclosed else text.find(closing, begin.end())
        if end < 0:
            unclosed.add(closing)
            return "", begin.end()
        rows = text[min(end, _past_arguments(tex, begin.end())) : end].split("\\\\")
        cells = (re.split(r"(?<!\\)&", row) for row in rows if PLACEHOLDER.search(row))
        lines = (
            " | ".join(" ".join(cell.split()) for cell in row if cell.strip()) for row in cells
        )
        kept = "" if begin[1] == "thebibliography" else "".join(f"\n\n{line}\n\n" for line in lines)
        return kept or "{}", end + len(closing)

    return tex.rewrite(_NOT_PROSE, citing_rows)


def _without_environments(text: str) -> str:
    tex = Tex(text)

    def paragraph_break(command: re.Match[str]) -> tuple[str, int]:
        if command[2] == "item":
            label, end = tex.optional(command.end())
            return f"\n\n{label or ''} ", end
        return "\n\n", _past_arguments(tex, command.end()) if command[1] else command.end()

    return tex.rewrite(_ENVIRONMENT, paragraph_break)


def _past_arguments(tex: Tex, at: int) -> int:
    """Skip the likes of `[t]` and `{lrr}` after `\\begin`, but not a theorem's `[\\cite{a}]`."""
    while (opener := tex.text[at : at + 1]) in ("[", "{"):
        group, end = tex.optional(at, opener)
        if group is None or PLACEHOLDER.search(group):
            break
        at = end
    return at
