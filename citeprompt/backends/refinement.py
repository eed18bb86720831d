"""Running KPT's refinement with an encoder."""

from collections.abc import Collection, Sequence

import torch
from torch import Tensor

from citeprompt.backends.encoder import load_encoder
from citeprompt.backends.readout import ReadoutModel
from citeprompt.backends.template import load_templates
from citeprompt.citation import Citation
from citeprompt.files import PathName
from citeprompt.verbalizer.kpt import STEPS, Refined, refine
from citeprompt.verbalizer.label_words import LabelWords


def refine_label_words(
    words: LabelWords,
    encoder: str,
    support: Sequence[Citation],
    template: PathName = "prefix",
    steps: Collection[str] = STEPS,
) -> Refined:
    templates = load_templates(template)
    loaded = load_encoder(encoder, masked_lm=True)
    model = ReadoutModel(loaded.network, loaded.prompter(templates, 512, context=False))
    return refine(words, loaded.tokenizer, support_logits(model, support), steps)


@torch.no_grad()
def support_logits(model: ReadoutModel, support: Sequence[Citation]) -> Tensor:
    """The vocabulary's logits at the mask, one row for each sentence of the support set."""
    assert model.head is not None
    return model.head.vocabulary_logits(model.features(support)).cpu()
