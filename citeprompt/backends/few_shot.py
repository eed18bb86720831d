"""Fitting a warm model's verbalizer to a few labels, without undoing the warm-up."""

import numpy as np
import torch

from citeprompt.backends.readout import ReadoutModel
from citeprompt.backends.regression import fit_softmax, softmax
from citeprompt.backends.task import Task

SPREAD_ROWS = 500  # unlabelled sentences that show how the features vary
DIRECTIONS = 100  # of that variation, which are made to count about alike
ROUNDING = 0.02  # of the largest; a weaker direction may be only noise from bfloat16


def fit_verbalizer(model: ReadoutModel, task: Task, anchoring: float) -> None:
    """Add a small correction to the folded verbalizer. The encoder stays as it is.

    The warm-up has stretched the features along the labels' own directions, where a few examples
    could only add noise. Whitening lets them speak in the other directions instead.
    """
    places = np.random.default_rng(0).permutation(len(task.unlabelled))[:SPREAD_ROWS]
    usual = model.features([task.unlabelled[place] for place in places]).cpu().double().numpy()
    shown = model.features(task.train).cpu().double().numpy()
    weight, bias = (tensor.detach().cpu().double().numpy() for tensor in model.layer())
    centre = usual.mean(0)
    _, lengths, directions = np.linalg.svd(usual - centre, full_matrices=False)
    floor = max(lengths[min(DIRECTIONS, len(lengths) // 2)], ROUNDING * lengths[0], 1e-6)
    whitening = directions.T / np.hypot(lengths, floor)
    whitening /= np.sqrt((((usual - centre) @ whitening) ** 2).sum(1).mean()) + 1e-12
    # Examples drawn k a label say nothing of the labels' shares, so the warm model's are kept.
    targets = np.eye(len(bias))[task.targets(task.train)]
    shares = softmax(usual @ weight.T + bias).mean(0)
    offset = shown @ weight.T + bias + np.log((targets.sum(0) + 0.5) / (shares + 1e-3))
    change = (whitening @ fit_softmax((shown - centre) @ whitening, targets, anchoring, offset)).T
    layer = (weight + change, bias - change @ centre)
    model.set_layer(*(torch.from_numpy(array).float() for array in layer))
