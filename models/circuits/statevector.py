"""The engine for circuits whose expansion is too long: a state vector with adjoint gradients."""

from collections.abc import Iterator, Sequence

import numpy as np

from models.circuits import statevector_kernels as kernels
from models.circuits.circuit import Circuit
from models.circuits.engine import Array, KernelEngine
from models.circuits.recording import Gate

_MAX_SAMPLES = 64
_AMPLITUDES_AT_ONCE = 2**20


class StateVector(KernelEngine):
    """Runs rotations and CNOTs on all `2 ** n_qubits` amplitudes.

    CNOTs cost nothing. They only permute amplitudes, linearly in the bits of the index, so they are
    folded into the masks with which later gates find their rows.
    """

    def __init__(self, gates: Sequence[Gate], circuit: Circuit) -> None:
        self._n_rows = 2 << circuit.n_qubits
        self._tile = int(np.clip(_AMPLITUDES_AT_ONCE >> circuit.n_qubits, 1, _MAX_SAMPLES))
        imaginary = 1  # the lowest bit of a row's index; the wires take the others
        flips = [2 << wire for wire in range(circuit.n_qubits)]  # what X on a wire does to an index
        reads = flips.copy()  # the bits whose parity is a wire's value
        steps, scales = [], []
        for name, (wire, *target), parameter, scale in gates:
            if name == "CNOT":
                flips[wire] ^= flips[target[0]]
                reads[target[0]] ^= reads[wire]
                continue
            flip, select, direction = {
                "RX": (flips[wire] | imaginary, imaginary, 1),
                "RY": (flips[wire], reads[wire], -1),
                "RZ": (imaginary, reads[wire] | imaginary, 1),
            }[name]
            steps.append((flip, select, parameter))
            scales.append(direction * scale / 2)
        self._plan = (np.array(steps, np.int64).reshape(-1, 3), np.array(scales, np.float64))
        self._observables = np.array([reads[wire] for wire in circuit.measured], np.int64)

    def values(self, inputs: Array, weights: Array) -> Array:
        outputs = np.empty((len(inputs), len(self._observables)), inputs.dtype)
        for rows, state in self._final_states(inputs, weights):
            sums = np.zeros((len(self._observables), state.shape[1]))
            kernels.measure(state, self._observables, sums)
            outputs[rows] = sums.T
        return outputs

    def gradients(self, inputs: Array, weights: Array, upstream: Array) -> tuple[Array, Array]:
        n_inputs = inputs.shape[1]
        for_inputs, for_weights = np.empty_like(inputs), np.zeros(len(weights))
        for rows, state in self._final_states(inputs, weights):
            adjoint = np.zeros_like(state)
            slopes = np.zeros((n_inputs + len(weights), state.shape[1]))
            kernels.pull(state, self._observables, upstream[rows].T.copy(), adjoint)
            kernels.unwind(state, adjoint, inputs[rows], weights, *self._plan, slopes)
            for_inputs[rows] = slopes[:n_inputs].T
            for_weights += slopes[n_inputs:].sum(axis=1)
        return for_inputs, for_weights.astype(weights.dtype)

    def _final_states(self, inputs: Array, weights: Array) -> Iterator[tuple[slice, Array]]:
        for start in range(0, len(inputs), self._tile):
            rows = slice(start, start + self._tile)
            state = np.zeros((self._n_rows, len(inputs[rows])), inputs.dtype)
            state[0] = 1
            kernels.evolve(state, inputs[rows], weights, *self._plan)
            yield rows, state
