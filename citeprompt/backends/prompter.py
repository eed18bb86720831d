"""Turning citations into token ids. Training and exported models share it, so it has no torch."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from tokenizers import Tokenizer

from citeprompt.backends.context import with_context
from citeprompt.backends.template import Template, parse_template
from citeprompt.citation import Citation
from citeprompt.errors import InputError
from citeprompt.files import read_json, write_json

BARE = parse_template("[X]", masks=0)  # for a model that reads out at its first token
MIN_SENTENCE_TOKENS = 8
_CHARACTERS_A_TOKEN = 20  # more than any real text has


class Prompt(NamedTuple):
    ids: tuple[int, ...]
    readout: int  # the place of the mask


@dataclass(frozen=True)
class Special:
    """The ids that an encoder wants around its input, and that of its mask."""

    first: Sequence[int]
    last: Sequence[int]
    mask: int | None


@dataclass(frozen=True)
class Prompter:
    tokenizer: Tokenizer
    special: Special
    templates: tuple[Template, ...]
    max_length: int
    context: bool = False  # whether the sentence is read as `context.with_context` gives it

    def __post_init__(self) -> None:
        self.tokenizer.no_padding()
        self.tokenizer.no_truncation()
        self.tokenizer.encode_special_tokens = True  # "[MASK]" in a sentence is only text
        for template in self.templates:
            if self._room[template] < MIN_SENTENCE_TOKENS:
                raise InputError(
                    f"the template {template.text!r} leaves no room for the sentence in "
                    f"{self.max_length} tokens. Shorten it, or raise max_length."
                )

    def prompts(
        self, citations: Sequence[Citation], template: Template | None = None
    ) -> list[Prompt]:
        template = template or self.templates[0]
        slots = [part for part in template.parts if part.field]
        filled = [self.fill(citation, template) for citation in citations]
        texts = [text for row in filled for text, _ in row]
        encodings = iter(self.tokenizer.encode_batch_fast(texts, add_special_tokens=False))
        prompts = []
        for row in filled:
            pieces = [next(encodings).ids for _ in slots]
            if sum(map(len, pieces)) > self._room[template]:
                pieces = self._shortened(row, pieces, self._room[template])
            ids, readout, values = list(self.special.first), 0, iter(pieces)
            for part, fixed in zip(template.parts, self._fixed[template], strict=True):
                readout = len(ids) if part.is_mask else readout
                ids += next(values) if part.field else fixed
            prompts.append(Prompt((*ids, *self.special.last), readout))
        return prompts

    def fill(self, citation: Citation, template: Template) -> list[tuple[str, int]]:
        """The text of each of the template's fields, and the character to keep if it is cut."""
        filled = []
        for part in template.parts:
            if part.field == "text":
                text, focus = self._sentence(citation, template)
            elif part.field:
                text, focus = str(getattr(citation, part.field) or "")[: self._reach], 0
            else:
                continue
            filled.append((part.space + text if text else "", focus))
        return filled

    def save(self, folder: Path) -> None:
        self.tokenizer.save(str(folder / "tokenizer.json"), pretty=False)
        stored = {
            "templates": [template.text for template in self.templates],
            "special": asdict(self.special),
            "max_length": self.max_length,
            "context": self.context,
        }
        write_json(folder / "prompt.json", stored)

    def _sentence(self, citation: Citation, template: Template) -> tuple[str, int]:
        if len(citation.text) > 2 * self._reach:
            citation = _around_marker(citation, self._reach)
        if self.context:
            return with_context(citation, heading=not template.fields & {"heading", "section"})
        return citation.text, citation.start or 0

    def _shortened(
        self, row: list[tuple[str, int]], pieces: list[list[int]], room: int
    ) -> list[list[int]]:
        """Short fields stay whole, and long ones share what is left, each cut around its focus."""
        kept = list(pieces)
        for done, slot in enumerate(sorted(range(len(kept)), key=lambda slot: len(kept[slot]))):
            share = min(len(kept[slot]), room // (len(kept) - done))
            text, focus = row[slot]
            centre = len(self.tokenizer.encode(text[:focus], add_special_tokens=False))
            first = max(0, min(centre - share // 2, len(kept[slot]) - share))
            kept[slot] = kept[slot][first : first + share]
            room -= share
        return kept

    @property
    def _reach(self) -> int:
        return self.max_length * _CHARACTERS_A_TOKEN

    @cached_property
    def _fixed(self) -> dict[Template, list[list[int]]]:
        def ids(words: str) -> list[int]:
            return list(self.tokenizer.encode(words, add_special_tokens=False).ids)

        mask = [] if self.special.mask is None else [self.special.mask]
        return {
            template: [
                mask if part.is_mask else ids(part.space + part.words) if part.words else []
                for part in template.parts
            ]
            for template in self.templates
        }

    @cached_property
    def _room(self) -> dict[Template, int]:
        free = self.max_length - len(self.special.first) - len(self.special.last)
        return {template: free - sum(map(len, ids)) for template, ids in self._fixed.items()}


def load_prompter(folder: Path) -> Prompter:
    stored = read_json(folder / "prompt.json")
    return Prompter(
        Tokenizer.from_file(str(folder / "tokenizer.json")),
        Special(**stored["special"]),
        tuple(BARE if text == BARE.text else parse_template(text) for text in stored["templates"]),
        stored["max_length"],
        stored["context"],
    )


def _around_marker(citation: Citation, reach: int) -> Citation:
    first = max((citation.start or 0) - reach, 0)
    text = citation.text[first : first + 2 * reach]
    if citation.start is None or citation.end is None:
        return replace(citation, text=text)
    end = min(citation.end - first, len(text))
    return replace(citation, text=text, start=citation.start - first, end=end)
