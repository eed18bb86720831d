"""The model behind prompting: an encoder, read out at one token, under one linear layer."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors.torch import load_file
from torch import Tensor, nn

from citeprompt.backends.device import device
from citeprompt.backends.encoder import (
    batches_by_length,
    load_network,
    readout_states,
    save_network,
)
from citeprompt.backends.heap import tidy_heap
from citeprompt.backends.loop import save_tensors
from citeprompt.backends.masked_head import MaskedHead
from citeprompt.backends.prompter import BARE, Prompt, Prompter, load_prompter
from citeprompt.citation import Citation
from citeprompt.files import write_json
from citeprompt.model import Scores
from citeprompt.progress import progress
from citeprompt.verbalizer.kpt import KnowledgeableVerbalizer

LAYER = "verbalizer.safetensors"
MAX_SHARED = 50_000  # prompts whose features are kept


class ReadoutModel(nn.Module):
    """With a template, it reads the masked-LM head at the mask; with none, the first token."""

    kind = "prompt"

    def __init__(self, network: Any, prompter: Prompter) -> None:
        super().__init__()
        self.network, self.prompter = network, prompter
        self.head = None if prompter.templates == (BARE,) else MaskedHead(network)
        self.verbalizer: KnowledgeableVerbalizer | nn.Linear
        self.seen: dict[Prompt, Tensor] | None = None  # features, kept while the encoder is frozen
        self.eval()

    def forward(self, prompts: Sequence[Prompt]) -> Tensor:
        return nn.functional.linear(self._features(prompts), *self.layer())

    def layer(self) -> tuple[Tensor, Tensor]:
        """The weight and bias from features to label scores: the whole verbalizer, folded."""
        if isinstance(self.verbalizer, nn.Linear):
            return self.verbalizer.weight, self.verbalizer.bias
        assert self.head is not None
        mix = self.verbalizer.mix()
        weight, bias = self.head.fold(mix, self.verbalizer.ids)
        return weight, bias - mix @ self.verbalizer.means

    def freeze(self, key: str) -> None:
        """Until it is tuned, share features with the other models whose weights `key` names."""
        self.seen = _shared_features(key)

    def set_layer(self, weight: Tensor, bias: Tensor) -> None:
        self.verbalizer = nn.Linear(weight.shape[1], len(weight), device="meta")
        tensors = {"weight": weight.detach().clone(), "bias": bias.detach().clone()}
        self.verbalizer.load_state_dict(tensors, assign=True)
        self.verbalizer.to(device())

    @torch.no_grad()
    def features(self, citations: Sequence[Citation]) -> Tensor:
        """What the linear layer reads, as the mean over the templates."""
        seen = {} if self.seen is None or len(self.seen) > MAX_SHARED else self.seen
        forms = [self.prompter.prompts(citations, template) for template in self.prompter.templates]
        new = list(dict.fromkeys(it for prompts in forms for it in prompts if it not in seen))
        with progress("Scoring", sum(len(prompt.ids) for prompt in new), "token") as bar:
            for places in batches_by_length(new, 1024 if device().type == "cpu" else 16384):
                batch = [new[place] for place in places]
                seen.update(zip(batch, self._features(batch), strict=True))
                bar.update(sum(len(prompt.ids) for prompt in batch))
                tidy_heap()
        return torch.stack([torch.stack([seen[it] for it in prompts]) for prompts in forms]).mean(0)

    @torch.no_grad()
    def logits(self, citations: Sequence[Citation]) -> Scores:
        return np.asarray(nn.functional.linear(self.features(citations), *self.layer()).cpu())

    def save(self, folder: Path) -> None:
        save_network(self.network, folder)
        self.prompter.save(folder)
        # With this the folder also serves as an encoder, for a second stage or for transformers.
        mask = self.prompter.special.mask
        token = None if mask is None else self.prompter.tokenizer.id_to_token(mask)
        stored = {"tokenizer_class": "PreTrainedTokenizerFast", "mask_token": token}
        write_json(folder / "tokenizer_config.json", stored)
        save_tensors(dict(zip(("weight", "bias"), self.layer(), strict=True)), folder / LAYER)

    def _features(self, prompts: Sequence[Prompt]) -> Tensor:
        states = readout_states(self.network, prompts)
        return self.head.features(states) if self.head else states


@lru_cache(maxsize=1)
def _shared_features(key: str) -> dict[Prompt, Tensor]:
    return {}


def load(folder: Path) -> ReadoutModel:
    prompter = load_prompter(folder)
    model = ReadoutModel(load_network(str(folder), prompter.templates != (BARE,)), prompter)
    model.set_layer(**load_file(folder / LAYER))
    return model
