"""A LaTeX paper as one string: without comments, with its files included and macros expanded."""

import re
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from citeprompt.errors import InputError
from citeprompt.papers.companions import Companions
from citeprompt.papers.manuscript import RESERVED
from citeprompt.papers.tex import Tex

MAX_CHARACTERS = 8 * 2**20  # a long thesis has one million
MAX_INPUT_DEPTH = 20
MAX_MACRO_DEPTH = 10

_UNREAD = re.compile(
    r"\\(?:begin\{(?P<block>[vV]erbatim\*?|lstlisting|minted|comment|filecontents\*?)\}|"
    r"(?:verb\*?|lstinline)(?P<mark>[^\w\s{\[*])(?P<code>.{0,500}?)(?P=mark)|"
    r"(?P<url>(?:url|href)\{[^{}\s]{0,2000}\})|(?:let|def)\s*\\\w+\s*=?\s*\{?\\iffalse|"
    r"(?P<off>iffalse|if ?0)(?![a-zA-Z0-9])|(?P<end>endinput\b)|[\\%])|(?P<comment>%.*\n?[ \t]*)"
)
_CONDITIONAL = re.compile(r"\\(?:if(?!f\b)[a-zA-Z@]*+(?!\s?\{)|else\b|fi\b|[\\%])|%.*")
_INPUT = re.compile(
    r"\\(?:input|include|subfile|(?:sub)?(?:import|inputfrom|includefrom)\*?\{([^{}]{0,500})\})"
    r"(?:\s*\{([^{}#]{1,500})\}|[ \t]+([\w./-]+))"
)
_WHOLE_DOCUMENT = re.compile(r"\\documentclass[^{]{0,500}\{(?:subfiles|standalone)\}")
_DEFINITION = re.compile(
    r"\\(?:(?P<latex>(?:re)?newcommand|providecommand|DeclareRobustCommand)\*?|(?P<let>let)|"
    r"[gex]?def|(?P<environment>(?:re)?newenvironment))(?![a-zA-Z])"
)
_PARAMETERS = re.compile(r"\s*((?:#\d){0,9})(?=\{)")
_COMMAND = re.compile(r"\\(?:[a-zA-Z]+|.)")
# Redefining these changes how they look, not what they mean.
_STRUCTURAL = re.compile(
    r"\\(?:(?:new|short)?cite(?:al)?[pt]?|(?:sub)*(?:section|paragraph)|chapter|caption|footnote|"
    r"item|bibitem|newblock|begin|end|title|abstract|bibliography|bibinfo|bibfield|emph|url|href)"
)
_PROGRAM = re.compile(r"\\(?:if|csname|expandafter|futurelet)|\\[a-zA-Z]*@[a-zA-Z]")


@dataclass(frozen=True, slots=True)
class _Macro:
    body: str
    arguments: int = 0
    default: str | None = None  # of the first argument, which is then optional


def flattened(text: str, companions: Companions) -> str:
    inclusion = _Inclusion(companions)
    text = inclusion.of(text, (companions.main.resolve(),) if companions.main else (), "")
    companions.report(inclusion.missing)
    return _expanded(text)


def uncommented(text: str) -> str:
    """Without comments, listings, `\\iffalse` blocks and what follows `\\endinput`."""
    text = RESERVED.sub("", text)
    parts, done, balanced = [], 0, True
    while match := _UNREAD.search(text, done):
        parts.append(text[done : match.start()])
        done = match.end()
        if match["block"]:
            end = text.find(closing := f"\\end{{{match['block']}}}", done)
            done = end + len(closing) if end >= 0 else len(text)
        elif match["off"]:
            end = _end_of_branch(text, done) if balanced else 0
            done, balanced = end or done, bool(end)  # one that never closes is inside a macro
        elif match["end"]:
            done = len(text)
        elif match["mark"]:
            parts.append(re.sub(r"[\\{}$%&#~^]", "", match["code"]))
        elif match["url"]:
            parts.append(re.sub(r"(?<!\\)%", r"\\%", match[0]))
        elif match["comment"]:
            parts.append("\n" * text.startswith("\n", done))  # a blank line after it still counts
        else:
            parts.append(match[0])
    return "".join([*parts, text[done:]])


def _end_of_branch(text: str, at: int) -> int:
    depth = 1
    for match in _CONDITIONAL.finditer(text, at):
        depth += match[0].startswith("\\if") - (match[0] == "\\fi")
        if not depth or (depth == 1 and match[0] == "\\else"):
            return match.end()
    return 0


@dataclass(slots=True)
class _Inclusion:
    companions: Companions
    missing: list[str] = field(default_factory=list)
    size: int = 0

    def of(self, text: str, chain: tuple[Path, ...], folder: str) -> str:
        self.size += len(text) + 2000  # so that empty files, included without end, count too
        _check_size(self.size)
        if len(chain) > MAX_INPUT_DEPTH:
            raise InputError(f"\\input is nested more than {MAX_INPUT_DEPTH} deep.")

        def included(command: re.Match[str]) -> str:
            name = (command[2] or command[3]).strip().strip('"')
            inner = str(PurePosixPath(folder, command[1] or ""))
            places = (f"{inner}/{name}", f"{command[1] or ''}{name}")
            names = [name] if name.startswith("/") else places
            path = self.companions.find(*(n + ending for n in names for ending in (".tex", "")))
            if path is None:
                self.missing.append(name)
            if path is None or path in chain:
                return " "
            source = self.of(self.companions.text(path), (*chain, path), inner)
            if _WHOLE_DOCUMENT.search(source):
                return source.partition("\\begin{document}")[2].partition("\\end{document}")[0]
            return source

        return _INPUT.sub(included, uncommented(text))


def _check_size(size: int) -> None:
    if size > MAX_CHARACTERS:
        limit = f"{MAX_CHARACTERS >> 20} million characters"
        raise InputError(f"with its \\input files and macros, the text is over {limit} long.")


def _expanded(text: str) -> str:
    macros: dict[str, _Macro] = {}
    tex = Tex(text)
    text = tex.rewrite(_DEFINITION, lambda match: ("", _define(tex, match, macros)))
    for _ in range(MAX_MACRO_DEPTH):
        if (expanded := _expanded_once(Tex(text), macros)) == text:
            break
        text = expanded
    return text


def _define(tex: Tex, command: re.Match[str], macros: dict[str, _Macro]) -> int:
    """Note the macro that a definition makes, if it is a simple one; return where that ends."""
    name, at = tex.argument(command.end())
    if command["let"]:
        body, at = tex.argument(at + tex.text.startswith("=", at))
        macro = _Macro(body)
    elif command["latex"] or command["environment"]:
        count, at = tex.optional(at)
        default, at = tex.optional(at)
        body, at = tex.argument(at)
        macro = _Macro(body, int(count) if count and count in list("123456789") else 0, default)
        if command["environment"]:
            return tex.argument(at)[1]
    elif parameters := _PARAMETERS.match(tex.text, at):
        body, at = tex.argument(parameters.end())
        macro = _Macro(body, len(parameters[1]) // 2)
    else:
        return at
    name = name.strip()
    if not (_STRUCTURAL.fullmatch(name) or _PROGRAM.search(body) or name in _COMMAND.findall(body)):
        macros[name] = macro
    return at


def _expanded_once(tex: Tex, macros: dict[str, _Macro]) -> str:
    size = len(tex.text)

    def expansion(command: re.Match[str]) -> tuple[str, int]:
        nonlocal size
        macro, at = macros.get(command[0]), command.end()
        if macro is None:
            return command[0], at
        values = []
        if macro.default is not None:
            value, at = tex.optional(at)
            values.append(macro.default if value is None else value)
        while len(values) < macro.arguments:
            value, at = tex.argument(at)
            values.append(value)
        size += len(macro.body) + sum(
            macro.body.count(f"#{n}") * len(v) for n, v in enumerate(values, 1)
        )
        _check_size(size)
        body = re.sub(r"#([1-9])", lambda n: "".join(values[int(n[1]) - 1 : int(n[1])]), macro.body)
        # The empty group keeps the body's first letters from joining a command before it.
        joins = body[:1].isalpha() and tex.text[command.start() - 1 : command.start()].isalpha()
        return "{}" * joins + body.replace("\\xspace", ""), at

    return tex.rewrite(_COMMAND, expansion)
