"""The backends `scaffold`, `cohan`, `bilstm`, `representation` and `late-fusion`."""

from dataclasses import replace
from typing import Any

from citeprompt.backends.encoder import encoder_key, readout_width
from citeprompt.backends.loop import History
from citeprompt.backends.scaffold.first_stage import (
    first_stage,
    structural_scaffolds,
    syllabus_of,
)
from citeprompt.backends.scaffold.model import Adviser, Inputs, ScaffoldModel
from citeprompt.backends.scaffold.multitask import Lesson, Schedule, teach
from citeprompt.backends.scaffold.network import CITED_TITLE, INTENT, Network, Shape
from citeprompt.backends.scaffold.sentences import CLASSES, is_scicite, scaffold_file
from citeprompt.backends.scaffold.settings import (
    LATE_FUSION,
    REPRESENTATION,
    Scaffolding,
    default_settings,
)
from citeprompt.backends.scaffold.states import frozen_encoder
from citeprompt.backends.task import Task, Trained, require_labels
from citeprompt.config import Config
from citeprompt.data.dataset import load_dataset
from citeprompt.errors import InputError
from citeprompt.files import stamp
from citeprompt.scheme import Scheme

__all__ = ["READS", "check", "default_settings", "train"]

READS = ("encoder", "corpus")


def check(config: Config, scheme: Scheme) -> object:
    settings = default_settings(config).changed(config.settings, f"the {config.backend} backend")
    require_labels(config)
    if config.shots and settings.scicite:
        raise InputError("with --shots, SciCite's labels are not read. Leave out scicite=true.")
    checksums = None
    if settings.scicite and not is_scicite(config):
        try:
            checksums = load_dataset("scicite", "scicite").checksums
        except InputError as error:
            cure = "--set scicite=false does without it"
            raise InputError(f"stage one needs SciCite ({cure}). {error}") from None
    files = [scaffold_file(name, config) for name in structural_scaffolds(settings)]
    return encoder_key(config.encoder), checksums, stamp(filter(None, files))


def train(task: Task, settings: Scaffolding) -> Trained:
    config = task.config
    encoder = frozen_encoder(config.encoder, settings.depth, settings.max_length)
    inputs = Inputs(encoder, config.backend, settings.cited_abstract)
    advised = config.backend in (REPRESENTATION, LATE_FUSION)
    one_stage = is_scicite(config) and config.shots is None and not advised
    syllabus = syllabus_of(task, settings, intents=settings.scicite or one_stage)
    notes = _notes(task, settings, inputs)
    details: dict[str, Any] = {"stage_one": {name: len(it) for name, it in syllabus.rows.items()}}
    start = None
    if syllabus.rows and (config.backend != REPRESENTATION or INTENT in syllabus.rows):
        start, loss = first_stage(syllabus, encoder, task, settings)
        if one_stage:
            return Trained(ScaffoldModel(inputs, start), details | {"loss": loss}, notes)
    if start and advised:
        inputs = replace(inputs, adviser=Adviser(start, list(syllabus.rows), syllabus.intents))
        start = None
        if config.backend == REPRESENTATION:  # its first reader is the pretrained plain BiLSTM
            start, _ = first_stage(syllabus.only(INTENT), encoder, task, settings)
    network, history = second_stage(start, inputs, task, settings)
    return Trained(ScaffoldModel(inputs, network), details | {"loss": history.curve()}, notes)


def second_stage(
    start: Network | None, inputs: Inputs, task: Task, settings: Scaffolding
) -> tuple[Network, History]:
    """The target data's intents with the cited-title scaffold, under new heads."""
    examples, states = inputs.read(task.train)
    lessons = [Lesson(INTENT, 1.0, examples, task.targets(task.train))]
    if settings.cited_title and (titled := list(filter(inputs.cited_texts, task.train))):
        joined, more = inputs.read(titled, titled=True)
        lessons.append(Lesson(CITED_TITLE, settings.cited_title, joined, task.targets(titled)))
        states = {**states, **more}
    width, labels = readout_width(inputs.encoder.network), len(task.scheme.labels)
    shape = Shape(width, labels, len(examples[0].passages), len(examples[0].hints))
    network = Network(shape, task.seed)
    if start:
        network.readers[0] = start.readers[0]
    if start and start.width == network.width:
        network.heads.update({name: start.heads[name] for name in CLASSES})
    schedule = Schedule(
        settings.epochs,
        settings.batch_size,
        settings.dropout,
        settings.learning_rate,
        settings.min_steps,
        settings.smote,
    )
    return network, teach(network, lessons, states, schedule, task.stage("Stage two"))


def _notes(task: Task, settings: Scaffolding, inputs: Inputs) -> list[str]:
    notes = []
    if not any(map(inputs.cited_texts, task.train)):
        if settings.cited_title:
            notes.append("The data has no cited titles, so the cited-title scaffold is left out.")
        elif task.config.backend == REPRESENTATION:
            notes.append("The data has no cited titles, so the sentences are read alone.")
    if settings.cited_abstract and not any(row.reference_abstract for row in task.train):
        notes.append("The data has no cited abstracts, so none is read.")
    files = [scaffold_file(name, task.config) for name in structural_scaffolds(settings)]
    if task.config.corpus and files and all(files):
        notes.append("SciCite's own scaffold files are present, so the corpus is not read.")
    return notes
