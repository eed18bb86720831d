"""The masked-LM head of any architecture, run at the mask alone."""

import copy
from typing import Any

import torch
from torch import Tensor, nn

from citeprompt.backends.device import device
from citeprompt.backends.encoder import readout_width


class MaskedHead:
    """The head in two halves: a transform into features, then a linear decoder."""

    def __init__(self, network: Any) -> None:
        self._whole = _with(network, network.base_model, _Given())
        self.decoder: nn.Linear | None = network.get_output_embeddings()
        self._transform = _with(self._whole, self.decoder, nn.Identity())
        width = readout_width(network)
        probe = torch.linspace(-1, 1, width, device=device())[None]
        with torch.no_grad():
            try:
                split = self.vocabulary_logits(self.features(probe))
                splits = torch.allclose(split, _run(self._whole, probe), atol=1e-3)
            except (AttributeError, RuntimeError):
                splits = False
        if not splits:  # a head that does more than call its decoder last: its logits serve
            self._transform, self.decoder = self._whole, None

    def features(self, states: Tensor) -> Tensor:
        return _run(self._transform, states)

    def vocabulary_logits(self, features: Tensor) -> Tensor:
        return features if self.decoder is None else torch.as_tensor(self.decoder(features))

    def fold(self, mix: Tensor, ids: Tensor) -> tuple[Tensor, Tensor]:
        """The weight and bias that give `mix` times the logits of `ids`, from the features."""
        nothing = mix.new_zeros(len(mix))
        if self.decoder is None:
            vocabulary = mix.new_zeros(len(mix), self._whole.config.vocab_size)
            return vocabulary.index_add(1, ids, mix), nothing
        bias: Tensor | None = self.decoder.bias
        return mix @ self.decoder.weight[ids], nothing if bias is None else mix @ bias[ids]


class _States(tuple[Tensor]):
    """An encoder's output that has hidden states and nothing else."""

    def __getattr__(self, name: str) -> Tensor | None:
        return self[0] if name == "last_hidden_state" else None


class _Given(nn.Module):
    """Stands in for the encoder, so that the head runs on states that we have picked."""

    def forward(self, *_: object, inputs_embeds: Tensor, **__: object) -> _States:
        return _States([inputs_embeds])


def _run(head: Any, states: Tensor) -> Tensor:
    return torch.as_tensor(head(inputs_embeds=states[:, None]).logits[:, 0])


def _with(module: nn.Module, old: nn.Module | None, new: nn.Module) -> Any:
    """A copy of `module` that shares its weights and has `new` in place of `old`."""
    if module is old:
        return new
    if not any(inner is old for inner in module.modules()):
        return module
    twin = copy.copy(module)
    twin._modules = {name: it and _with(it, old, new) for name, it in module._modules.items()}
    return twin
