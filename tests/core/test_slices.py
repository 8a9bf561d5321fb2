"""A block that is saved between epochs, and split, ends with the bits of one that never stopped."""

import pickle
from collections import deque
from typing import NamedTuple

import numpy as np
import pytest

from conjugant import Optimizer, real
from conjugant.testing import check_independence, check_optimizer
from conjugant.training import state_codec

SHORT = {"seeds": 3, "max_epochs": 20}


@pytest.mark.filterwarnings("error::UserWarning", "error::RuntimeWarning")
@pytest.mark.parametrize(
    "spec",
    [
        {"dataset": "iris", "optimizer": ["adamw", "muon"], "batch_size": 16, "schedule": "cosine"},
        {"dataset": "iris", "optimizer": "scg", "stop": "validation", "patience": 3},
        {"dataset": "wine", "optimizer": "lbfgs", "class_weight": "balanced", "weight_decay": 0.1},
        {"dataset": "diabetes", "optimizer": "levenberg_marquardt", "max_evaluations": 150},
        {"dimension": 4, "optimizer": "adam", "batch_size": 3, "loss": "yu_simmons"},
        {"dimension": 4, "optimizer": {"name": "gradient_descent", "learning_rate": [0.1, 1e40]}},
    ],
    ids=str,
)
def test_settings_survive_slices(spec):
    assert len(check_independence(SHORT | spec)) >= 3


class Moments(NamedTuple):
    mean: np.ndarray
    count: int


class Cluttered(Optimizer):
    """State of every kind that a plug-in may fairly keep."""

    name = "cluttered"
    rate = real(0.1, "Step.")

    def start(self, here):
        self.moments = Moments(np.zeros_like(here.gradient), 0)
        self.recent, self.scale = deque(maxlen=3), np.float32(0.5)

    def propose(self, here, objective):
        noise = objective.draw(lambda rng: rng.normal(size=here.weights.shape[1]))
        self.moments = Moments(self.scale * self.moments.mean + here.gradient, 0)
        self.recent.append(objective.step)
        return here.weights - self.rate * (self.moments.mean + 1e-3 * noise)


@pytest.mark.filterwarnings("error::UserWarning", "error::RuntimeWarning")
def test_a_plug_ins_own_classes_and_random_numbers_are_saved():
    check_optimizer(Cluttered)


def test_state_that_is_not_data_trains_on_unsliced():
    class Closure(Cluttered):
        def start(self, here):
            super().start(here)
            self.helper = lambda: 1

    with pytest.warns(UserWarning, match="cannot be paused, since its state refers to .*lambda"):
        check_optimizer(Closure)


def test_state_outside_the_optimizer_is_found_out():
    steps = {}

    class Hiding(Cluttered):
        def propose(self, here, objective):
            steps[self] = steps.get(self, 0) + 1
            return here.weights - self.rate * here.gradient / steps[self]

    with pytest.raises(AssertionError, match="keep all state on `self`"):
        check_optimizer(Hiding)


def test_views_stay_views_and_keep_their_strides():
    whole = np.arange(24.0).reshape(2, 3, 4).transpose(1, 0, 2) * 1
    state = [whole, whole[::-1, :, 1], np.empty((3, 0)), np.int32(7), np.broadcast_to(1.0, (2, 2))]
    back = state_codec.loads(state_codec.dumps(state, []), [])
    for before, after in zip(state, back, strict=True):
        assert (type(after), after.dtype, after.shape) == (type(before), before.dtype, before.shape)
        assert np.array_equal(before, after)
        assert after.strides == before.strides or not before.size
    back[1][0] = -1
    assert back[0][2, :, 1].tolist() == [-1, -1]


def test_reading_a_checkpoint_imports_nothing():
    with pytest.raises(pickle.UnpicklingError, match=r"may not import builtins\.print"):
        state_codec.loads(pickle.dumps(print), [])
