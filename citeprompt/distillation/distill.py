"""The Python twin of `citeprompt distill`."""

import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from citeprompt.backends.readout import ReadoutModel
from citeprompt.backends.task import Stage
from citeprompt.backends.terms import TermModel
from citeprompt.citation import Citation
from citeprompt.distillation.graph import graph_of
from citeprompt.distillation.student import STUDENT, TEACHING, Teaching, taught
from citeprompt.distillation.texts import Texts, texts_of
from citeprompt.errors import InputError
from citeprompt.experiment.folder import resumable
from citeprompt.experiment.metrics import fitted_temperature
from citeprompt.files import PathName, as_paths, atomic, checksum, fingerprint, protect_inputs
from citeprompt.inference.exported import ExportedScorer
from citeprompt.inference.load import load_model, model_folder
from citeprompt.inference.quantisation import in_int8
from citeprompt.model import MANIFEST, Blend, Model, Scorer, Scores, check_model_folder
from citeprompt.progress import log, progress
from citeprompt.report.card import distilled_card
from citeprompt.report.scores import confusion, macro_f1

_CHUNK = 1000  # sentences between saves of the teacher's labels


def distill(
    model: PathName,
    *,
    out: PathName,
    corpus: PathName | Iterable[PathName] | None = None,
    data: PathName | None = None,
    student: PathName | None = STUDENT,
    max_loss: float = 1.0,
    overwrite: bool = False,
    **settings: Any,
) -> pd.DataFrame:
    """Save the fastest form of `model` that loses at most `max_loss` points.

    With `student=None`, only forms at full size are tried. Returns a row for each form tried.
    """
    folder, out = model_folder(model), Path(out)
    teaching = TEACHING.changed(settings, "distill")
    protect_inputs(out, [folder, *as_paths(corpus), *as_paths(data), *as_paths(student)])
    check_model_folder(out, overwrite)
    teacher = load_model(folder)
    if student is None and not isinstance(_parts(teacher)[0].scorer, ReadoutModel):
        raise InputError(
            "only a prompt or linear model exports at full size. Use a student.", model
        )
    texts = texts_of(teacher, data, as_paths(corpus), teaching.sentences, student is not None)
    key = fingerprint(checksum(folder / MANIFEST), texts.taught, str(student), dict(teaching))
    with resumable(out.with_name(f".{out.name}.unfinished"), key, out) as work:
        truth, speed = _timed(teacher, texts.checked)
        rows = [_row("teacher", truth, speed, truth, teacher, texts.checked)]
        for name, form in _forms(teacher, student, texts, teaching, work):
            rows.append(_row(name, *_timed(form, texts.checked), truth, teacher, texts.checked))
            if rows[-1]["loss"] <= max_loss:
                break
            log.info(
                f"The form '{name}' loses {rows[-1]['loss']:.1f} points, so it is passed over."
            )
        else:
            raise InputError(
                f"the best form loses {min(row['loss'] for row in rows[1:]):.1f} points, so "
                "nothing is saved. Add sentences with --corpus, or accept that with --max-loss."
            )
        rows = [row | {"saved": row is rows[-1]} for row in rows]
        made = {"student": str(student), "sentences": len(texts.taught), "settings": dict(teaching)}
        about = {
            **teacher.about,
            "distilled": made | {"checked": len(texts.checked), "forms": rows},
        }
        replace(form, about=about).save(out, distilled_card(teacher.scheme.names, about))
    return pd.DataFrame(rows)


def _forms(
    teacher: Model, student: PathName | None, texts: Texts, teaching: Teaching, work: Path
) -> Iterator[tuple[str, Model]]:
    """From the fastest to the most faithful. A model of terms is fast, so each form keeps it."""
    slow, terms = _parts(teacher)
    if student is not None:
        chances = _soft_labels(slow, texts.taught, work)
        stage = Stage("Teaching", checkpoint=work / "student.safetensors")
        pupil = taught(str(student), texts.taught, chances, teaching, stage)
        for name, exported in _exports(pupil):
            scorer, temperature = _with(exported, terms and terms.times(1 / slow.temperature)), 1.0
            if texts.dev:
                gold = _gold(teacher, texts.dev)
                temperature = fitted_temperature(scorer.logits(texts.dev), gold)
            yield f"student, {name}", Model(teacher.scheme, scorer, temperature)
    if isinstance(slow.scorer, ReadoutModel):
        for name, exported in _exports(slow.scorer):
            yield f"full size, {name}", replace(teacher, scorer=_with(exported, terms))


def _parts(model: Model) -> tuple[Model, TermModel | None]:
    if isinstance(model.scorer, Blend) and isinstance(model.scorer.partner, TermModel):
        return replace(model, scorer=model.scorer.main), model.scorer.partner
    return model, None


def _with(scorer: Scorer, terms: TermModel | None) -> Scorer:
    return Blend(scorer, terms) if terms else scorer


def _exports(model: ReadoutModel) -> Iterator[tuple[str, ExportedScorer]]:
    graph = graph_of(model)
    yield "int8", ExportedScorer(in_int8(graph), model.prompter)
    yield "float32", ExportedScorer(graph, model.prompter)


def _soft_labels(teacher: Model, citations: Sequence[Citation], work: Path) -> Scores:
    parts = []
    with progress("The teacher's labels", len(citations), "sentence") as bar:
        for at in range(0, len(citations), _CHUNK):
            if not (path := work / f"labels-{at}.npy").exists():
                with atomic(path) as draft:
                    np.save(draft, teacher.predict_proba(citations[at : at + _CHUNK]))
            parts.append(np.load(path))
            bar.update(len(parts[-1]))
    return np.concatenate(parts)


def _timed(model: Model, citations: Sequence[Citation]) -> tuple[Scores, float]:
    began = time.perf_counter()
    return model.predict_proba(citations), len(citations) / (time.perf_counter() - began)


def _gold(model: Model, citations: Sequence[Citation]) -> Any:
    return np.array([model.scheme.names.index(str(citation.label)) for citation in citations])


def _row(
    name: str, chances: Scores, speed: float, truth: Scores, teacher: Model, checked: list[Citation]
) -> dict[str, Any]:
    """The loss is in macro-F1 given labels, else in accuracy as the teacher expects it."""
    chosen, labels = chances.argmax(1), truth.shape[1]
    score, loss = None, (truth.max(1) - truth[np.arange(len(truth)), chosen]).mean()
    if checked[0].label is not None:
        both = confusion(_gold(teacher, checked), np.stack([truth.argmax(1), chosen]), labels)
        best, score = macro_f1(both).tolist()
        loss = best - score
    return {
        "form": name,
        "sentences_per_second": round(speed, 1),
        "agreement": float((chosen == truth.argmax(1)).mean()),
        "macro_f1": score,
        "loss": 100 * float(loss),
    }
