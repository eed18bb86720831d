"""Fine-tuning a read-out model on hard or soft labels."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from pydantic import Field
from torch import Tensor, nn

from citeprompt.backends.device import device
from citeprompt.backends.encoder import batches_by_length
from citeprompt.backends.loop import History, Plan, fit
from citeprompt.backends.readout import ReadoutModel
from citeprompt.backends.task import Settings, Stage
from citeprompt.citation import Citation

MAX_EPOCHS = 10  # that `min_steps` may ask for
# A larger batch goes through in parts, so that memory has a bound.
PASS_TOKENS = 8192
CPU_PASS_TOKENS = 2304


class Tuning(Settings):
    epochs: int = Field(default=5, ge=1)
    min_steps: int = Field(default=0, ge=0)  # a small table gets more epochs, to reach this
    batch_size: int = Field(default=40, ge=1)
    learning_rate: float = Field(default=3e-5, gt=0)
    weight_decay: float = Field(default=0.01, ge=0)
    ramp: float = Field(default=0.0, ge=0, lt=1)  # the share of steps in which the rate rises
    word_rate: float = Field(default=0.06, gt=0)  # of the label words' weights
    max_length: int = Field(default=512, ge=16)
    balance: float = Field(default=0.0, ge=0, le=1)  # a label weighs its count to the minus this
    frozen: float = Field(
        default=0.0, ge=0, lt=1
    )  # the share of layers, from the lowest, left untuned
    context: bool = False  # whether the heading and the target marker are read
    context_dropout: float = Field(default=0.0, ge=0, le=1)  # how often each is hidden in training


def fine_tune(
    model: ReadoutModel,
    citations: Sequence[Citation],
    targets: Tensor,
    tuning: Tuning,
    stage: Stage,
    validate: Callable[[], float] | None = None,
) -> History:
    """`targets` has a row for each citation: its labels' probabilities."""
    model.seen = None
    _freeze_lowest(model.network.base_model, tuning.frozen)
    targets = targets * (targets @ targets.sum(0).clamp(min=1) ** -tuning.balance)[:, None]
    targets = (targets / targets.sum(1).mean()).to(device())

    limit = CPU_PASS_TOKENS if device().type == "cpu" else PASS_TOKENS

    def batches(epoch: int) -> list[list[int]]:
        order = np.random.default_rng([stage.seed, epoch]).permutation(len(citations))
        count = math.ceil(len(order) / tuning.batch_size)  # equal sizes: no tiny last batch
        return [batch.tolist() for batch in np.array_split(order, count)]

    def backward(rows: list[int]) -> float:
        templates, prompts = model.prompter.templates, []
        for row in rows:
            template = templates[int(torch.randint(len(templates), ()))]
            shown = _partly_hidden(citations[row], tuning.context_dropout)
            prompts += model.prompter.prompts([shown], template)
        total = 0.0
        for places in batches_by_length(prompts, limit):
            scores = model([prompts[place] for place in places]).log_softmax(1)
            loss = -(targets[[rows[place] for place in places]] * scores).sum() / len(rows)
            loss.backward()
            total += loss.item()
        return total

    epochs = max(tuning.epochs, min(math.ceil(tuning.min_steps / len(batches(0))), MAX_EPOCHS))
    plan = Plan(epochs, tuning.ramp, clip=1.0)
    return fit(model, _optimizer(model, tuning), batches, backward, plan, stage, validate)


def one_hot(targets: np.ndarray, labels: int) -> Tensor:
    return nn.functional.one_hot(torch.as_tensor(targets), labels).float()


def _freeze_lowest(body: nn.Module, share: float) -> None:
    """Freeze the embeddings and the lowest layers, which then need no backward pass."""
    stacks = (module for module in body.modules() if isinstance(module, nn.ModuleList))
    layers = max(stacks, key=len, default=nn.ModuleList())
    for name, module in body.named_children():
        if "embed" in name:
            module.requires_grad_(not share)
    for depth, layer in enumerate(layers):
        layer.requires_grad_(depth >= int(share * len(layers)))


def _partly_hidden(citation: Citation, rate: float) -> Citation:
    if rate and torch.rand(()) < rate:
        citation = replace(citation, heading=None, section=None)
    if rate and torch.rand(()) < rate:
        citation = replace(citation, start=None, end=None)
    return citation


def _optimizer(model: ReadoutModel, tuning: Tuning) -> torch.optim.Optimizer:
    tuned = {name: it for name, it in model.named_parameters() if it.requires_grad}
    words = [tuned.pop("verbalizer.weights")] if "verbalizer.weights" in tuned else []
    groups: list[dict[str, Any]] = [
        {"params": [it for it in tuned.values() if it.ndim > 1]},
        {"params": [it for it in tuned.values() if it.ndim <= 1], "weight_decay": 0.0},
        {"params": words, "lr": tuning.word_rate, "weight_decay": 0.0},
    ]
    return torch.optim.AdamW(
        groups, tuning.learning_rate, weight_decay=tuning.weight_decay, fused=True
    )
