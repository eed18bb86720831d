"""Scoring with an exported model, in ONNX Runtime and without torch."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import groupby
from pathlib import Path

import numpy as np

from citeprompt.backends.prompter import Prompt, Prompter, load_prompter
from citeprompt.citation import Citation
from citeprompt.model import Scores

GRAPH = "model.onnx"
_SLICE = 32  # citations that a thread takes at a time


class ExportedScorer:
    """On a CPU each sentence is a run of its own, on one core.

    Activations are quantised by their range within a run, so that is what keeps a sentence's
    scores from depending on its neighbours. It also needs no padding, and cores never wait.
    """

    kind = "onnx"

    def __init__(self, graph: bytes, prompter: Prompter) -> None:
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        import onnxruntime

        self.graph, self.prompter = graph, prompter
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.enable_mem_pattern = False  # it plans for one input length
        options.log_severity_level = 3
        providers = ["CPUExecutionProvider"]
        wanted = os.environ.get("CITEPROMPT_DEVICE", "cuda").startswith("cuda")
        self._on_gpu = False
        if wanted and "CUDAExecutionProvider" in onnxruntime.get_available_providers():
            from citeprompt.inference.quantisation import in_float

            cuda = ["CUDAExecutionProvider", *providers]
            self._session = onnxruntime.InferenceSession(in_float(graph), options, cuda)
            self._on_gpu = self._session.get_providers()[0] == cuda[0]
        if not self._on_gpu:
            slower = ["SkipLayerNormFusion"]  # on a CPU, three times as slow as its parts
            self._session = onnxruntime.InferenceSession(
                graph, options, providers, disabled_optimizers=slower
            )

    def logits(self, citations: Sequence[Citation]) -> Scores:
        if self._on_gpu or len(citations) <= _SLICE:
            return self._score(citations)
        slices = (citations[at : at + _SLICE] for at in range(0, len(citations), _SLICE))
        with ThreadPoolExecutor(_threads()) as pool:
            return np.concatenate(list(pool.map(self._score, slices)))

    def save(self, folder: Path) -> None:
        (folder / GRAPH).write_bytes(self.graph)
        self.prompter.save(folder)

    def _score(self, citations: Sequence[Citation]) -> Scores:
        forms = [self.prompter.prompts(citations, template) for template in self.prompter.templates]
        distinct = sorted({it for prompts in forms for it in prompts}, key=lambda it: len(it.ids))
        size = 256 if self._on_gpu else 1
        scores: dict[Prompt, Scores] = {}
        for _, group in groupby(distinct, key=lambda prompt: len(prompt.ids)):
            alike = list(group)
            for batch in (alike[at : at + size] for at in range(0, len(alike), size)):
                ids, readouts = (np.array(column, np.int64) for column in zip(*batch, strict=True))
                (logits,) = self._session.run(["logits"], {"ids": ids, "readouts": readouts})
                scores.update(zip(batch, logits, strict=True))
        return np.asarray(np.mean([[scores[it] for it in prompts] for prompts in forms], axis=0))


def _threads() -> int:
    if (given := os.environ.get("OMP_NUM_THREADS", "")).isdigit() and int(given):
        return int(given)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def load(folder: Path) -> ExportedScorer:
    return ExportedScorer((folder / GRAPH).read_bytes(), load_prompter(folder))
