"""Training on several tasks at once, with equally many rows of each in a batch (equation 5)."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn
from torch.nn import functional

from citeprompt.backends.device import device
from citeprompt.backends.loop import History, Plan, fit
from citeprompt.backends.scaffold.network import Example, Network
from citeprompt.backends.scaffold.smote import synthetic_targets, synthetic_vectors
from citeprompt.backends.scaffold.states import States
from citeprompt.backends.task import Stage

Places = NDArray[np.int64]


@dataclass(frozen=True)
class Lesson:
    """One task's labelled rows."""

    head: str
    weight: float
    examples: Sequence[Example]
    targets: Places


@dataclass(frozen=True)
class Schedule:
    epochs: int
    batch_size: int
    dropout: float
    learning_rate: float
    min_steps: int = 0
    smote: bool = False  # for the first lesson


class Batch(NamedTuple):
    epoch: int
    step: int  # within the epoch
    rows: list[Places]  # of each lesson
    synthetic: Places


def teach(
    network: Network, lessons: Sequence[Lesson], states: States, schedule: Schedule, stage: Stage
) -> History:
    """An epoch goes once through the first lesson. The heads of other tasks are frozen."""
    main = lessons[0]
    for name, head in network.heads.items():
        head.requires_grad_(any(lesson.head == name for lesson in lessons))
    labels = synthetic_targets(main.targets) if schedule.smote else main.targets[:0]
    # A parameter only so that a checkpoint holds it: no optimiser does.
    synthetic = nn.Parameter(torch.zeros(len(labels), network.width, device=device()))
    steps = math.ceil(len(main.examples) / schedule.batch_size)

    def batches(epoch: int) -> list[Batch]:
        random = np.random.default_rng([stage.seed, epoch])
        order = random.permutation(steps)
        # An untrained reader's vectors are not worth copying, so the first epoch has none.
        extra = np.array_split(random.permutation(len(labels) if epoch else 0), steps)
        rows = [np.array_split(_drawn(it, len(main.examples), random), steps) for it in lessons]
        return [Batch(epoch, i, [it[at] for it in rows], extra[i]) for i, at in enumerate(order)]

    def backward(batch: Batch) -> float:
        if batch.step == 0 and len(batch.synthetic):
            real = network.vectors(main.examples, states).cpu().numpy()
            made = synthetic_vectors(real, main.targets, stage.seed * 1009 + batch.epoch)
            synthetic.data.copy_(torch.from_numpy(made))
        drawn, size = list(zip(lessons, batch.rows, strict=True)), len(batch.rows[0])
        vectors = network([it.examples[row] for it, rows in drawn for row in rows.tolist()], states)
        loss = vectors.new_zeros(())
        for (lesson, rows), part in zip(drawn, vectors.split(size), strict=True):
            targets = lesson.targets[rows]
            if lesson is main:
                part = torch.cat([part, synthetic.data[batch.synthetic]])
                targets = np.concatenate([targets, labels[batch.synthetic]])
            scores = network.heads[lesson.head](functional.dropout(part, schedule.dropout))
            truth = torch.as_tensor(targets, device=device())
            loss += lesson.weight * functional.cross_entropy(scores, truth, reduction="sum")
        # AdaDelta crawls on small gradients, so scaffolds that train alone are scaled up.
        loss = loss / size / max(lesson.weight for lesson in lessons)
        loss.backward()
        return float(loss.item())

    tuned = [weight for weight in network.parameters() if weight.requires_grad]
    optimizer = torch.optim.Adadelta(tuned, schedule.learning_rate, rho=0.95)
    plan = Plan(max(schedule.epochs, math.ceil(schedule.min_steps / steps)), ramp=0.0)
    checkpointed = nn.ModuleList([network, nn.ParameterList([synthetic])])
    return fit(checkpointed, optimizer, batches, backward, plan, stage)


def _drawn(lesson: Lesson, count: int, random: np.random.Generator) -> Places:
    """`count` rows in rough order of length, so that a batch needs little padding."""
    rows = np.resize(random.permutation(len(lesson.examples)), count)
    lengths = np.array([lesson.examples[row].length for row in rows.tolist()])
    return rows[np.argsort(lengths * random.uniform(0.85, 1.15, count))]
