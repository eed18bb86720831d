"""Teaching a small encoder to give a model's answers."""

from collections.abc import Sequence

import torch
from pydantic import Field

from citeprompt.backends.encoder import keep_layers, load_encoder
from citeprompt.backends.fine_tune import Tuning, fine_tune
from citeprompt.backends.linear import linear_model
from citeprompt.backends.readout import ReadoutModel
from citeprompt.backends.task import Stage
from citeprompt.citation import Citation
from citeprompt.errors import InputError
from citeprompt.model import Scores

STUDENT = "sentence-transformers/all-MiniLM-L6-v2"


class Teaching(Tuning):
    sentences: int = Field(default=30_000, ge=1)  # taken from the corpus, at most
    layers: int | None = Field(
        default=None, ge=1
    )  # of the student's, from the lowest; None keeps all


TEACHING = Teaching(
    epochs=2,
    min_steps=400,
    batch_size=32,
    learning_rate=1.2e-4,
    ramp=0.06,
    max_length=128,
    context=True,
    context_dropout=0.15,
    frozen=0.01,  # only the embeddings
)


def taught(
    student: str, citations: Sequence[Citation], chances: Scores, teaching: Teaching, stage: Stage
) -> ReadoutModel:
    encoder = load_encoder(student)
    if teaching.layers:
        depth = encoder.network.config.num_hidden_layers
        if teaching.layers > depth:
            raise InputError(f"the student has only {depth} layers. Ask for fewer.", student)
        keep_layers(encoder.network, teaching.layers)
    model = linear_model(encoder, chances.shape[1], teaching, stage.seed)
    fine_tune(model, citations, torch.from_numpy(chances), teaching, stage)
    return model
