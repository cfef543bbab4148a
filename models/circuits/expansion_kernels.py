"""Kernels that evaluate an expansion and its gradients, with the batch as the inner loop.

A table has one row per product and one column per sample. Row 0 holds ones, the next rows hold the
cosine and sine of each angle, and every later row is the product of two earlier ones. The weights
have a table of one column, which is folded into one coefficient per product of inputs.
"""

import math

import numpy as np

from models.circuits.engine import Array
from models.circuits.jit import kernel

Products = tuple[Array, Array, Array]
"""Each angle's column and scale, and the two rows behind each product."""

_TILE = 64  # samples at a time: the table stays in the processor's cache
_PI_REMAINDER = 1.2246467991473532e-16  # pi less its nearest double
# Arrays, because a loop over a tuple is not unrolled and the loop around it then stays scalar.
_COSINE = np.array([(-1) ** k / math.factorial(2 * k) for k in range(10, -1, -1)])
_SINE = np.array([(-1) ** k / math.factorial(2 * k + 1) for k in range(10, -1, -1)])


@kernel()
def _trig(angles: Array, scale: float, count: int, cosines: Array, sines: Array) -> None:
    """numba's own sine does not vectorise, and would cost more than all the products."""
    for i in range(count):
        radians = scale * angles[i]
        half_turns = np.rint(radians * (1 / math.pi))
        rest = radians - half_turns * math.pi - half_turns * _PI_REMAINDER
        rest = 0.0 * rest if abs(rest) > 2 else rest  # past 1e16 radians no digit is left
        square, cosine, sine = rest * rest, 0.0, 0.0
        for k in range(len(_SINE)):
            cosine = cosine * square + _COSINE[k]
            sine = sine * square + _SINE[k]
        sign = 1 - 2 * (half_turns - 2 * np.floor(half_turns * 0.5))
        cosines[i] = sign * cosine
        sines[i] = sign * sine * rest


@kernel()
def _fill(table: Array, samples: Array, start: int, count: int, products: Products) -> None:
    columns, scales, links = products
    for angle in range(len(columns)):
        for i in range(count):  # row 0 is scratch until the angles are done
            table[0, i] = samples[np.uint64(start + i), columns[angle]]
        _trig(table[0], scales[angle], count, table[2 * angle + 1], table[2 * angle + 2])
    for i in range(count):
        table[0, i] = 1
    for link in range(len(links)):
        row, left, right = links[link, 0], links[link, 1], links[link, 2]
        for i in range(count):
            table[row, i] = table[left, i] * table[right, i]


@kernel()
def _unfill(
    slopes: Array, table: Array, result: Array, start: int, count: int, products: Products
) -> None:
    """Carry the slopes of a table's rows back to its samples, and add them to `result`."""
    columns, scales, links = products
    for link in range(len(links) - 1, -1, -1):
        row, left, right = links[link, 0], links[link, 1], links[link, 2]
        for i in range(count):
            slopes[left, i] += slopes[row, i] * table[right, i]
        for i in range(count):
            slopes[right, i] += slopes[row, i] * table[left, i]
    for angle in range(len(columns)):
        column, scale = columns[angle], scales[angle]
        cosines, sines = np.uint64(2 * angle + 1), np.uint64(2 * angle + 2)
        for i in range(count):
            slope = slopes[sines, i] * table[cosines, i] - slopes[cosines, i] * table[sines, i]
            result[np.uint64(start + i), column] += scale * slope


@kernel()
def _new_table(products: Products, count: int, like: Array) -> Array:
    return np.empty((1 + 2 * len(products[0]) + len(products[2]), count), like.dtype)


@kernel()
def _clear(matrix: Array) -> Array:
    for row in range(matrix.shape[0]):
        for i in range(matrix.shape[1]):
            matrix[row, i] = 0
    return matrix


@kernel()
def _fold(weight_table: Array, terms: Array, multipliers: Array, n_groups: int) -> Array:
    coefficients = _clear(np.empty((1, n_groups), weight_table.dtype))
    for term in range(len(terms)):
        coefficients[0, terms[term, 0]] += multipliers[term] * weight_table[terms[term, 1], 0]
    return coefficients


@kernel()
def values(
    inputs: Array,
    weights: Array,
    outputs: Array,
    of_inputs: Products,
    of_weights: Products,
    groups: Array,
    terms: Array,
    multipliers: Array,
) -> None:
    """Write `outputs`.

    A group is an output and a row of the inputs' table. A term is a group and a row of the weights'
    table, and has a multiplier. `weights` is a matrix of one row.
    """
    weight_table = _new_table(of_weights, 1, inputs)
    _fill(weight_table, weights, np.int64(0), np.int64(1), of_weights)  # type: ignore[arg-type]
    coefficients = _fold(weight_table, terms, multipliers, len(groups))
    table = _new_table(of_inputs, _TILE, inputs)
    sums = np.empty((outputs.shape[1], _TILE), inputs.dtype)
    for start in range(0, len(inputs), _TILE):
        count = min(_TILE, len(inputs) - start)
        _fill(table, inputs, start, count, of_inputs)
        _clear(sums)
        for group in range(len(groups)):
            output, row, coefficient = groups[group, 0], groups[group, 1], coefficients[0, group]
            for i in range(count):
                sums[output, i] += coefficient * table[row, i]
        for i in range(count):
            for output in range(len(sums)):
                outputs[np.uint64(start + i), output] = sums[output, i]


@kernel(reorder_sums=True)
def gradients(
    inputs: Array,
    weights: Array,
    upstream: Array,
    for_inputs: Array,
    for_weights: Array,
    of_inputs: Products,
    of_weights: Products,
    groups: Array,
    terms: Array,
    multipliers: Array,
) -> None:
    """Add the gradients of `sum(upstream * outputs)` to `for_inputs` and `for_weights`."""
    weight_table = _new_table(of_weights, 1, inputs)
    _fill(weight_table, weights, np.int64(0), np.int64(1), of_weights)  # type: ignore[arg-type]
    coefficients = _fold(weight_table, terms, multipliers, len(groups))
    for_coefficients = _clear(np.empty((1, len(groups)), inputs.dtype))
    table, slopes = _new_table(of_inputs, _TILE, inputs), _new_table(of_inputs, _TILE, inputs)
    pulls = np.empty((upstream.shape[1], _TILE), inputs.dtype)
    for start in range(0, len(inputs), _TILE):
        count = min(_TILE, len(inputs) - start)
        _fill(table, inputs, start, count, of_inputs)
        _clear(slopes)
        for i in range(count):
            for output in range(len(pulls)):
                pulls[output, i] = upstream[np.uint64(start + i), output]
        for group in range(len(groups)):
            output, row, coefficient = groups[group, 0], groups[group, 1], coefficients[0, group]
            total = for_coefficients[0, group]
            for i in range(count):
                slopes[row, i] += coefficient * pulls[output, i]
                total += pulls[output, i] * table[row, i]
            for_coefficients[0, group] = total
        _unfill(slopes, table, for_inputs, start, count, of_inputs)
    slopes = _clear(_new_table(of_weights, 1, inputs))
    for term in range(len(terms)):
        slopes[terms[term, 1], 0] += multipliers[term] * for_coefficients[0, terms[term, 0]]
    _unfill(slopes, weight_table, for_weights, np.int64(0), np.int64(1), of_weights)  # type: ignore[arg-type]
