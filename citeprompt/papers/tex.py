"""TeX at the level of characters: arguments of commands, and plain text."""

import logging
import re
from collections.abc import Callable
from functools import cache
from typing import Any

from pylatexenc import latex2text, latexwalker, macrospec

from citeprompt.errors import InputError

MAX_NESTING = 100  # of braces
logging.getLogger("pylatexenc").setLevel(logging.CRITICAL)  # it logs each fault that it forgives

_DELIMITER = re.compile(r"\\.|[{}\[\]]", re.DOTALL)
_GAP = re.compile(r"[ \t]*+(?:\n[ \t]*+)?")
_TOKEN = re.compile(r"\\[a-zA-Z@]+|\\?[^\s}]")
_WORDS = re.compile(r"(?<=\s[a-zA-Z]{2})[a-zA-Z0-9 ,.;:()\n]{8,}")
_PRIVATE = range(0xF0000, 0xFFFFE)
# Commands whose arguments are not prose, by their signature; then those whose last one is.
_DROPPED = {
    "{": "label index bibliographystyle pagestyle thispagestyle hypersetup nocite graphicspath "
    "keywords email orcid phantom linespread pagenumbering cline arrayrulecolor",
    "*[{": "vspace hspace includegraphics color rowcolor cellcolor author affiliation address "
    "affil institute thanks title date todo captionsetup usepackage bibliography addbibresource",
    "{{": "setlength setcounter addtocounter addtolength fontsize",
    "[{{": "rule",
    "{{{": "addcontentsline definecolor",
    "[": "printbibliography toprule midrule bottomrule footnotemark linebreak pagebreak",
}
_KEPT = {
    "[{{": "href textcolor colorbox bibinfo bibfield scalebox rotatebox parbox foreignlanguage",
    "{{{": "multicolumn multirow resizebox",
    "[{": "hyperref makecell makebox shortstack",
    "{": "url natexlab",
}
_SYMBOLS = {
    "LaTeX": "LaTeX", "TeX": "TeX", "BibTeX": "BibTeX", "eg": "e.g.", "ie": "i.e.", "S": "§",
    "etal": "et al.", "bibnamedelima": " ", "bibnamedelimb": " ", "BBA": "and", "BOthers": "et al",
    "newline": " ", "maketitle": "", "today": "",
}  # fmt: skip
_NUMBERED = {"ref": "1", "pageref": "1", "eqref": "(1)"} | dict.fromkeys(
    ("autoref", "cref", "Cref"), "Section 1"
)


class Tex:
    """A piece of source in which the end of each group is known, so that no scan is repeated."""

    def __init__(self, text: str) -> None:
        self.text = text
        self._ends: dict[int, int] = {}
        groups: list[tuple[int, list[int]]] = [(-1, [])]  # each with its brackets still open
        for match in _DELIMITER.finditer(text):
            at, brackets = match.start(), groups[-1][1]
            if match[0] == "{":
                groups.append((at, []))
                if len(groups) > MAX_NESTING:
                    raise InputError(f"braces are nested more than {MAX_NESTING} deep.")
            elif match[0] == "}" and len(groups) > 1:
                self._ends[groups.pop()[0]] = at
            elif match[0] == "[":
                brackets.append(at)
            elif match[0] == "]" and brackets:
                self._ends[brackets.pop()] = at

    def optional(self, at: int, opener: str = "[") -> tuple[str | None, int]:
        """The group that comes next, if one does, and where to read on."""
        start = self._skip(at)
        if self.text[start : start + 1] == opener and start in self._ends:
            return self.text[start + 1 : self._ends[start]], self._ends[start] + 1
        return None, at

    def argument(self, at: int) -> tuple[str, int]:
        """The next group in braces, or else the next token."""
        group, end = self.optional(at, "{")
        if group is None and (token := _TOKEN.match(self.text, self._skip(at))):
            return token[0], token.end()
        return group or "", end

    def rewrite(
        self, command: re.Pattern[str], replace: Callable[[re.Match[str]], tuple[str, int]]
    ) -> str:
        """Replace each command and the arguments that `replace` reads, up to the end it returns."""
        parts, done = [], 0
        while match := command.search(self.text, done):
            text, end = replace(match)
            parts += [self.text[done : match.start()], text]
            done = end
        return "".join([*parts, self.text[done:]])

    def _skip(self, at: int) -> int:
        gap = _GAP.match(self.text, at)
        return gap.end() if gap else at


def plain(source: str) -> str:
    """The text that a piece of LaTeX prints, on one line."""
    held: dict[int, str] = {}

    def hold(words: re.Match[str]) -> str:
        if len(held) == len(_PRIVATE):
            return words[0]
        held[_PRIVATE[len(held)]] = words[0]
        return chr(_PRIVATE[len(held) - 1])

    # pylatexenc takes its time over every character, so runs of plain words bypass it as one.
    source = _WORDS.sub(hold, source)
    parsing, converter = _pylatexenc()
    try:
        nodes = latexwalker.LatexWalker(source, latex_context=parsing).get_latex_nodes()[0]
        text = converter.nodelist_to_text(nodes)
    except Exception:  # it trips over commands that lack their arguments
        text = re.sub(r"\\[a-zA-Z]*|[{}$]", "", source).replace("~", " ")
    return " ".join(text.translate(held).split())


@cache
def _pylatexenc() -> tuple[Any, Any]:
    commands: list[tuple[str, str, Any]] = [(name, "", text) for name, text in _SYMBOLS.items()]
    commands += [(name, "*{", text) for name, text in _NUMBERED.items()]
    commands += [(name, form, "") for form, names in _DROPPED.items() for name in names.split()]
    for form, names in _KEPT.items():
        commands += [(name, form, f"%({len(form)})s") for name in names.split()]
    parsing, printing = (
        latexwalker.get_default_latex_context_db(),
        latex2text.get_default_latex_context_db(),
    )
    signatures = [macrospec.MacroSpec(name, form) for name, form, _ in commands]
    parsing.add_context_category("papers", signatures, prepend=True)
    texts = [latex2text.MacroTextSpec(name, text, discard=True) for name, _, text in commands]
    printing.add_context_category("papers", texts, prepend=True)
    printing.set_unknown_macro_spec(latex2text.MacroTextSpec("", discard=False))
    return parsing, latex2text.LatexNodes2Text(printing, strict_latex_spaces="macros")
