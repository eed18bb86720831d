"""The one training loop: schedule, clipping, the best epoch, progress and checkpoints."""

import math
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from citeprompt.backends.heap import tidy_heap
from citeprompt.backends.task import Stage
from citeprompt.files import atomic, remove_drafts
from citeprompt.progress import duration, log, progress

Batch = TypeVar("Batch")
CHECKPOINT_SECONDS = 180
_ESTIMATE_SECONDS = 8


@dataclass(frozen=True)
class Plan:
    epochs: int
    ramp: float | None = None  # the share of steps in which the rate rises, to then fall to zero
    clip: float | None = None


@dataclass
class History:
    losses: list[float] = field(default_factory=list)  # one a step
    scores: list[float] = field(default_factory=list)  # one an epoch, if validated
    best: dict[str, Tensor] = field(default_factory=dict)

    def curve(self, points: int = 200) -> list[tuple[int, float]]:
        """Mean losses for a plot, each with its last step."""
        size = max(1, math.ceil(len(self.losses) / points))
        parts = ((at, self.losses[at : at + size]) for at in range(0, len(self.losses), size))
        return [(at + len(part), round(sum(part) / len(part), 4)) for at, part in parts]


def fit(
    model: nn.Module,
    optimizer: torch.optim.Optimizer,
    batches: Callable[[int], Sequence[Batch]],
    backward: Callable[[Batch], float],
    plan: Plan,
    stage: Stage,
    validate: Callable[[], float] | None = None,
) -> History:
    """Train `model`, and leave it at its last epoch, or at the one that `validate` scores highest.

    `batches(epoch)` gives equally many batches each epoch, the same in every process.
    `backward(batch)` adds a batch's gradients and returns its loss. Each step has its own random
    seed, so a run that goes on from its checkpoint ends where an unbroken one would.
    """
    rates = [group["lr"] for group in optimizer.param_groups]
    weights = {name: it for name, it in model.named_parameters() if it.requires_grad}
    history = _restored(stage.checkpoint, weights, optimizer)
    epoch_batches, prepared = batches(0), 0
    total = plan.epochs * (steps := len(epoch_batches))
    first, told = len(history.losses), False
    began = saved = time.monotonic()
    with progress(stage.name, total - first, "step") as bar, torch.random.fork_rng(devices=[]):
        for step in range(first, total):
            if step // steps != prepared:
                epoch_batches = batches(prepared := step // steps)
            for group, rate in zip(optimizer.param_groups, rates, strict=True):
                group["lr"] = rate * _factor(step, total, plan.ramp)
            torch.manual_seed(stage.seed * 1_000_003 + step)
            model.train()
            history.losses.append(backward(epoch_batches[step % steps]))
            if plan.clip:
                nn.utils.clip_grad_norm_(weights.values(), plan.clip)
            optimizer.step()
            optimizer.zero_grad()
            model.eval()
            if validate and (step + 1) % steps == 0:
                history.scores.append(validate())
                if history.scores[-1] > max(history.scores[:-1], default=-math.inf):
                    history.best = {name: it.detach().clone() for name, it in weights.items()}
            bar.update()
            tidy_heap()
            if step == first:  # which is slow, as it sets up memory
                began = time.monotonic()
            elif not told and (spent := time.monotonic() - began) > _ESTIMATE_SECONDS:
                told = True
                _tell_time(stage, spent / (step - first), total, step + 1)
            if stage.checkpoint and time.monotonic() - saved >= CHECKPOINT_SECONDS:
                _save(stage.checkpoint, weights, optimizer, history)
                saved = time.monotonic()
    model.load_state_dict(history.best, strict=False)
    return history


def _factor(step: int, total: int, ramp: float | None) -> float:
    if ramp is None:
        return 1.0
    rising = round(ramp * total)
    return (step + 1) / rising if step < rising else (total - step) / (total - rising)


def _tell_time(stage: Stage, pace: float, total: int, done: int) -> None:
    left = pace * (total - done)
    others = f", and {duration(left + pace * total * (stage.repeats - 1))} with the fits to come"
    log.info(f"{stage.name} takes about {duration(left)} more{others * (stage.repeats > 1)}.")


def _save(
    path: Path, weights: dict[str, nn.Parameter], optimizer: torch.optim.Optimizer, history: History
) -> None:
    tensors = {f"weights/{name}": weight.detach() for name, weight in weights.items()}
    tensors |= {f"best/{name}": weight for name, weight in history.best.items()}
    for index, state in optimizer.state_dict()["state"].items():
        tensors |= {f"{index}/{name}": value for name, value in state.items()}
    tensors["history/losses"] = torch.tensor(history.losses, dtype=torch.float64)
    tensors["history/scores"] = torch.tensor(history.scores, dtype=torch.float64)
    remove_drafts(path)
    with atomic(path) as draft:
        save_tensors(tensors, draft)


def save_tensors(tensors: dict[str, Tensor], path: Path) -> None:
    with writing_tensors(path.parent):
        save_file({name: it.detach().cpu().contiguous() for name, it in tensors.items()}, path)


@contextmanager
def writing_tensors(folder: Path) -> Iterator[None]:
    """Report a full disk as the OSError that it is."""
    try:
        yield
    except SafetensorError as error:
        raise OSError(f"{folder}: {error}") from None


def _restored(
    path: Path | None, weights: dict[str, nn.Parameter], optimizer: torch.optim.Optimizer
) -> History:
    if path is None or not path.exists():
        return History()
    try:
        stored = load_file(path)
    except SafetensorError:
        log.warning(f"The checkpoint {path} is damaged, so this stage starts again.")
        return History()
    parts: dict[str, dict[str, Tensor]] = {"best": {}}
    for key, tensor in stored.items():
        part, name = key.split("/", 1)
        parts.setdefault(part, {})[name] = tensor if part == "weights" else tensor.clone()
    with torch.no_grad():
        for name, weight in weights.items():
            weight.copy_(parts["weights"][name])
    state = {int(part): values for part, values in parts.items() if part.isdigit()}
    optimizer.load_state_dict(optimizer.state_dict() | {"state": state})
    losses, scores = (parts["history"][name].tolist() for name in ("losses", "scores"))
    log.info(f"Going on from step {len(losses)}.")
    return History(losses, scores, parts["best"])
