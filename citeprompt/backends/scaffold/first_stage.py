"""Stage one: SciCite's intents with the two structural scaffolds, cached by inputs and seed."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from citeprompt import __version__
from citeprompt.backends.encoder import readout_width
from citeprompt.backends.loop import save_tensors
from citeprompt.backends.scaffold.model import stored_network
from citeprompt.backends.scaffold.multitask import Lesson, Schedule, teach
from citeprompt.backends.scaffold.network import INTENT, Example, Network, Shape
from citeprompt.backends.scaffold.sentences import CLASSES, is_scicite, scaffold_rows
from citeprompt.backends.scaffold.settings import Scaffolding
from citeprompt.backends.scaffold.states import FrozenEncoder
from citeprompt.backends.task import Task
from citeprompt.cache import cached
from citeprompt.citation import Citation
from citeprompt.data.dataset import load_dataset
from citeprompt.data.unlabelled import NearMatches
from citeprompt.files import fingerprint, read_json, write_json

_WEIGHTS, _LOSS = "network.safetensors", "loss.json"


@dataclass(frozen=True)
class Syllabus:
    """What stage one learns."""

    rows: Mapping[str, Sequence[Citation]]  # by head, the main task first
    intents: Sequence[str]

    def only(self, head: str) -> "Syllabus":
        return replace(self, rows={head: self.rows[head]})


def structural_scaffolds(settings: Scaffolding) -> list[str]:
    return [name for name in CLASSES if getattr(settings, name)]


def syllabus_of(task: Task, settings: Scaffolding, intents: bool) -> Syllabus:
    """The scaffolds' rows and, if `intents`, SciCite's; but none that the run is scored on."""
    own = intents and is_scicite(task.config)
    names, rows = task.scheme.names, {}
    if intents and not own:
        scicite = load_dataset("scicite", "scicite")
        names, rows = scicite.scheme.names, {INTENT: [it for it in scicite.train if it.label]}
    for name in structural_scaffolds(settings):
        rows[name] = scaffold_rows(name, task.config, settings.sentences)
    held_out = NearMatches(task.held_out)
    kept = {name: [it for it in rows[name] if it.text not in held_out] for name in rows}
    main = {INTENT: task.train} if own else {}
    return Syllabus(main | {name: left for name, left in kept.items() if left}, names)


def first_stage(
    syllabus: Syllabus, encoder: FrozenEncoder, task: Task, settings: Scaffolding
) -> tuple[Network, list[list[float]]]:
    """The trained network, and its loss curve."""
    shape = Shape(readout_width(encoder.network), len(syllabus.intents))
    weights = {name: getattr(settings, name) if name in CLASSES else 1.0 for name in syllabus.rows}
    schedule = Schedule(
        settings.first_epochs,
        settings.first_batch_size,
        settings.first_dropout,
        settings.learning_rate,
    )
    classes = {INTENT: syllabus.intents, **CLASSES}

    def train(folder: Path) -> None:
        prompts = {name: encoder.prompts(rows) for name, rows in syllabus.rows.items()}
        lessons = [
            Lesson(
                name,
                weights[name],
                [Example(((prompt,),)) for prompt in prompts[name]],
                np.array([classes[name].index(row.label) for row in rows]),
            )
            for name, rows in syllabus.rows.items()
        ]
        states = encoder.states(prompt for part in prompts.values() for prompt in part)
        network = Network(shape, task.seed)
        # A fit may have two first stages, and each needs a checkpoint of its own.
        stage = task.stage(f"Stage one ({', '.join(syllabus.rows)})")
        history = teach(network, lessons, states, schedule, stage)
        save_tensors(network.state_dict(), folder / _WEIGHTS)
        write_json(folder / _LOSS, history.curve())

    inputs = (encoder.key, settings.max_length, syllabus, weights, schedule, task.seed)
    entry = cached("first-stage", fingerprint(__version__, inputs), train)
    return stored_network(shape, entry / _WEIGHTS), read_json(entry / _LOSS)
