"""The prompt backend: a template, a knowledgeable verbalizer and a masked language model."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from sklearn.metrics import f1_score

from citeprompt import __version__
from citeprompt.backends.device import device
from citeprompt.backends.encoder import encoder_key, load_encoder
from citeprompt.backends.few_shot import fit_correction
from citeprompt.backends.fine_tune import fine_tune, one_hot
from citeprompt.backends.open_prompt import CitationTemplate
from citeprompt.backends.readout import ReadoutModel, load
from citeprompt.backends.recipes import DEFAULT, SHORT_WARM_UP, WARM_UP, Recipe, recipe_of
from citeprompt.backends.refinement import support_logits
from citeprompt.backends.task import Task, Trained
from citeprompt.backends.template import load_templates
from citeprompt.backends.tfidf import Regression, fit_terms
from citeprompt.backends.warm_up import lesson_of, reads_examples
from citeprompt.cache import cached
from citeprompt.config import Config
from citeprompt.files import as_paths, fingerprint, read_json, stamp, write_json
from citeprompt.model import Blend, Scorer
from citeprompt.progress import log
from citeprompt.scheme import Scheme
from citeprompt.verbalizer.expand import default_label_words
from citeprompt.verbalizer.kpt import STEPS, KnowledgeableVerbalizer, refine
from citeprompt.verbalizer.label_words import LabelWords, load_label_words
from citeprompt.verbalizer.support import draw_support, shipped_support

READS = ("encoder", "template", "verbalizer", "recipe", "corpus")
WARM_UP_BYTES = 5 * 2**30  # in the cache; each is as large as the encoder
TERM_ROWS = 2000  # past so many labels, a model of terms has ever less to add to the encoder
default_settings = recipe_of


def check(config: Config, scheme: Scheme) -> object:
    return load_templates(config.template), _words(config, scheme), encoder_key(config.encoder)


def train(task: Task, recipe: Recipe) -> Trained:
    labels = len(task.scheme.labels)
    few = len(task.train) <= recipe.few * labels
    # Cues learnt from many labels would tell the model nothing that the labels don't.
    warm = bool(recipe.warm_up and task.unlabelled) and (few or not reads_examples(task.scheme))
    model, details = _warmed(task, recipe) if warm else _pretrained(task, recipe)
    scorer: Scorer = model
    if task.train and warm and few:
        rows = np.array([it["rows"] + 0.5 for it in details["warm_up"]["labels"].values()])
        scorer = Blend(model, fit_correction(model, rows / rows.sum(), task, recipe.anchoring))
    elif task.train:
        targets = one_hot(task.targets(task.train), labels)
        validate = partial(_dev_score, model, task) if recipe.best_epoch and task.dev else None
        history = fine_tune(model, task.train, targets, recipe, task.stage("Training"), validate)
        details |= {"loss": history.curve()}
        if recipe.terms:
            weight = recipe.terms * min(1, TERM_ROWS / len(task.train))
            scorer = Blend(model, fit_terms(task, Regression()).times(weight))
    return Trained(scorer, details | _weighted_words(model))


def _dev_score(model: ReadoutModel, task: Task) -> float:
    chosen = model.logits(task.dev).argmax(1)
    return float(f1_score(task.targets(task.dev), chosen, average="macro"))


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


def _warmed(task: Task, recipe: Recipe) -> tuple[ReadoutModel, dict[str, Any]]:
    """The model after an epoch on weak labels. Runs that would repeat it share it in the cache."""
    tuning = recipe.model_copy(update=WARM_UP)
    examples = task.train if reads_examples(task.scheme) else ()
    papers = stamp(as_paths(task.config.corpus))
    corpus = (papers, sorted(set(task.held_out))) if papers else ()
    inputs = (
        task.scheme.labels,
        task.unlabelled,
        examples,
        corpus,
        check(task.config, task.scheme),
    )
    key = fingerprint(__version__, dict(tuning), inputs)

    def warm_up(folder: Path) -> None:
        lesson, first = lesson_of(task, recipe.warm_up), replace(task, seed=0)
        model, details = _pretrained(first, recipe)
        stage = replace(first.stage("Warm-up"), repeats=task.fits_left if examples else 1)
        targets = torch.tensor(lesson.chances, dtype=torch.float32)
        short = SHORT_WARM_UP if len(targets) < DEFAULT.warm_up else {}
        history = fine_tune(
            model, lesson.citations, targets, tuning.model_copy(update=short), stage
        )
        model.save(folder)
        details |= {"loss": history.curve(), "warm_up": lesson.report} | _weighted_words(model)
        write_json(folder / "details.json", details)

    folder = cached("warm-ups", key, warm_up, WARM_UP_BYTES)
    model = load(folder)
    model.freeze(key)
    return model, read_json(folder / "details.json")


def _weighted_words(model: ReadoutModel) -> dict[str, Any]:
    if isinstance(model.verbalizer, KnowledgeableVerbalizer):
        return {"label_words": model.verbalizer.weighted_words()}
    return {}
