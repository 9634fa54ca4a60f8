import pytest
import torch

from aboveboard import InputError
from aboveboard.reader.training import loop
from aboveboard.reader.training.job import Run


def trained(checkpoints, stop_at=None, scale=1.0):
    torch.manual_seed(0)
    model, inputs = torch.nn.Sequential(torch.nn.Dropout(0.2), torch.nn.Linear(4, 1)), torch.randn(30, 8, 4)
    said, taken = [], []

    def loss_of(step):
        if step == stop_at:
            raise KeyboardInterrupt
        taken.append(step)
        return scale * (model(inputs[step])[:, 0] - inputs[step].sum(axis=1)).square().mean()

    run = Run(0, checkpoints, said.append)
    loop.optimise(run, dict(model.named_parameters()), lambda name: 0.1, range(30), loss_of)
    return model[1].weight.detach(), taken


def test_an_interrupted_run_resumes_to_the_same_weights(tmp_path, monkeypatch):
    monkeypatch.setattr(loop, "CHECKPOINT_SECONDS", 0)
    whole, _ = trained(tmp_path / "whole")
    with pytest.raises(KeyboardInterrupt):
        trained(tmp_path / "broken", stop_at=12)
    resumed, taken = trained(tmp_path / "broken")
    assert taken == list(range(12, 30))
    assert torch.equal(resumed, whole) and (whole > 0.5).all()


def test_divergence_is_an_error_and_never_a_reader(tmp_path):
    with pytest.raises(InputError, match="lower --learning-rate"):
        trained(tmp_path, scale=float("nan"))
