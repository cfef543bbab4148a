"""Kernels that run a state vector and its adjoint gradients, with the batch as the inner loop.

A state has one column per sample, and a row for the real and the imaginary part of each amplitude.
In that form RX, RY and RZ are all plane rotations of pairs of rows. A step is three integers: the
mask that leads from a row to its partner, the mask whose parity picks the first of the two, and the
parameter behind the angle.
"""

import math

import numpy as np

from models.circuits.engine import Array
from models.circuits.jit import kernel


@kernel()
def _parity(bits: int) -> int:
    for shift in (32, 16, 8, 4, 2, 1):
        bits ^= bits >> shift
    return bits & 1


@kernel()
def _pair(index: int, flip: int, select: int) -> tuple[np.uint64, np.uint64]:
    below = (flip & -flip) - 1
    row = (index & ~below) << 1 | index & below
    row ^= flip * (1 - _parity(row & select))
    return np.uint64(row), np.uint64(row ^ flip)


@kernel()
def _set_angle(trig: Array, inputs: Array, weights: Array, parameter: int, scale: float) -> None:
    if 0 <= parameter < inputs.shape[1]:
        for i in range(len(inputs)):
            radians = scale * inputs[i, parameter]
            trig[0, i], trig[1, i] = math.cos(radians), math.sin(radians)
    else:
        radians = scale * weights[parameter - inputs.shape[1]] if parameter >= 0 else scale
        cosine, sine = math.cos(radians), math.sin(radians)
        for i in range(len(inputs)):
            trig[0, i], trig[1, i] = cosine, sine


@kernel()
def evolve(state: Array, inputs: Array, weights: Array, steps: Array, scales: Array) -> None:
    """Apply every step to `state`."""
    trig = np.empty((2, len(inputs)), state.dtype)
    for step in range(len(steps)):
        flip, select, parameter = steps[step, 0], steps[step, 1], steps[step, 2]
        _set_angle(trig, inputs, weights, parameter, scales[step])
        for index in range(len(state) // 2):
            first, second = _pair(index, flip, select)
            for i in range(len(inputs)):
                u, v, cosine, sine = state[first, i], state[second, i], trig[0, i], trig[1, i]
                state[first, i], state[second, i] = cosine * u - sine * v, sine * u + cosine * v


@kernel()
def measure(state: Array, observables: Array, outputs: Array) -> None:
    """Add each Z expectation to its row of `outputs`. An observable is a parity mask."""
    for row in range(len(state)):
        for output in range(len(observables)):
            sign = 1.0 - 2.0 * _parity(row & observables[output])
            for i in range(state.shape[1]):
                outputs[output, i] += sign * state[row, i] * state[row, i]


@kernel()
def pull(state: Array, observables: Array, upstream: Array, adjoint: Array) -> None:
    """Add the gradient of `sum(upstream * outputs)` for the state to `adjoint`."""
    for row in range(len(state)):
        for output in range(len(observables)):
            sign = state.dtype.type(2 - 4 * _parity(row & observables[output]))
            for i in range(state.shape[1]):
                adjoint[row, i] += sign * upstream[output, i] * state[row, i]


@kernel()
def unwind(
    state: Array,
    adjoint: Array,
    inputs: Array,
    weights: Array,
    steps: Array,
    scales: Array,
    slopes: Array,
) -> None:
    """Undo every step on both states, and add each parameter's gradient to its row of `slopes`."""
    count = len(inputs)
    trig, torque = np.empty((2, count), state.dtype), np.empty(count, state.dtype)
    for step in range(len(steps) - 1, -1, -1):
        flip, select, parameter = steps[step, 0], steps[step, 1], steps[step, 2]
        _set_angle(trig, inputs, weights, parameter, -scales[step])
        # Short runs are summed in the state's precision and their totals in double.
        for run in range(0, len(state) // 2, 256):
            for i in range(count):
                torque[i] = 0
            for index in range(run, min(run + 256, len(state) // 2)):
                first, second = _pair(index, flip, select)
                for i in range(count):
                    u, v, cosine, sine = state[first, i], state[second, i], trig[0, i], trig[1, i]
                    p, q = adjoint[first, i], adjoint[second, i]
                    torque[i] += q * u - p * v
                    state[first, i], state[second, i] = cosine * u - sine * v, sine * u + cosine * v
                    adjoint[first, i] = cosine * p - sine * q
                    adjoint[second, i] = sine * p + cosine * q
            if parameter >= 0:
                for i in range(count):
                    slopes[parameter, i] += scales[step] * torque[i]
