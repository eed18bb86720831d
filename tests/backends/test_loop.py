import torch

from citeprompt.backends.loop import Plan, fit
from citeprompt.backends.task import Stage


def descend(plan, validate=None):
    """Four steps down a slope of one."""
    model = torch.nn.Linear(1, 1, bias=False)
    torch.nn.init.zeros_(model.weight)

    def backward(batch):
        model.weight.sum().backward()
        return 0.0

    optimizer = torch.optim.SGD(model.parameters(), 1.0)
    fit(model, optimizer, lambda epoch: [epoch], backward, plan, Stage(), validate)
    return model.weight.item()


def test_the_rate_rises_and_falls():
    assert descend(Plan(4, ramp=0.0)) == -(1 + 0.75 + 0.5 + 0.25)
    assert descend(Plan(4, ramp=0.5)) == -(0.5 + 1 + 1 + 0.5)


def test_the_best_epoch_is_kept():
    assert descend(Plan(4), iter([0.1, 0.9, 0.9, 0.2]).__next__) == -2
