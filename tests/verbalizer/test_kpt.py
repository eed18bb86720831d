from types import SimpleNamespace

import pytest
import torch

from citeprompt.verbalizer.kpt import KnowledgeableVerbalizer, refine, relevance

# A word is its letters, and a to j are the vocabulary.
LETTERS = SimpleNamespace(encode=lambda word, **_: [ord(it) - ord("a") for it in word.strip()])


def test_shared_words_go_unless_they_are_first():
    refined = refine({"x": ["a", "b", "c", "c"], "y": ["b", "a", "d"]}, LETTERS, None, [])
    assert refined.words == {"x": ["a", "c"], "y": ["b", "d"]}
    assert refined.dropped == {"shared": 2}


def test_frequency_drops_a_word_with_any_rare_piece_but_empties_no_label():
    support = -torch.arange(10.0)[None]  # f to j are the lower half
    refined = refine({"x": ["a", "bj", "bc"], "y": ["h", "i"]}, LETTERS, support, ["frequency"])
    assert refined.words == {"x": ["a", "bc"], "y": ["h"]}
    assert refined.dropped == {"shared": 0, "frequency": 2}


def test_relevance_drops_a_word_that_follows_another_label():
    support = torch.zeros(4, 10)
    support[:2, [0, 1]] = support[2:, [2, 3, 4]] = 5  # b rises with a; c and e with d
    refined = refine({"x": ["a", "b", "c"], "y": ["d", "e"]}, LETTERS, support, ["relevance"])
    assert refined.words == {"x": ["a", "b"], "y": ["d", "e"]}


def test_relevance_is_the_papers_ratio():
    power = 10 / 1.01 + 1
    expected = 0.9 / ((0.2**power + 0.5**power) / 2) ** (1 / power)
    assert relevance(torch.tensor([[0.2, 0.9, -0.5]]), own=1).item() == pytest.approx(expected)


def test_scores_are_kpts_weighted_log_probabilities():
    torch.manual_seed(0)
    logits, support = torch.randn(5, 10), torch.randn(7, 10)
    verbalizer = KnowledgeableVerbalizer(LETTERS, {"x": ["a", "bj"], "y": ["c"]}, support)
    verbalizer.weights.data[0] = torch.tensor([3.0, 1.0]).log()
    logs = (logits - support.mean(0))[:, :3].log_softmax(1)
    expected = torch.stack([0.75 * logs[:, 0] + 0.25 * logs[:, 1], logs[:, 2]], 1)
    assert torch.allclose(verbalizer.process_logits(logits).softmax(1), expected.softmax(1))
    assert verbalizer.weighted_words()["y"] == [("c", 1.0)]
