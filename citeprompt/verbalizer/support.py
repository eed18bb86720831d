"""The support set: unlabelled citing sentences, on which refinement watches the encoder."""

import json
import random
from collections.abc import Iterable
from dataclasses import replace

from citeprompt.citation import Citation
from citeprompt.files import read_text
from citeprompt.shipped import shipped

SUPPORT_SIZE = 200
SUPPORT_FILE = "support.jsonl"


def draw_support(citations: Iterable[Citation], seed: int = 0) -> list[Citation]:
    """Up to 200 of the citations at random, each of another sentence, without their labels."""
    distinct = list({citation.text: citation for citation in citations}.values())
    drawn = random.Random(seed).sample(distinct, min(SUPPORT_SIZE, len(distinct)))
    return [replace(citation, label=None) for citation in drawn]


def shipped_support() -> list[Citation]:
    lines = read_text(shipped(SUPPORT_FILE)).split("\n")
    return [Citation(**json.loads(line)) for line in lines if line]
