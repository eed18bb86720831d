"""The `linear` baseline: the encoder fine-tuned under a linear layer on its first token."""

import torch

from citeprompt.backends.encoder import Encoder, encoder_key, load_encoder, readout_width
from citeprompt.backends.fine_tune import Tuning, fine_tune, one_hot
from citeprompt.backends.prompter import BARE
from citeprompt.backends.readout import ReadoutModel
from citeprompt.backends.task import Task, Trained, require_labels
from citeprompt.config import Config
from citeprompt.scheme import Scheme

READS = ("encoder",)


def default_settings(config: Config) -> Tuning:
    return Tuning(epochs=3, batch_size=16, ramp=0.1, balance=1.0, min_steps=50)


def check(config: Config, scheme: Scheme) -> object:
    require_labels(config)
    return encoder_key(config.encoder)


def train(task: Task, tuning: Tuning) -> Trained:
    labels = len(task.scheme.labels)
    model = linear_model(load_encoder(task.config.encoder), labels, tuning, task.seed)
    targets = one_hot(task.targets(task.train), labels)
    history = fine_tune(model, task.train, targets, tuning, task.stage("Training"))
    return Trained(model, {"loss": history.curve()})


def linear_model(encoder: Encoder, labels: int, tuning: Tuning, seed: int) -> ReadoutModel:
    model = ReadoutModel(
        encoder.network, encoder.prompter([BARE], tuning.max_length, tuning.context)
    )
    shape, random = (labels, readout_width(encoder.network)), torch.Generator().manual_seed(seed)
    model.set_layer(0.02 * torch.randn(shape, generator=random), torch.zeros(labels))
    return model
