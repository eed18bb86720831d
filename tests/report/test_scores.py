import numpy as np
import pytest
from sklearn.metrics import confusion_matrix, f1_score

from citeprompt.report.scores import confusion, macro_f1


@pytest.mark.parametrize("seed", range(20))
def test_stacked_scores_equal_scikit_learns(seed):
    random = np.random.default_rng(seed)
    labels, rows = random.integers(2, 30), random.integers(5, 40)  # so some labels never occur
    gold, predicted = random.integers(labels, size=rows), random.integers(labels, size=(2, 1, rows))
    counts = confusion(gold, predicted, labels)
    for at in np.ndindex(2, 1):
        assert (counts[at] == confusion_matrix(gold, predicted[at], labels=range(labels))).all()
        assert macro_f1(counts)[at] == pytest.approx(f1_score(gold, predicted[at], average="macro"))


def test_narrow_integers_do_not_overflow():
    assert confusion(np.int8([99]), np.int8([98]), 100)[99, 98] == 1


def test_no_rows_score_zero():
    assert macro_f1(confusion([], [], 3)) == 0
