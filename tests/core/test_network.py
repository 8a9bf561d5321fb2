"""The compiled passes and the output stage against plain NumPy and its differences."""

import math

import numpy as np
import pytest
from scipy.special import expit, softmax

from conjugant.network.activations import ACTIVATIONS
from conjugant.network.kernels import count_correct
from conjugant.network.layers import split_layers
from conjugant.network.outputs import OUTPUTS
from conjugant.network.passes import Network

PLAIN = {
    "tanh": np.tanh,
    "logistic": expit,
    "linear": lambda x: x,
    "relu": lambda x: x * (x > 0),
    "gelu": lambda x: x / 2 * (1 + np.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x**3))),
    "softmax": lambda x: softmax(x, axis=1),
}
RUNS = 3
ALL, NO_OFFSETS = np.ones((RUNS, 1), bool), np.zeros((RUNS, 1))


def plain_net(weights, inputs, layers, activation):
    values = np.swapaxes(inputs, 1, 2)
    for matrix in split_layers(weights, layers):
        net = matrix[..., :-1] @ values + matrix[..., -1:]
        values = PLAIN[activation](net)
    return net


def differences(function, step):
    ahead, here, behind = function(step), function(0), function(-step)
    return (ahead - behind) / (2 * step), (ahead - 2 * here + behind) / step**2


def assert_close(found, wanted, tolerance):
    np.testing.assert_allclose(found, wanted, rtol=0, atol=tolerance * (1 + np.abs(wanted).max()))


def block(layers, patterns, activation="tanh", dtype="float64", sets=RUNS):
    rng = np.random.default_rng(patterns)
    inputs = rng.normal(size=(sets, patterns, layers[0]))
    network = Network(layers, activation, inputs, RUNS, dtype)
    weights, direction = rng.normal(size=(2, RUNS, network.size)) / 3
    return network, inputs, weights, direction, rng.normal(size=(RUNS, layers[-1], patterns))


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("activation", ACTIVATIONS)
@pytest.mark.parametrize(
    ("layers", "patterns", "sets"),
    [
        ((1, 1), 1, RUNS),
        ((5, 3), 32, 1),
        ((3, 15, 2), 33, RUNS),
        ((6, 1, 9, 5, 7), 17, RUNS),
        ((9, 4, 23, 1), 1100, 1),
    ],
    ids=str,
)
def test_the_passes_agree_with_numpy(layers, patterns, sets, activation, dtype):
    network, inputs, weights, direction, delta = block(layers, patterns, activation, dtype, sets)

    def net_at(distance):
        return plain_net(weights + distance * direction, inputs, layers, activation)

    single = dtype == "float32"
    assert_close(network.forward(weights), net_at(0), 1e-5 if single else 1e-13)
    first, second = network.derivatives(weights, direction, ALL)
    slopes, tolerance = differences(net_at, 1e-7)[0], 1e-5 if single else 1e-7
    assert_close(first, slopes, tolerance)
    assert np.array_equal(network.derivatives(weights, direction, ALL, orders=1), [first])
    # A difference across a kink of ReLU says nothing, so leave out those that vary with the step.
    seconds, wider = differences(net_at, 1e-4)[1], differences(net_at, 2e-4)[1]
    smooth = np.abs(seconds - wider) < 1e-4
    assert smooth.mean() > 0.95
    assert_close(second[smooth], seconds[smooth], 1e-4)
    gradient = network.backward(weights, delta, NO_OFFSETS)
    assert_close(np.vecdot(gradient, direction), (delta * slopes).sum((1, 2)) / patterns, tolerance)


@pytest.mark.parametrize("size", [1e-200, 1e100])
def test_single_precision_carries_deltas_and_directions_beyond_its_range(size):
    network, _, weights, direction, delta = block((4, 6, 2), 40, dtype="float32")
    network.forward(weights)
    for function, vector in (
        (lambda each: network.backward(weights, each, NO_OFFSETS), delta),
        (lambda each: network.derivatives(weights, each, ALL)[0], direction),
    ):
        assert_close(function(vector * size) / size, function(vector), 1e-6)


def test_a_smaller_batch_gives_the_bits_of_a_network_made_for_it():
    network, inputs, weights, _, delta = block((7, 5, 3), 70, "gelu", "float32")
    batch = inputs[:, 20:61]
    network.forward(weights)
    network.load_each(batch)
    own = Network(network.layers, "gelu", batch, RUNS, "float32")
    assert np.array_equal(network.forward(weights), own.forward(weights))
    assert np.array_equal(
        *(n.backward(weights, delta[..., :41], NO_OFFSETS) for n in (network, own))
    )


def test_vectors_of_another_shape_never_reach_the_kernels():
    network, _, weights, direction, _ = block((2, 2), 5)
    with pytest.raises(ValueError, match="one vector for each run"):
        network.forward(weights[:, :-1])
    with pytest.raises(ValueError, match="one vector for each run"):
        network.derivatives(weights, direction[:1], ALL)


@pytest.mark.parametrize("name", OUTPUTS)
def test_the_output_stage_agrees_with_numpy(name):
    output, rng = OUTPUTS[name], np.random.default_rng(0)
    net, targets, derivative, first, second = rng.normal(size=(5, RUNS, 4, 21))
    outputs, errors, squares, largest = output.score(net, targets)
    assert_close([outputs, output.apply(net), errors + targets], [PLAIN[name](net)] * 3, 1e-15)
    assert_close(squares.ravel(), (errors**2).sum((1, 2)), 1e-15)
    assert np.array_equal(largest.ravel(), np.abs(errors).max((1, 2)))

    slopes, seconds = differences(lambda t: PLAIN[name](net + t * first + t * t / 2 * second), 1e-4)
    move, term = output.along(outputs, derivative, first, second)
    assert_close(move, slopes, 1e-7)
    assert_close(term.ravel(), (derivative * seconds).sum((1, 2)), 1e-6)
    delta = output.backward(outputs, derivative, NO_OFFSETS)
    assert_close((delta * first).sum((1, 2)), (derivative * move).sum((1, 2)), 1e-14)


def test_a_pattern_is_correct_only_if_its_own_output_is_strictly_the_largest():
    rng = np.random.default_rng(0)
    net = rng.choice([-2, -1, 0, 1, np.nan], (RUNS, 3, 203), p=[0.3, 0.2, 0.2, 0.28, 0.02])
    labels, counts = rng.integers(3, size=(RUNS, 1, 203)), np.empty((RUNS, 1, 1))
    count_correct(net, labels.astype(float), counts)
    beaten = (np.take_along_axis(net, labels, 1) > net).sum(1)
    assert counts.ravel().tolist() == (beaten == 2).sum(1).tolist()
