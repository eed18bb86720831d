"""Pandoc's Markdown, as JOSS, Quarto and R Markdown use it, with its bibliography."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml
from markdown_it import MarkdownIt
from markdown_it.token import Token

from citeprompt.errors import InputError
from citeprompt.papers.bibliography import Entry, read_bibtex, read_csl
from citeprompt.papers.companions import Companions, decoded
from citeprompt.papers.manuscript import PLACEHOLDER, RESERVED, Cited, Manuscript
from citeprompt.papers.paper import Paper
from citeprompt.papers.references import tidy

MAX_CHARACTERS = 8 * 2**20

_FRONT_MATTER = re.compile(
    r"\s*+---[ \t]*\n(?=\s*+[\w#\"'])(.*?)\n(?:---|\.\.\.)[ \t]*(?:\n|$)", re.DOTALL
)
_COMMENT = re.compile(r"^ {0,3}<!--.*?(?:-->|\Z)", re.DOTALL | re.MULTILINE)
_NOTE = re.compile(r"^\[\^[^\]\s]{1,100}\]:[ \t]*", re.MULTILINE)
_MARKUP = re.compile(r"\[\^[^\]\s]{1,100}\]|\{[#.][^{}]{0,200}\}|\{-\}|^:::+|\^(?=\[)")
_AT = "\ue002"  # an "@" that is escaped or in code
_KEY = re.compile(
    r"(?<![\w/.])(-?)@(?!(?:fig|tbl|eq|sec|lst|thm)[:-]|ref\()"
    r"(?:\{([^{}\s]{1,200})\}|(\w++(?:[:.#$%&+?<>~/-]\w++)*+))",
    re.IGNORECASE,
)
_GROUP = re.compile(r"\[([^\[\]@]*+@[^\[\]]*+)\]")
# Pandoc reads the Markdown inside an HTML block, and text_join would hide which "@" is escaped.
_PARSER = MarkdownIt("commonmark").enable("table").disable(["html_block", "text_join"])


def read_markdown(data: bytes, name: str, path: Path | None = None) -> Paper:
    text = decoded(data, name)
    if len(text) > MAX_CHARACTERS:
        raise InputError(f"the text is over {MAX_CHARACTERS >> 20} million characters long.", name)
    front = _FRONT_MATTER.match(text)
    loaded = _yaml(front[1], name, text.count("\n", 0, front.start(1))) if front else {}
    facts = (
        {key.lower(): value for key, value in loaded.items()} if isinstance(loaded, dict) else {}
    )
    blocks = list(_blocks(text[front.end() if front else 0 :]))
    title = tidy(facts.get("title"))
    top = [block for block in blocks if block[0] == 1]
    if not title and top == blocks[:1] and any(level > 1 for level, _ in blocks):
        title = blocks.pop(0)[1]  # the only top heading, and so not a section's
    if abstract := tidy(facts.get("abstract")):
        blocks = [(9, "Abstract"), *_blocks(abstract), (9, ""), *blocks]
    keys = list({key[2] or key[3]: None for _, text in blocks for key in _KEY.finditer(text)})
    manuscript = Manuscript(_bibliography(facts, keys, Companions(path, name)), numeric=False)
    for level, text in blocks:
        text = _with_citations(text, manuscript).replace(_AT, "@")
        if level > 0:
            manuscript.heading(level, text)
        elif level == 0 or PLACEHOLDER.search(text):
            manuscript.paragraph(text)
    return manuscript.paper(name, title, tidy(facts.get("date")), tidy(facts.get("doi")))


def _yaml(text: str, name: str, lines_before: int = 0) -> Any:
    try:
        return yaml.load(
            text.expandtabs(2), yaml.BaseLoader
        )  # builds only strings, lists and dicts
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        cause = f"this is not valid YAML ({getattr(error, 'problem', 'a control character')})."
        raise InputError(cause, name, lines_before + mark.line + 1 if mark else None) from None


def _blocks(text: str) -> Iterator[tuple[int, str]]:
    """Each block's level (1 to 6 for a heading, 0 for prose, -1 for a table's row) and text."""
    level, cells = 0, list[str]()
    for token in _PARSER.parse(_NOTE.sub("\n", _COMMENT.sub("", text))):
        if token.type == "heading_open":
            level = int(token.tag[1])
        elif token.type == "inline":
            cells.append(_MARKUP.sub("", _plain(token)).strip())
        elif token.type in ("heading_close", "paragraph_close", "tr_close"):
            yield -1 if token.type == "tr_close" else level, " | ".join(filter(None, cells))
            level, cells = 0, []


def _plain(token: Token) -> str:
    if token.type in ("inline", "image"):
        return "".join(map(_plain, token.children or ()))
    content = RESERVED.sub("", token.content)
    if token.type in ("code_inline", "text_special"):
        return content.replace("@", _AT)
    return content if token.type == "text" else " " * token.type.endswith("break")


def _with_citations(text: str, manuscript: Manuscript) -> str:
    def in_text(key: re.Match[str]) -> str:
        return manuscript.in_text(Cited(key[2] or key[3]), authors_shown=not key[1])

    def bracketed(group: re.Match[str]) -> str:
        works = []
        for item in group[1].split(";"):
            if not (key := _KEY.search(item)):
                return group[0]
            if key[1] and item == group[1]:
                return in_text(key)
            before, after = item[: key.start()].strip(), item[key.end() :].strip(", ")
            works.append(Cited(key[2] or key[3], before, after))
        return manuscript.bracketed(works)

    return _KEY.sub(in_text, _GROUP.sub(bracketed, text))


def _bibliography(
    facts: dict[str, Any], keys: list[str], companions: Companions
) -> dict[str, Entry]:
    listed = facts.get("bibliography")
    names = [
        name for name in (listed if isinstance(listed, list) else [listed]) if isinstance(name, str)
    ]
    named = [path for name in dict.fromkeys(names) if (path := companions.find(name.strip()))]
    entries: dict[str, Entry] = {}
    for path in named or companions.with_ending(".bib") if keys else []:
        text = companions.text(path)
        if path.suffix.lower() in (".json", ".yaml", ".yml"):
            items = _yaml(text, path.name)
            entries |= read_csl(items.get("references") if isinstance(items, dict) else items)
        else:
            entries |= read_bibtex(text, keys)
    entries |= read_csl(facts.get("references"))
    if keys and not entries:
        companions.report(names or ["a .bib file"])
    return {key: entries[key] for key in keys if key in entries}
