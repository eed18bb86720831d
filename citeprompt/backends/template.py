"""Template files, in OpenPrompt's syntax or the paper's."""

import re
from dataclasses import dataclass

from citeprompt.errors import InputError, choices
from citeprompt.files import PathName, read_text
from citeprompt.shipped import find

FIELDS = (
    "text",
    "heading",
    "section",
    "reference_title",
    "reference_abstract",
    "reference_year",
    "paper_year",
)
MAX_TEMPLATES = 32
MAX_CHARACTERS = 4000

_PLACEHOLDERS = {"text_a": "text", "text_b": "reference_title"}
_SLOT = re.compile(r"(\{[^{}]*\}|\[\s*(?:x|mask)\s*\])", re.IGNORECASE)
_STRING = r"""(?:"[^"]*"|'[^']*'|[“”„][^“”]*[“”]|[‘’][^‘’]*[‘’]|\w+)"""
_ENTRY = re.compile(rf"\s*({_STRING})\s*(?::\s*({_STRING})\s*)?(?:,\s*|$)")
_EXAMPLE = "[X] It has a citation of type [MASK]."


@dataclass(frozen=True)
class Part:
    """Fixed words, a field of the citation or, with neither, the mask."""

    words: str | None = None
    field: str | None = None
    space: str = ""  # before it, which a byte-level tokenizer notices

    @property
    def is_mask(self) -> bool:
        return self.words is None and self.field is None


@dataclass(frozen=True)
class Template:
    text: str
    parts: tuple[Part, ...]

    @property
    def fields(self) -> set[str]:
        return {part.field for part in self.parts if part.field}


def load_templates(name: PathName) -> tuple[Template, ...]:
    """The templates of a user's file, or of the shipped one of that name: one a line."""
    path = find(name, "template", "templates", ".txt")
    templates = []
    for number, line in enumerate(read_text(path).split("\n"), start=1):
        if not line.strip() or (line.lstrip().startswith("#") and not _SLOT.search(line)):
            continue
        try:
            templates.append(parse_template(line))
        except InputError as error:
            raise InputError(str(error), path, number) from None
    if not 1 <= len(templates) <= MAX_TEMPLATES:
        raise InputError(f"write 1 to {MAX_TEMPLATES} templates, such as: {_EXAMPLE}", path)
    return tuple(templates)


def parse_template(text: str, masks: int = 1) -> Template:
    if len(text) > MAX_CHARACTERS:
        raise InputError(f"a template has {MAX_CHARACTERS} characters at most. Shorten it.")
    text = " ".join(text.split())
    parts, space = [], ""
    for index, piece in enumerate(_SLOT.split(text)):
        if index % 2:
            parts.append(_slot(piece, space))
        elif "{" in piece or "}" in piece:
            raise InputError('a brace has no partner. Write a slot as {"mask"}, with both.')
        elif piece.strip():
            parts.append(Part(words=piece.strip(), space=" " * piece.startswith(" ")))
        space = " " * piece.endswith(" ")
    template = Template(text, tuple(parts))
    if (found := sum(part.is_mask for part in parts)) != masks:
        count = f"{found} masks" if found else "no mask"
        raise InputError(f"the template has {count}. It needs exactly one, as in: {_EXAMPLE}")
    if "text" not in template.fields:
        raise InputError(f"the template has no place for the sentence. Add [X], as in: {_EXAMPLE}")
    return template


def _slot(slot: str, space: str) -> Part:
    inside = slot[1:-1].strip()
    if slot[0] == "[":
        return Part(field="text" if inside.lower() == "x" else None, space=space)
    entries = {_bare(key).strip().lower(): _bare(value) for key, value in _ENTRY.findall(inside)}
    entries.pop("shortenable", None)  # every field is, and nothing else
    match list(entries.items()):
        case _ if _ENTRY.sub("", inside):
            pass
        case [("mask", _)]:
            return Part(space=space)
        case [("text", words)]:
            return Part(words=words, space=space)
        case [("placeholder" | "meta", given)]:
            field = _PLACEHOLDERS.get(given := given.strip().lower(), given)
            if field not in FIELDS:
                hint = choices(given, ("text_a", *FIELDS[1:]))
                raise InputError(f"a citation has no field {given!r}. {hint}")
            return Part(field=field, space=space)
    raise InputError(
        f'{slot} is not a slot. Write {{"placeholder": "text_a"}}, {{"meta": "section"}} '
        'or {"mask"}.'
    )


def _bare(string: str) -> str:
    return string if re.fullmatch(r"\w*", string) else string[1:-1]
