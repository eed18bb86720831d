"""A BiLSTM with attention over the encoder's states, and one MLP a task (equations 1 to 4)."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from citeprompt.backends.device import device, uses_bfloat16
from citeprompt.backends.prompter import Prompt
from citeprompt.backends.scaffold.sentences import CLASSES
from citeprompt.backends.scaffold.states import States

INTENT, CITED_TITLE = "intent", "cited_title"
LSTM_WIDTH, MLP_WIDTH = 50, 20
_PASS = 32  # rows at a time, outside training
_STEP = 8  # lengths are padded to a multiple, as oneDNN compiles a kernel for every shape

Passage = tuple[Prompt, ...]  # texts that are encoded apart, and read end to end


class Example(NamedTuple):
    passages: tuple[Passage, ...]  # one a reader
    hints: tuple[float, ...] = ()  # another model's predictions, one-hot

    @property
    def length(self) -> int:
        return sum(len(prompt.ids) for prompt in self.passages[0])


class Shape(NamedTuple):
    width: int  # of the encoder's states
    labels: int
    readers: int = 1
    hints: int = 0


class Reader(nn.Module):
    """From a sentence's states to one vector, z.

    Each direction is an LSTM of its own that meets the padding last, so padding changes nothing.
    On a CPU, that trains four times as fast as one bidirectional LSTM on packed sequences.
    """

    def __init__(self, width: int) -> None:
        super().__init__()
        self.forwards, self.backwards = nn.LSTM(width, LSTM_WIDTH), nn.LSTM(width, LSTM_WIDTH)
        self.query = nn.Parameter(torch.zeros(2 * LSTM_WIDTH))

    def forward(self, sentences: list[Tensor]) -> Tensor:
        halved = self.training and device().type == "cpu" and uses_bfloat16()
        states = nn.utils.rnn.pad_sequence(sentences)
        states = functional.pad(states, (0, 0, 0, 0, 0, -len(states) % _STEP)).to(device())
        states = states if halved else states.float()
        lengths = torch.tensor([len(sentence) for sentence in sentences], device=device())
        times = torch.arange(len(states), device=device())[:, None]
        real, rows = times < lengths, torch.arange(len(lengths), device=device())
        mirror = torch.where(real, lengths - 1 - times, times) * len(rows) + rows

        def mirrored(tensor: Tensor) -> Tensor:
            return functional.embedding(mirror, tensor.flatten(0, 1))

        with torch.autocast("cpu", torch.bfloat16, enabled=halved):
            ahead, back = self.forwards(states)[0], self.backwards(mirrored(states))[0]
        hidden = torch.cat([ahead.float(), mirrored(back.float())], 2)
        attention = (hidden @ self.query).masked_fill(~real, -torch.inf).softmax(0)
        return (attention[..., None] * hidden).sum(0)


class Network(nn.Module):
    """It has every task's head, so that leaving a task out changes no other's first weights."""

    def __init__(self, shape: Shape, seed: int = 0) -> None:
        super().__init__()
        self.shape, self.width = shape, 2 * LSTM_WIDTH * shape.readers + shape.hints
        sizes = {INTENT: shape.labels, CITED_TITLE: shape.labels}
        sizes |= {name: len(classes) for name, classes in CLASSES.items()}
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(seed)
            self.readers = nn.ModuleList(Reader(shape.width) for _ in range(shape.readers))
            self.heads = nn.ModuleDict({name: self._head(size) for name, size in sizes.items()})
        self.to(device()).eval()

    def forward(self, examples: Sequence[Example], states: States) -> Tensor:
        """What the heads read: each reader's vector, then the hints."""
        vectors = [
            reader([torch.cat([states[it] for it in row.passages[place]]) for row in examples])
            for place, reader in enumerate(self.readers)
        ]
        return torch.cat([*vectors, vectors[0].new_tensor([row.hints for row in examples])], 1)

    @torch.no_grad()
    def vectors(self, examples: Sequence[Example], states: States) -> Tensor:
        """`forward` for any number of rows."""
        order = sorted(range(len(examples)), key=lambda place: examples[place].length)
        vectors = torch.empty(len(order), self.width, device=device())
        for at in range(0, len(order), _PASS):
            places = order[at : at + _PASS]
            vectors[places] = self([examples[place] for place in places], states)
        return vectors

    def _head(self, size: int) -> nn.Module:
        return nn.Sequential(
            nn.Linear(self.width, MLP_WIDTH), nn.ReLU(), nn.Linear(MLP_WIDTH, size)
        )
