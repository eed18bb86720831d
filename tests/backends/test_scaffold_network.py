from copy import deepcopy
from dataclasses import replace

import numpy as np
import pytest
import torch

from citeprompt.backends import loop
from citeprompt.backends.prompter import Prompt
from citeprompt.backends.scaffold import multitask
from citeprompt.backends.scaffold.multitask import Lesson, Schedule, teach
from citeprompt.backends.scaffold.network import Example, Network, Reader, Shape
from citeprompt.backends.scaffold.smote import synthetic_targets, synthetic_vectors
from citeprompt.backends.task import Stage

WIDTH = 8
RANDOM = torch.Generator().manual_seed(0)
STATES = {
    Prompt((row,) * length, 0): torch.randn(length, WIDTH, generator=RANDOM).bfloat16()
    for row, length in enumerate([1, 2, 3, 5, 8, 9, 16, 17, 4, 6, 7, 3])
}
EXAMPLES = [Example(((prompt,),)) for prompt in STATES]
MAIN = Lesson("intent", 1.0, EXAMPLES, np.array([0] * 8 + [1] * 3 + [2]))
SCAFFOLD = Lesson("worthiness", 0.1, EXAMPLES[:5], np.array([0, 1, 0, 1, 0]))
SCHEDULE = Schedule(epochs=3, batch_size=5, dropout=0.3, learning_rate=1.0, smote=True)


def test_a_reader_is_a_bidirectional_lstm_with_attention_whatever_the_padding():
    reader, reference = Reader(WIDTH).eval(), torch.nn.LSTM(WIDTH, 50, bidirectional=True)
    reader.query.data.normal_(generator=RANDOM)
    backwards = {f"{name}_reverse": it for name, it in reader.backwards.state_dict().items()}
    reference.load_state_dict(reader.forwards.state_dict() | backwards)
    for sentence, vector in zip(STATES.values(), reader(list(STATES.values())), strict=True):
        hidden = reference(sentence.float())[0]
        torch.testing.assert_close(vector, (hidden @ reader.query).softmax(0) @ hidden)


def test_vectors_keep_the_order_of_the_rows():
    network = Network(Shape(WIDTH, 3))
    alone = torch.cat([network([example], STATES) for example in EXAMPLES])
    torch.testing.assert_close(network.vectors(EXAMPLES * 4, STATES), alone.repeat(4, 1))


def test_only_the_heads_of_the_lessons_move():
    network = Network(Shape(WIDTH, 3))
    before = deepcopy(network.state_dict())
    teach(network, [MAIN, SCAFFOLD], STATES, SCHEDULE, Stage())
    for name, weight in network.state_dict().items():
        assert torch.equal(weight, before[name]) == ("_title" in name), name


def test_a_batch_holds_equally_many_rows_of_each_task_and_an_epoch_every_main_row(monkeypatch):
    epochs = []
    monkeypatch.setattr(multitask, "fit", lambda *given: epochs.extend(map(given[2], range(2))))
    teach(Network(Shape(WIDTH, 3)), [MAIN, SCAFFOLD], STATES, SCHEDULE, Stage())
    for batches in epochs:
        assert [list(map(len, batch.rows)) for batch in batches] == [[4, 4]] * 3
        assert sorted(row for batch in batches for row in batch.rows[0]) == list(range(12))
        assert {row for batch in batches for row in batch.rows[1]} == set(range(5))
    assert [sum(len(batch.synthetic) for batch in batches) for batches in epochs] == [0, 5 + 7]


def test_the_loss_is_the_weighted_sum_of_the_tasks_losses():
    network, lessons = (
        Network(Shape(WIDTH, 3)),
        [MAIN, replace(MAIN, head="cited_title", weight=0.5)],
    )
    vectors, truth = network.vectors(EXAMPLES, STATES), torch.tensor(MAIN.targets)
    losses = [
        torch.nn.functional.cross_entropy(network.heads[it.head](vectors), truth) for it in lessons
    ]
    history = teach(network, lessons, STATES, Schedule(1, 12, 0.0, 1.0), Stage())
    assert history.losses == [pytest.approx((losses[0] + losses[1] / 2).item(), abs=2e-3)]


def test_a_run_that_is_killed_in_mid_epoch_ends_where_an_unbroken_one_does(tmp_path, monkeypatch):
    whole, killed, resumed = (Network(Shape(WIDTH, 3)) for _ in range(3))
    teach(whole, [MAIN], STATES, SCHEDULE, Stage())
    stage, save = Stage(checkpoint=tmp_path / "checkpoint"), loop._save

    def save_then_stop(*given):
        save(*given)
        if len(given[-1].losses) == 4:
            raise KeyboardInterrupt

    monkeypatch.setattr(loop, "CHECKPOINT_SECONDS", 0)
    monkeypatch.setattr(loop, "_save", save_then_stop)
    with pytest.raises(KeyboardInterrupt):
        teach(killed, [MAIN], STATES, SCHEDULE, stage)
    teach(resumed, [MAIN], STATES, SCHEDULE, stage)
    torch.testing.assert_close(resumed.state_dict(), whole.state_dict(), rtol=0, atol=0)


@pytest.mark.parametrize("counts", [(9, 4, 2, 1), (1, 0, 20), (3, 3), (1, 1), (5,)])
def test_smote_evens_the_labels_out_within_each_one_s_own_rows(counts):
    random = np.random.default_rng(0)
    targets = random.permutation(np.repeat(np.arange(len(counts)), counts))
    vectors = (random.random((len(targets), 4)) + 10 * targets[:, None]).astype(np.float32)
    labels, made = synthetic_targets(targets), synthetic_vectors(vectors, targets, seed=0)
    assert np.bincount([*targets, *labels]).tolist() == [max(counts) * bool(it) for it in counts]
    for label, vector in zip(labels, made, strict=True):
        own = vectors[targets == label]
        assert (own.min(0) <= vector).all() and (vector <= own.max(0)).all()
        assert (vector == own).all(1).any() == (len(own) == 1)
