"""The prompt backend: a template, a knowledgeable verbalizer and a masked language model."""

from typing import Any

from citeprompt.backends.device import device
from citeprompt.backends.encoder import encoder_key, load_encoder
from citeprompt.backends.fine_tune import fine_tune, one_hot
from citeprompt.backends.open_prompt import CitationTemplate
from citeprompt.backends.readout import ReadoutModel
from citeprompt.backends.recipes import Recipe, recipe_of
from citeprompt.backends.refinement import support_logits
from citeprompt.backends.task import Task, Trained
from citeprompt.backends.template import load_templates
from citeprompt.config import Config
from citeprompt.files import fingerprint
from citeprompt.progress import log
from citeprompt.scheme import Scheme
from citeprompt.verbalizer.expand import default_label_words
from citeprompt.verbalizer.kpt import STEPS, KnowledgeableVerbalizer, refine
from citeprompt.verbalizer.label_words import LabelWords, load_label_words
from citeprompt.verbalizer.support import draw_support, shipped_support

READS = ("encoder", "template", "verbalizer", "recipe", "corpus")
default_settings = recipe_of


def check(config: Config, scheme: Scheme) -> object:
    return load_templates(config.template), _words(config, scheme), encoder_key(config.encoder)


def train(task: Task, recipe: Recipe) -> Trained:
    model, details = _pretrained(task, recipe)
    if task.train:
        targets = one_hot(task.targets(task.train), len(task.scheme.labels))
        history = fine_tune(model, task.train, targets, recipe, task.stage("Training"))
        details["loss"] = history.curve()
    assert isinstance(model.verbalizer, KnowledgeableVerbalizer)
    details["label_words"] = model.verbalizer.weighted_words()
    return Trained(model, details)


def _words(config: Config, scheme: Scheme) -> LabelWords:
    if config.verbalizer:
        return load_label_words(config.verbalizer, scheme)
    return default_label_words(scheme)


def _pretrained(task: Task, recipe: Recipe) -> tuple[ReadoutModel, dict[str, Any]]:
    """The encoder as it comes, under the refined verbalizer."""
    templates, words = load_templates(task.config.template), _words(task.config, task.scheme)
    encoder = load_encoder(task.config.encoder, masked_lm=True)
    prompter = encoder.prompter(templates, recipe.max_length, recipe.context)
    model = ReadoutModel(encoder.network, prompter)
    model.freeze(fingerprint(encoder_key(task.config.encoder)))
    support = draw_support(task.unlabelled, task.seed) or shipped_support()
    if task.seed == 0:
        log.info(f"A prompt reads: {CitationTemplate(templates[0].text).wrap(support[0])!r}")
    steps = [step for step in STEPS if getattr(recipe, step)]
    logits = support_logits(model, support) if steps or recipe.calibration else None
    refined = refine(words, encoder.tokenizer, logits, steps)
    means = logits if recipe.calibration else None
    model.verbalizer = KnowledgeableVerbalizer(encoder.tokenizer, refined.words, means).to(device())
    model.verbalizer.weights.requires_grad_(recipe.word_weights)
    return model, {"templates": [it.text for it in templates], "dropped_words": refined.dropped}
