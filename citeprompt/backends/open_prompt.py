"""Our templates as OpenPrompt's class, for code that builds on OpenPrompt."""

from typing import Any

from openpromptu.data_utils import InputExample
from openpromptu.prompts import ManualTemplate

from citeprompt.backends.template import FIELDS, Part, parse_template
from citeprompt.citation import Citation


class CitationTemplate(ManualTemplate):  # type: ignore[misc]
    """Hands parsing over to `parse_template`, as OpenPrompt's own parser calls `eval`."""

    def parse_text(self, text: str) -> list[dict[str, Any]]:
        return [_entry(part) for part in parse_template(text).parts]

    def wrap(self, citation: Citation) -> str:
        """A citation's prompt, for people to read."""
        example = InputExample(**{name: str(getattr(citation, name) or "") for name in FIELDS})
        pieces, _ = self.wrap_one_example(example)
        return "".join(
            entry["add_prefix_space"] * ("mask" in entry) + piece["text"]
            for entry, piece in zip(self.text, pieces, strict=True)
        )


def _entry(part: Part) -> dict[str, Any]:
    if part.field:
        return {"add_prefix_space": part.space, "meta": part.field, "shortenable": True}
    return {"add_prefix_space": part.space, "mask" if part.is_mask else "text": part.words}
