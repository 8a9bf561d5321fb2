"""The compiled passes of a block of networks. `passes.Network` lays out their arrays.

Sizes and the activation are run-time values, so each precision is compiled once. A strip holds
`STRIP` patterns side by side, with one row for each unit. No operation mixes runs.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from conjugant.arrays import Array, Mask
from conjugant.compiled.cache import inlined, kernel, subroutine
from conjugant.compiled.lanes import (
    LANES,
    STRIP,
    Pointer,
    filled,
    lanewise,
    load,
    scaled,
    start,
    store,
    total,
)
from conjugant.compiled.products import add_outer, from_strip, multiply, to_strip
from conjugant.network.activations import ACTIVATIONS, Activation


class Layout(NamedTuple):
    layers: Array  # the inputs, and then each layer's units
    activation: int  # its place in `ACTIVATIONS`
    # Each layer's rows end in a row of ones, so that weights and bias are one product.
    inputs: Array  # (sets of data, strips, inputs + 1, STRIP)
    hidden: Array  # (slots, strips, rows, STRIP), the layers in order; or one strip, used by all
    nets: int  # items from a hidden output to its net input; 0 where the output replaces it
    places: Array  # (runs, 2): each run's set of data, and its slot
    weights: Array  # (2, weights): room for one run's weights and direction, in this precision
    scratch: Array  # (strips, widest layer's rows, STRIP)


def _forward(activation: Activation, net: Array) -> Array:
    return activation.apply(net)


def _backward(activation: Activation, kept: Array, delta: Array, offset: Array) -> Array:
    return delta * (activation.slope(kept) + offset)


def _chain(activation: Activation, kept: Array, first: Array, half: Array) -> tuple[Array, Array]:
    """h′ and h″/2 for h = f(z), from z′ and z″/2."""
    slope, second = activation.slope(kept), activation.second_derivative(kept)
    return slope * first, 0.5 * second * first * first + slope * half


_activate, _pass_back, _pass_on = (
    lanewise([partial(formula, activation) for activation in ACTIVATIONS.values()])
    for formula in (_forward, _backward, _chain)
)


@inlined
def _row(array: Array, index: int) -> Pointer:
    return start(array) + index * (array.strides[0] // array.itemsize)


@inlined
def _strip(array: Array, index: int, strip: int) -> Pointer:
    return _row(array, index) + strip * array.shape[2] * STRIP


@subroutine
def _copy(target: Pointer, source: Pointer, count: int, factor: float) -> None:
    for i in range(0, count, LANES):
        store(target + i, scaled(load(source + i, count - i), factor), count - i)


@subroutine
def _fill(target: Pointer, count: int, value: float) -> None:
    for i in range(count):
        target[i] = value


@kernel
def forward(layout: Layout, weights: Array, net: Array) -> None:
    """Write the output units' net inputs to `net`, (runs, outputs, patterns)."""
    layers, (runs, outputs, patterns) = start(layout.layers), net.shape
    depth, top = len(layout.layers) - 1, start(layout.scratch)
    for run in range(runs):
        data, slot = _row(layout.places, run)[0], _row(layout.places, run)[1]
        _copy(start(layout.weights), _row(weights, run), weights.shape[1], 1.0)
        for strip in range((patterns + STRIP - 1) // STRIP):
            below, matrix = _strip(layout.inputs, data, strip), start(layout.weights)
            hidden = _strip(layout.hidden, slot, min(strip, layout.hidden.shape[1] - 1))
            for layer in range(1, depth):
                units, fan_in = layers[layer], layers[layer - 1] + 1
                nets = hidden + layout.nets
                multiply(nets, matrix, (fan_in, 1), (units, fan_in), below, False)
                for i in range(0, units * STRIP, LANES):
                    store(hidden + i, _activate(layout.activation, load(nets + i)))
                _fill(hidden + units * STRIP, STRIP, 1.0)
                below, hidden, matrix = (
                    hidden,
                    hidden + (units + 1) * STRIP,
                    matrix + units * fan_in,
                )
            fan_in = layers[depth - 1] + 1
            multiply(top, matrix, (fan_in, 1), (outputs, fan_in), below, False)
            from_strip(top, _row(net, run), (outputs, patterns), strip * STRIP, 1.0)


@kernel
def backward(
    layout: Layout, weights: Array, delta: Array, sizes: Array, offsets: Array, gradient: Array
) -> None:
    """Add to `gradient` the mean over patterns of `delta` times the net inputs' gradient.

    A steep loss leaves float32's range, so `delta` goes back divided by its run's entry in `sizes`.
    Half of the scratch strips take one layer's deltas, and half those of the layer below.
    """
    layers, (runs, outputs, patterns) = start(layout.layers), delta.shape
    depth, strips = len(layout.layers) - 1, (patterns + STRIP - 1) // STRIP
    chunk, step = len(layout.scratch) // 2, layout.scratch.shape[1] * STRIP
    input_step, hidden_step = layout.inputs.shape[2] * STRIP, layout.hidden.shape[2] * STRIP
    for run in range(runs):
        data, slot = _row(layout.places, run)[0], _row(layout.places, run)[1]
        size, offset = max(start(sizes)[run], 1e-300), start(offsets)[run]
        lowest = layers[1] * (layers[0] + 1)  # nothing goes back through the first layer
        upper = weights.shape[1] - lowest
        _copy(start(layout.weights) + lowest, _row(weights, run) + lowest, upper, 1.0)
        for first in range(0, strips, chunk):
            count = min(chunk, strips - first)
            deltas, lower = start(layout.scratch), _row(layout.scratch, chunk)
            for strip in range(count):
                column, shape = (first + strip) * STRIP, (outputs, patterns)
                to_strip(deltas + strip * step, _row(delta, run), shape, column, 1 / size)
            position = weights.shape[1]
            below = _strip(layout.hidden, slot, first) + (hidden_step - layout.nets)
            for layer in range(depth, 0, -1):
                units, fan_in = layers[layer], layers[layer - 1] + 1
                position -= units * fan_in
                below, steps = below + -fan_in * STRIP, (step, hidden_step)
                if layer == 1:
                    below, steps = _strip(layout.inputs, data, first), (step, input_step)
                part = _row(gradient, run) + position
                add_outer(part, (units, fan_in), deltas, below, steps, count, size / patterns)
                if layer == 1:
                    break
                matrix, shape = start(layout.weights) + position, (fan_in - 1, units)
                for strip in range(count):
                    back, kept = lower + strip * step, below + (strip * hidden_step + layout.nets)
                    multiply(back, matrix, (1, fan_in), shape, deltas + strip * step, False)
                    for i in range(0, shape[0] * STRIP, LANES):
                        passed = _pass_back(
                            layout.activation, load(kept + i), load(back + i), offset
                        )
                        store(back + i, passed)
                deltas, lower = lower, deltas


@kernel
def derivatives(
    layout: Layout, weights: Array, direction: Array, sizes: Array, needed: Mask, out: Array
) -> None:
    """The net inputs' derivatives along `direction`, in `out`: (orders, runs, outputs, patterns).

    With z = Wh and the direction's matrix V: z′ = Vh + Wh′ and z″/2 = Vh′ + Wh″/2. The direction
    is divided by its run's entry in `sizes` on the way. A run that is not `needed` gets zeros.
    """
    layers, (orders, runs, outputs, patterns) = start(layout.layers), out.shape
    depth, step = len(layout.layers) - 1, layout.scratch.shape[1] * STRIP
    for run in range(runs):
        result = start(out) + run * outputs * patterns
        if not needed[run, 0]:
            for order in range(orders):
                _fill(result + order * runs * outputs * patterns, outputs * patterns, 0.0)
            continue
        data, slot = _row(layout.places, run)[0], _row(layout.places, run)[1]
        size = max(start(sizes)[run], 1e-300)
        _copy(_row(layout.weights, 0), _row(weights, run), weights.shape[1], 1.0)
        _copy(_row(layout.weights, 1), _row(direction, run), weights.shape[1], 1 / size)
        for strip in range((patterns + STRIP - 1) // STRIP):
            below, hidden = _strip(layout.inputs, data, strip), _strip(layout.hidden, slot, strip)
            matrix, move = _row(layout.weights, 0), _row(layout.weights, 1)
            # Each is a strip of first derivatives, and `step` further on one of halved seconds.
            here, lower = start(layout.scratch), _row(layout.scratch, 2)
            for layer in range(1, depth + 1):
                units, fan_in = layers[layer], layers[layer - 1] + 1
                steps, shape = (fan_in, 1), (units, fan_in - 1)
                multiply(here, move, steps, (units, fan_in), below, False)
                if layer == 1:  # the inputs do not move
                    _fill(here + step, units * STRIP, 0.0)
                else:
                    multiply(here, matrix, steps, shape, lower, True)
                    if orders == 2:
                        multiply(here + step, move, steps, shape, lower, False)
                        multiply(here + step, matrix, steps, shape, lower + step, True)
                if layer == depth:
                    break
                for i in range(0, units * STRIP, LANES):
                    kept, at = load(hidden + (layout.nets + i)), here + i
                    first, half = _pass_on(layout.activation, kept, load(at), load(at + step))
                    store(at, first)
                    store(at + step, half)
                below, hidden, here, lower = hidden, hidden + (units + 1) * STRIP, lower, here
                matrix, move = matrix + units * fan_in, move + units * fan_in
            from_strip(here, result, (outputs, patterns), strip * STRIP, size)
            if orders == 2:
                second = result + runs * outputs * patterns
                from_strip(here + step, second, (outputs, patterns), strip * STRIP, 2 * size * size)


def _rank(net: Array, labels: Array, unit: Array, own: Array, rival: Array) -> tuple[Array, Array]:
    is_own = labels == unit
    return np.where(is_own, net, own), np.where(is_own, rival, np.maximum(rival, net))


_take_unit = lanewise([_rank])
_tally = lanewise([lambda counts, own, rival: counts + (own > rival)])


@kernel
def count_correct(net: Array, labels: Array, counts: Array) -> None:
    """Count each run's patterns whose own output has strictly the largest net input.

    `labels` are doubles, with a row for each run or one for all.
    """
    runs, outputs, patterns = net.shape
    for run in range(runs):
        classes, correct = _row(labels, min(run, len(labels) - 1)), filled(0.0)
        for first in range(0, patterns, LANES):
            label, own, rival = (
                load(classes + first, patterns - first),
                filled(0.0),
                filled(-np.inf),
            )
            for unit in range(outputs):
                values = load(_row(net, run) + (unit * patterns + first), patterns - first)
                own, rival = _take_unit(0, values, label, float(unit), own, rival)
            correct = _tally(0, correct, own, rival)
        start(counts)[run] = total(correct)
