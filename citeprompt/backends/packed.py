"""BERT's forward pass on a CPU without padding, with the last layer only where it is read.

It runs on the weights of transformers' own modules. Other architectures and devices use
transformers' forward pass.
"""

from collections.abc import Sequence
from itertools import accumulate, groupby
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from citeprompt.backends.prompter import Prompt

_BERT = (
    "encoder.layer",
    "attention.self.query attention.self.key attention.self.value attention.output.dense "
    "attention.output.LayerNorm intermediate.dense output.dense output.LayerNorm",
)
_DISTILBERT = (
    "transformer.layer",
    "attention.q_lin attention.k_lin attention.v_lin attention.out_lin "
    "sa_layer_norm ffn.lin1 ffn.lin2 output_layer_norm",
)
_NAMES = {"bert": _BERT, "roberta": _BERT, "xlm-roberta": _BERT, "distilbert": _DISTILBERT}


class Layer(NamedTuple):
    query: nn.Linear
    key: nn.Linear
    value: nn.Linear
    mix: nn.Linear
    first_norm: nn.LayerNorm
    up: nn.Linear
    down: nn.Linear
    second_norm: nn.LayerNorm


def plain_layers(body: Any) -> list[Layer]:
    """The layers of an encoder that is built as BERT is; none for any other."""
    config = body.config
    activation = getattr(config, "hidden_act", getattr(config, "activation", None))
    positions = getattr(config, "position_embedding_type", "absolute")
    if config.model_type not in _NAMES or activation != "gelu" or positions != "absolute":
        return []
    stack, names = _NAMES[config.model_type]
    return [Layer(*map(layer.get_submodule, names.split())) for layer in body.get_submodule(stack)]


def packed_states(body: Any, prompts: Sequence[Prompt], every_token: bool = False) -> Tensor:
    """The last hidden state at each prompt's read-out, or of every token, end to end."""
    ids = torch.tensor([token for prompt in prompts for token in prompt.ids])
    lengths = [len(prompt.ids) for prompt in prompts]
    positions = torch.cat([torch.arange(length) for length in lengths])
    starts = torch.tensor([0, *accumulate(lengths[:-1])])
    readouts = None if every_token else starts + torch.tensor([it.readout for it in prompts])
    runs = [(len(list(alike)), length) for length, alike in groupby(lengths)]
    hidden = _embedded(body.embeddings, ids, positions)
    rate = body.embeddings.dropout.p if body.training else 0.0
    if torch.is_autocast_enabled("cpu"):
        hidden = hidden.bfloat16()
    hidden, heads, layers = (
        _dropout(hidden, rate),
        body.config.num_attention_heads,
        plain_layers(body),
    )
    for layer in layers:
        keys, values = layer.key(hidden), layer.value(hidden)
        if readouts is not None and layer is layers[-1]:
            hidden = hidden[readouts]
        attended = _attention(layer.query(hidden), keys, values, runs, heads)
        hidden = layer.first_norm(hidden + _dropout(layer.mix(attended), rate))
        change = layer.down(functional.gelu(layer.up(hidden)))
        hidden = layer.second_norm(hidden + _dropout(change, rate))
    return hidden


def first_position(embeddings: Any) -> int:
    """RoBERTa's positions begin after its padding id."""
    return int(getattr(embeddings, "padding_idx", -1)) + 1


def _embedded(embeddings: Any, ids: Tensor, positions: Tensor) -> Tensor:
    hidden = embeddings.word_embeddings(ids)
    hidden = hidden + embeddings.position_embeddings(positions + first_position(embeddings))
    if hasattr(embeddings, "token_type_embeddings"):
        hidden = hidden + embeddings.token_type_embeddings.weight[0]
    return torch.as_tensor(embeddings.LayerNorm(hidden))


def _attention(
    queries: Tensor, keys: Tensor, values: Tensor, runs: list[tuple[int, int]], heads: int
) -> Tensor:
    """Attention within each prompt. A run of prompts of one length is a batch with no mask."""
    sizes = [count * length for count, length in runs]
    asked = sizes if len(queries) == len(keys) else [count for count, _ in runs]
    width, attended = keys.shape[1], []
    parts = zip(queries.split(asked), keys.split(sizes), values.split(sizes), strict=True)
    # In bfloat16 a kernel is compiled for every length, which costs more than it saves.
    with torch.autocast("cpu", enabled=False):
        for (count, _), part in zip(runs, parts, strict=True):
            shape = (count, -1, heads, width // heads)
            query, key, value = (it.float().view(shape).transpose(1, 2) for it in part)
            mixed = functional.scaled_dot_product_attention(query, key, value)
            attended.append(mixed.transpose(1, 2).reshape(-1, width).to(keys.dtype))
    return torch.cat(attended)


def _dropout(hidden: Tensor, rate: float) -> Tensor:
    """Dropout that draws a byte an element, which is ten times cheaper than torch's on a CPU."""
    if not (threshold := round(rate * 256)):
        return hidden
    words = torch.empty(hidden.numel() // 8 + 1, dtype=torch.int64).random_(-(2**63), None)
    noise = words.view(torch.uint8)[: hidden.numel()].view(hidden.shape)
    kept = noise.to(hidden.dtype).sub_(threshold - 1).clamp_(0, 1).mul_(256 / (256 - threshold))
    return hidden * kept
