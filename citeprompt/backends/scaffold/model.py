"""A trained scaffold model or baseline: how it reads citations, scores them and is saved."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from safetensors.torch import load_file
from torch import nn

from citeprompt.backends.encoder import load_network, save_network
from citeprompt.backends.loop import save_tensors
from citeprompt.backends.prompter import load_prompter
from citeprompt.backends.scaffold.network import INTENT, Example, Network, Passage, Shape
from citeprompt.backends.scaffold.settings import LATE_FUSION, REPRESENTATION
from citeprompt.backends.scaffold.states import SHARD, FrozenEncoder, States
from citeprompt.citation import Citation
from citeprompt.files import read_json, write_json
from citeprompt.model import Scores
from citeprompt.progress import progress

_DESIGN, _NETWORK, _ADVISER = "scaffold.json", "scaffold.safetensors", "adviser.safetensors"


class Adviser(NamedTuple):
    """The Cohan model as stage one left it, whose predictions two of the baselines read."""

    network: Network
    heads: Sequence[str]  # those that it has learnt
    intents: Sequence[str]  # its labels


@dataclass(frozen=True)
class Inputs:
    """From citations to what the network reads."""

    encoder: FrozenEncoder
    backend: str
    abstract: bool
    adviser: Adviser | None = None

    def read(
        self, citations: Sequence[Citation], titled: bool = False
    ) -> tuple[list[Example], States]:
        """If `titled`, as `representation` always is, the cited work follows each sentence."""
        sentences = self.encoder.prompts(citations)
        joined = titled or self.backend == REPRESENTATION
        works = [self._cited_work(citation) if joined else () for citation in citations]
        named = self.adviser.intents if self.adviser and self.backend == REPRESENTATION else ()
        words = self.encoder.prompts(map(Citation, named))
        states = self.encoder.states([*sentences, *words, *(it for work in works for it in work)])
        advice = self._advice([Example(((sentence,),)) for sentence in sentences], states)
        examples = []
        for row, (sentence, work) in enumerate(zip(sentences, works, strict=True)):
            passages: list[Passage] = [(sentence, *work)]
            hints = [it for head in advice.values() for it in head[row]]
            if self.backend == REPRESENTATION:
                intent = [words[advice[INTENT][row].index(1)]] if words else []
                passages.append((sentence, *intent))
            examples.append(Example(tuple(passages), tuple(hints) * (self.backend == LATE_FUSION)))
        return examples, states

    def cited_texts(self, citation: Citation) -> list[str]:
        texts = (citation.reference_title, citation.reference_abstract if self.abstract else None)
        return [text for text in texts if text]

    def _cited_work(self, citation: Citation) -> Passage:
        return tuple(self.encoder.prompts(map(Citation, self.cited_texts(citation))))

    @torch.no_grad()
    def _advice(self, examples: Sequence[Example], states: States) -> dict[str, list[list[int]]]:
        """For each of the adviser's heads, its label for each row, one-hot."""
        if self.adviser is None:
            return {}
        vectors = self.adviser.network.vectors(examples, states)
        scores = {name: self.adviser.network.heads[name](vectors) for name in self.adviser.heads}
        return {
            name: nn.functional.one_hot(it.argmax(1), it.shape[1]).tolist()
            for name, it in scores.items()
        }


@dataclass(frozen=True)
class ScaffoldModel:
    inputs: Inputs
    network: Network

    kind = "scaffold"

    @torch.no_grad()
    def logits(self, citations: Sequence[Citation]) -> Scores:
        scores = np.empty((len(citations), self.network.shape.labels), np.float32)
        with progress("Scoring", len(citations)) as bar:
            for at in range(0, len(citations), SHARD):
                vectors = self.network.vectors(*self.inputs.read(citations[at : at + SHARD]))
                scores[at : at + SHARD] = self.network.heads[INTENT](vectors).cpu().numpy()
                bar.update(len(vectors))
        return scores

    def save(self, folder: Path) -> None:
        inputs, adviser = self.inputs, self.inputs.adviser
        save_network(inputs.encoder.network, folder)
        inputs.encoder.prompter.save(folder)
        save_tensors(self.network.state_dict(), folder / _NETWORK)
        design = {
            "backend": inputs.backend,
            "abstract": inputs.abstract,
            "shape": self.network.shape._asdict(),
            "adviser": adviser and {"heads": adviser.heads, "intents": adviser.intents},
        }
        write_json(folder / _DESIGN, design)
        if adviser:
            save_tensors(adviser.network.state_dict(), folder / _ADVISER)


def stored_network(shape: Shape, path: Path) -> Network:
    network = Network(shape)
    network.load_state_dict(load_file(path))
    return network


def load(folder: Path) -> ScaffoldModel:
    design = read_json(folder / _DESIGN)
    shape, adviser = Shape(**design["shape"]), None
    if advice := design["adviser"]:
        network = stored_network(Shape(shape.width, len(advice["intents"])), folder / _ADVISER)
        adviser = Adviser(network, **advice)
    encoder = FrozenEncoder(load_network(str(folder), masked_lm=False), load_prompter(folder))
    inputs = Inputs(encoder, design["backend"], design["abstract"], adviser)
    return ScaffoldModel(inputs, stored_network(shape, folder / _NETWORK))
