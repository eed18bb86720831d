"""The frozen encoder, and the cache that lets it see each sentence once."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from torch import Tensor

from citeprompt.backends.device import device, uses_bfloat16
from citeprompt.backends.encoder import (
    batches_by_length,
    encoder_key,
    keep_layers,
    load_encoder,
    token_states,
)
from citeprompt.backends.loop import save_tensors
from citeprompt.backends.prompter import BARE, Prompt, Prompter
from citeprompt.cache import cache_folder, cached, drop, mark_used
from citeprompt.citation import Citation
from citeprompt.files import FORMAT_VERSION, fingerprint
from citeprompt.progress import progress

States = Mapping[Prompt, Tensor]  # one 16-bit row a token

MAX_CACHE_BYTES = 8 * 2**30
SHARD = 512  # sentences in one file
_KIND, _FILE = "states", "states.safetensors"


@dataclass(frozen=True)
class FrozenEncoder:
    network: Any
    prompter: Prompter
    key: str | None = None  # of its states in the cache; a saved model keeps none

    def prompts(self, citations: Iterable[Citation]) -> list[Prompt]:
        # The heading is what the section-title scaffold has to predict.
        return self.prompter.prompts([replace(it, heading=None, section=None) for it in citations])

    def states(self, prompts: Iterable[Prompt]) -> States:
        distinct = sorted(set(prompts), key=lambda prompt: (-len(prompt.ids), prompt))
        if self.key is None:
            return self._encode(distinct)
        return cached_states(self.key, distinct, self._encode)

    @torch.no_grad()
    def _encode(self, prompts: Sequence[Prompt]) -> States:
        states: dict[Prompt, Tensor] = {}
        for places in batches_by_length(prompts, 1024 if device().type == "cpu" else 16384):
            batch = [prompts[place] for place in places]
            for prompt, rows in zip(batch, token_states(self.network, batch), strict=True):
                states[prompt] = rows.to("cpu", torch.bfloat16, copy=True)
        return states


def frozen_encoder(name: str, depth: float, max_length: int) -> FrozenEncoder:
    """An encoder's lower layers, `depth` of them all."""
    encoder = load_encoder(name)
    layers = max(1, round(depth * encoder.network.config.num_hidden_layers))
    keep_layers(encoder.network, layers)
    key = fingerprint(FORMAT_VERSION, encoder_key(name), layers, uses_bfloat16())
    return FrozenEncoder(encoder.network, encoder.prompter([BARE], max_length, context=True), key)


def cached_states(
    key: str, prompts: Sequence[Prompt], encode: Callable[[Sequence[Prompt]], States]
) -> States:
    """The prompts' states, mapped from files so that they need not fit in memory.

    A shard never changes, and is named after its sentences: of two processes that want the same
    ones, one waits for the other. A mapped shard stays readable when the cache drops it.
    """
    missing = {fingerprint(prompt.ids): prompt for prompt in prompts}
    states: dict[Prompt, Tensor] = {}

    def take(shard: Path) -> None:
        with safe_open(shard / _FILE, "pt") as file:
            names = missing.keys() & file.keys()
            states.update((missing.pop(name), file.get_tensor(name)) for name in names)
        if names:
            mark_used(shard)

    def write(names: list[str], folder: Path) -> None:
        encoded = encode([missing[name] for name in names])
        save_tensors({name: encoded[missing[name]] for name in names}, folder / _FILE)

    for shard in list((cache_folder() / _KIND).glob(f"{key}-*")):
        try:
            take(shard)
        except (FileNotFoundError, SafetensorError):
            drop(shard)
    with progress("Encoding", sum(len(it.ids) for it in missing.values()), "token") as bar:
        while names := list(missing)[:SHARD]:
            tokens = sum(len(missing[name].ids) for name in names)
            name = f"{key}-{fingerprint(names)}"
            take(cached(_KIND, name, partial(write, names), MAX_CACHE_BYTES))
            bar.update(tokens)
    return states
