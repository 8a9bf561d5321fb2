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
    Pointer,
    filled,
    lanewise,
    largest,
    load,
    scaled,
    start,
    store,
    total,
)
from conjugant.compiled.products import (
    STRIP,
    Strips,
    add_outer,
    from_row,
    from_strips,
    multiply,
    to_strips,
)
from conjugant.network.activations import ACTIVATIONS, Activation

GROUP = 4  # strips that go forward together, and stay in the first-level cache meanwhile


class Layout(NamedTuple):
    layers: Array  # the inputs, and then each layer's units
    activation: int  # its place in `ACTIVATIONS`
    # Each layer's rows end in a row of ones, so that weights and bias are one product.
    inputs: Array  # (sets of data, strips, inputs + 1, STRIP)
    hidden: Array  # (slots, strips, rows, STRIP), the layers in order; or one group, used by all
    nets: int  # rows from a hidden output to its net input; 0 where the output replaces it
    places: Array  # (runs, 2): each run's set of data, and its slot
    weights: Array  # (2, weights): room for one run's weights and direction, in this precision
    scratch: Array  # (4, a chunk's strips, widest layer's rows, STRIP)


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
def _strips(array: Array, index: int, first: int) -> Strips:
    step = array.shape[2] * STRIP
    return _row(array, index) + first * step, step


@inlined
def _at(strips: Strips, strip: int, row: int) -> Pointer:
    return strips[0] + (strip * strips[1] + row * STRIP)


@subroutine
def _copy(target: Pointer, source: Pointer, count: int, factor: float) -> None:
    for i in range(0, count, LANES):
        store(target + i, scaled(load(source + i, count - i), factor), count - i)


@subroutine
def _clear(target: Pointer, count: int) -> None:
    for i in range(0, count, LANES):
        store(target + i, filled(0.0), count - i)


_larger_size = lanewise([lambda size, values: np.where(abs(values) > size, abs(values), size)])


@subroutine
def _magnitude(values: Pointer, count: int) -> float:
    """The largest absolute value, but never so small that dividing by it overflows."""
    sizes = filled(1e-300)
    for i in range(0, count, LANES):
        sizes = _larger_size(0, sizes, load(values + i, count - i))
    return largest(sizes)


@kernel
def forward(layout: Layout, weights: Array, net: Array) -> None:
    """Write the output units' net inputs to `net`, (runs, outputs, patterns)."""
    layers, (runs, outputs, patterns) = start(layout.layers), net.shape
    depth, strips = len(layout.layers) - 1, (patterns + STRIP - 1) // STRIP
    for run in range(runs):
        data, slot = _row(layout.places, run)[0], _row(layout.places, run)[1]
        _copy(start(layout.weights), _row(weights, run), weights.shape[1], 1.0)
        for first in range(0, strips, GROUP):
            count, matrix = min(GROUP, strips - first), start(layout.weights)
            below = _strips(layout.inputs, data, first)
            hidden = _strips(layout.hidden, slot, first if first < layout.hidden.shape[1] else 0)
            for layer in range(1, depth + 1):
                units, fan_in = layers[layer], layers[layer - 1] + 1
                nets = _strips(layout.scratch, 0, 0)
                if layer < depth:
                    nets = from_row(hidden, layout.nets)
                multiply(nets, (matrix, fan_in, 1), (units, fan_in), below, count, False)
                if layer == depth:
                    from_strips(nets, count, _row(net, run), (outputs, patterns), first, 1.0)
                    break
                for strip in range(count):
                    for unit in range(units):
                        values = _activate(layout.activation, load(_at(nets, strip, unit)))
                        store(_at(hidden, strip, unit), values)
                    store(_at(hidden, strip, units), filled(1.0))
                below, hidden, matrix = hidden, from_row(hidden, units + 1), matrix + units * fan_in


@kernel
def backward(layout: Layout, weights: Array, delta: Array, offsets: Array, gradient: Array) -> None:
    """Add to `gradient` the mean over patterns of `delta` times the net inputs' gradient.

    A steep loss leaves float32's range, so `delta` goes back divided by its largest entry.
    """
    layers, (runs, outputs, patterns) = start(layout.layers), delta.shape
    depth, strips = len(layout.layers) - 1, (patterns + STRIP - 1) // STRIP
    chunk, lowest = layout.scratch.shape[1], layers[1] * (layers[0] + 1)
    for run in range(runs):
        data, slot = _row(layout.places, run)[0], _row(layout.places, run)[1]
        size, offset = _magnitude(_row(delta, run), outputs * patterns), start(offsets)[run]
        upper = weights.shape[1] - lowest  # nothing goes back through the lowest layer's weights
        _copy(start(layout.weights) + lowest, _row(weights, run) + lowest, upper, 1.0)
        for first in range(0, strips, chunk):
            count, position = min(chunk, strips - first), weights.shape[1]
            deltas, lower = _strips(layout.scratch, 0, 0), _strips(layout.scratch, 1, 0)
            to_strips(deltas, count, _row(delta, run), (outputs, patterns), first, 1 / size)
            hidden = _strips(layout.hidden, slot, first)
            below = from_row(hidden, layout.hidden.shape[2] - layout.nets)  # past the last layer
            for layer in range(depth, 0, -1):
                units, fan_in = layers[layer], layers[layer - 1] + 1
                position -= units * fan_in
                below = (
                    from_row(below, -fan_in) if layer > 1 else _strips(layout.inputs, data, first)
                )
                part = _row(gradient, run) + position
                add_outer(part, (units, fan_in), deltas, below, count, size / patterns)
                if layer == 1:
                    break
                transposed = start(layout.weights) + position, 1, fan_in
                multiply(lower, transposed, (fan_in - 1, units), deltas, count, False)
                for strip in range(count):
                    for unit in range(fan_in - 1):
                        kept, at = (
                            load(_at(below, strip, layout.nets + unit)),
                            _at(lower, strip, unit),
                        )
                        store(at, _pass_back(layout.activation, kept, load(at), offset))
                deltas, lower = lower, deltas


@kernel
def derivatives(layout: Layout, weights: Array, direction: Array, needed: Mask, out: Array) -> None:
    """The net inputs' derivatives along `direction`, in `out`: (orders, runs, outputs, patterns).

    With z = Wh and the direction's matrix V: z′ = Vh + Wh′ and z″/2 = Vh′ + Wh″/2. The direction
    is divided by its largest entry on the way. A run that is not `needed` gets zeros.
    """
    layers, (orders, runs, outputs, patterns) = start(layout.layers), out.shape
    depth, strips = len(layout.layers) - 1, (patterns + STRIP - 1) // STRIP
    for run in range(runs):
        if not needed[run, 0]:
            for order in range(orders):
                _clear(_row(out, order) + run * outputs * patterns, outputs * patterns)
            continue
        data, slot = _row(layout.places, run)[0], _row(layout.places, run)[1]
        size = _magnitude(_row(direction, run), direction.shape[1])
        _copy(_row(layout.weights, 0), _row(weights, run), weights.shape[1], 1.0)
        _copy(_row(layout.weights, 1), _row(direction, run), weights.shape[1], 1 / size)
        for first in range(0, strips, GROUP):
            count, position = min(GROUP, strips - first), 0
            below, hidden = _strips(layout.inputs, data, first), _strips(layout.hidden, slot, first)
            # The first derivatives and the halved second ones, of this layer and the one below.
            here = _strips(layout.scratch, 0, 0), _strips(layout.scratch, 1, 0)
            lower = _strips(layout.scratch, 2, 0), _strips(layout.scratch, 3, 0)
            for layer in range(1, depth + 1):
                units, fan_in = layers[layer], layers[layer - 1] + 1
                matrix = _row(layout.weights, 0) + position, fan_in, 1
                move = _row(layout.weights, 1) + position, fan_in, 1
                multiply(here[0], move, (units, fan_in), below, count, False)
                moving = fan_in - 1 if layer > 1 else 0  # the inputs do not move
                shape = units, moving
                if moving:
                    multiply(here[0], matrix, shape, lower[0], count, True)
                if orders == 2:
                    multiply(here[1], move, shape, lower[0], count, False)
                if orders == 2 and moving:
                    multiply(here[1], matrix, shape, lower[1], count, True)
                if layer == depth:
                    break
                for strip in range(count):
                    for unit in range(units):
                        kept = load(_at(hidden, strip, layout.nets + unit))
                        at = _at(here[0], strip, unit), _at(here[1], strip, unit)
                        passed = _pass_on(layout.activation, kept, load(at[0]), load(at[1]))
                        store(at[0], passed[0])
                        store(at[1], passed[1])
                below, hidden, here, lower = hidden, from_row(hidden, units + 1), lower, here
                position += units * fan_in
            for order in range(orders):
                result = _row(out, order) + run * outputs * patterns
                factor = 2 * size * size if order else size
                from_strips(here[order], count, result, (outputs, patterns), first, factor)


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


_larger = lanewise([np.maximum])
_add_exponential = lanewise([lambda net, top, sums: (value := np.exp(net - top), sums + value)])
_normalise = lanewise([lambda sums: (1 / sums, np.log(sums))])
_share = lanewise([lambda value, net, top, scale, shift: (value * scale, net - top - shift)])


@kernel
def softmax(net: Array, outputs: Array) -> None:
    """Write the probabilities to `outputs`, and shift `net` so that it holds their logarithms."""
    runs, units, patterns = net.shape
    for run in range(runs):
        for first in range(0, patterns, LANES):
            nets, values, count = (
                _row(net, run) + first,
                _row(outputs, run) + first,
                patterns - first,
            )
            top, sums = filled(-np.inf), filled(0.0)
            for at in range(0, units * patterns, patterns):
                top = _larger(0, top, load(nets + at, count))
            for at in range(0, units * patterns, patterns):
                value, sums = _add_exponential(0, load(nets + at, count), top, sums)
                store(values + at, value, count)
            scale, shift = _normalise(0, sums)
            for at in range(0, units * patterns, patterns):
                both = _share(
                    0, load(values + at, count), load(nets + at, count), top, scale, shift
                )
                store(values + at, both[0], count)
                store(nets + at, both[1], count)
