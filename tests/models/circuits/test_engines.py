from functools import partial

import numpy as np
import pennylane as qml
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from config.errors import SettingsError
from models.circuits import library
from models.circuits.circuit import Circuit
from models.circuits.compiler import compile_circuit
from models.circuits.device import PennyLaneEngine
from models.circuits.expansion import Expansion
from models.circuits.pauli import expand
from models.circuits.recording import record, without_hadamards
from models.circuits.statevector import StateVector
from tests.models.circuits.reference import assert_agrees, reference_outputs

FAMILIES = [library.a3c, library.qnn, library.qrwkv, library.qasa]
GATES = [qml.RX, qml.RY, qml.RZ, qml.PhaseShift, qml.Rot, qml.Hadamard, qml.S, qml.T, qml.SX, qml.X]
GATES += [qml.Y, qml.Z, qml.CNOT, qml.CNOT, qml.CZ, qml.SWAP, qml.CRZ, qml.IsingXX, qml.Toffoli]


def both_engines(circuit):
    gates = without_hadamards(record(circuit))
    polynomials = expand(gates, circuit.measured, budget=10**6)
    return Expansion(polynomials, circuit.n_inputs), StateVector(gates, circuit)


def small(function):
    return Circuit("small", function, n_qubits=3, n_inputs=3, n_weights=6, measured=(2, 0))


def random_gates(seed, inputs, weights):
    random = np.random.default_rng(seed)

    def angle():
        x, w = inputs[random.integers(3)], weights[random.integers(6)]
        return [x, w, -w / 2, 0.3 - 1.5 * x, x + w, 0.7 + 0 * x][random.integers(6)]

    for wire in range(3):
        qml.RY(inputs[wire] - weights[wire], wire)
    for gate in random.choice(GATES, 8):
        wires = random.permutation(3)[: gate.num_wires].tolist()
        gate(*(angle() for _ in range(gate.num_params)), wires=wires)


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("entangled", [True, False])
def test_both_engines_agree_with_pennylane_on_the_papers_circuits(family, entangled):
    circuit = family(entangled=entangled)
    assert isinstance(compile_circuit(circuit), Expansion)
    for engine in both_engines(circuit):
        assert_agrees(engine, circuit, rows=70)


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.integers(0, 2**32))
def test_both_engines_agree_with_pennylane_on_random_circuits(seed):
    circuit = small(partial(random_gates, seed))
    for engine in both_engines(circuit):
        assert_agrees(engine, circuit, rows=2, seed=seed)


def test_the_a3c_circuit_gives_the_known_values_at_zero_weights():
    outputs = compile_circuit(library.a3c()).run(torch.arange(1, 9)[None] / 10, torch.zeros(32))
    known = [-0.099833, -0.198669, 0.029503, -0.007724, 0.002810, -0.064980, 0.035543, -0.194191]
    assert outputs[0].tolist() == pytest.approx(known, abs=1e-6)


def test_a_deep_ring_runs_on_the_state_vector():
    circuit = library.qnn(8, 4)
    assert isinstance(compile_circuit(circuit), StateVector)
    assert_agrees(compile_circuit(circuit), circuit)


def test_32_qubits_agree_with_a_narrow_circuit_inside_its_light_cone():
    generator = torch.Generator().manual_seed(0)
    inputs = torch.randn(2, 32, generator=generator, dtype=torch.float64)
    weights = torch.randn(2, 32, 2, generator=generator, dtype=torch.float64)
    wide = compile_circuit(library.a3c(32)).run(inputs, weights.flatten())
    narrow = reference_outputs(library.a3c(10), inputs[:, 22:], weights[:, 22:].flatten())
    torch.testing.assert_close(wide[:, -5:], narrow[:, -5:])


def test_a_circuit_too_large_for_memory_is_refused():
    with pytest.raises(SettingsError, match=r"40 qubits.*GiB.*fewer qubits"):
        compile_circuit(library.qnn(40, 3))


def templates(inputs, weights):
    qml.AngleEmbedding(inputs, range(3), rotation="Y")
    qml.BasicEntanglerLayers(weights.reshape(2, 3), range(3))


def product_of_parameters(inputs, weights):
    qml.RY(inputs[0] * weights[0], 0)


def function_of_an_input(inputs, weights):
    qml.RY(qml.math.arctan(inputs[0]) + weights[0], 0)


def branch_on_order(inputs, weights):
    (qml.RX if inputs[0] > 0 else qml.RZ)(inputs[1] + weights[0], 0)


def branch_on_equality(inputs, weights):
    (qml.RZ if inputs[0] != 0 else qml.RX)(inputs[1], 0)
    qml.RY(weights[0], 0)


def state_preparation(inputs, weights):
    qml.StatePrep(np.array([0.6, 0.8]), wires=0)
    qml.RY(inputs[0] + weights[0], 0)


def undefined_decomposition(inputs, weights):
    class Swirl(qml.operation.Operation):
        @staticmethod
        def compute_matrix():
            return np.array([[0.6, -0.8], [0.8, 0.6]])

    Swirl(wires=0)
    qml.RX(inputs[0] + weights[0], 0)


def test_templates_are_decomposed_and_compiled():
    assert isinstance(compile_circuit(small(templates)), Expansion)
    assert_agrees(compile_circuit(small(templates)), small(templates))


@pytest.mark.parametrize(
    "function",
    [
        product_of_parameters,
        function_of_an_input,
        branch_on_order,
        branch_on_equality,
        state_preparation,
        undefined_decomposition,
    ],
)
def test_what_cannot_be_compiled_runs_on_pennylane(function):
    engine = compile_circuit(small(function))
    assert isinstance(engine, PennyLaneEngine)
    assert_agrees(engine, small(function))


def test_large_angles_stay_exact_and_missing_ones_stay_missing():
    circuit = library.qrwkv(2, 1, False)
    inputs = torch.tensor([[1e4, -12345.678], [np.nan, 3e38], [np.inf, 0]], dtype=torch.float64)
    outputs = compile_circuit(circuit).run(inputs, torch.zeros(2, dtype=torch.float64))
    torch.testing.assert_close(outputs[0], inputs[0].cos(), atol=1e-11, rtol=0)
    assert outputs[1:, 0].isnan().all()
    assert outputs[1, 1].abs() <= 1


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
def test_a_row_does_not_depend_on_its_batch(dtype):
    generator = torch.Generator().manual_seed(0)
    inputs, weights = (torch.randn(s, generator=generator, dtype=dtype) for s in [(99, 4), (8,)])
    for engine in both_engines(library.qnn()):
        one_by_one = torch.cat([engine.run(row, weights) for row in inputs.split(1)])
        assert torch.equal(engine.run(inputs, weights), one_by_one)
