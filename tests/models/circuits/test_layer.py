import os
import pickle
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import torch

from config.circuit import CircuitSettings
from config.errors import SettingsError
from models.circuits import library
from models.circuits.layer import CircuitLayer, build_layer, count_effective_weights
from models.circuits.pairs import all_pairs
from models.circuits.plan import cached_plan, make_plan
from tests.models.circuits.reference import reference_outputs

KINDS = ["quantum", "classical", "unentangled", "frozen"]


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_has_one_shape_one_state_and_survives_pickling(kind):
    layer = build_layer(library.a3c, CircuitSettings(kind=kind))
    inputs = torch.randn(2, 8, 5).mT
    outputs = layer(inputs)
    assert outputs.shape == inputs.shape
    assert outputs.abs().max() <= 1
    assert list(layer.state_dict()) == ["weights"]
    assert len(list(layer.parameters())) == (kind != "frozen")
    assert torch.equal(pickle.loads(pickle.dumps(layer))(inputs), outputs)
    assert layer(inputs[0, :0]).shape == (0, 8)
    torch.testing.assert_close(layer.double()(inputs[0, 0].double()).float(), outputs[0, 0])


def test_controls_leave_the_seed_of_later_layers_alone():
    draws = set()
    for kind in KINDS:
        torch.manual_seed(0)
        build_layer(library.a3c, CircuitSettings(kind=kind))
        draws.add(torch.rand(1).item())
    assert len(draws) == 1


def test_a_last_rz_is_not_an_effective_weight():
    assert count_effective_weights(library.a3c(8, 2)) == 32 - 8
    assert count_effective_weights(library.a3c(3, 1)) == 6 - 3


@pytest.mark.parametrize(
    ("family", "qubits", "depth"), [(library.a3c, 8, 2), (library.qasa, 4, 2), (library.qnn, 2, 5)]
)
def test_every_weight_of_the_classical_control_counts(family, qubits, depth):
    layer = build_layer(family, CircuitSettings(qubits=qubits, depth=depth, kind="classical"))
    layer(torch.randn(9, qubits)).sum().backward()
    effective = count_effective_weights(family(qubits, depth))
    assert layer.weights.grad.count_nonzero() == len(layer.weights) == effective


def test_without_entanglement_each_output_sees_one_input():
    layer = build_layer(library.qnn, CircuitSettings(qubits=4, kind="unentangled"))
    jacobian = torch.autograd.functional.jacobian(layer, torch.randn(4))
    assert torch.equal(jacobian != 0, torch.eye(4, dtype=torch.bool))


def test_misuse_raises_before_it_reaches_a_kernel():
    layer = CircuitLayer(library.qnn())
    with pytest.raises(ValueError, match="4 inputs"):
        layer(torch.zeros(2, 3))
    with pytest.raises(NotImplementedError, match="Second derivatives"):
        torch.autograd.grad(layer(torch.zeros(2, 4)).sum(), layer.weights, create_graph=True)
    with pytest.raises(SettingsError, match="even number"):
        library.qasa(5)


@pytest.mark.parametrize(("qubits", "n_queries"), [(2, 3), (4, 3), (4, 1), (6, 2)])
def test_all_pairs_equal_pennylane_pair_by_pair(qubits, n_queries):
    layer = CircuitLayer(library.qasa(qubits)).double()
    queries, keys = (
        torch.randn(n, qubits // 2, dtype=torch.float64, requires_grad=True) for n in (n_queries, 4)
    )
    pairs = torch.stack([torch.cat([query, key]) for query in queries for key in keys])
    expected = reference_outputs(layer.circuit, pairs, layer.weights).reshape(n_queries, 4)
    actual = all_pairs(layer, queries, keys)
    torch.testing.assert_close(actual, expected)
    leaves, upstream = (queries, keys, layer.weights), torch.randn_like(actual)
    slopes = torch.autograd.grad(actual, leaves, upstream)
    torch.testing.assert_close(slopes, torch.autograd.grad(expected, leaves, upstream))
    assert slopes[0].all()
    assert slopes[1].all()


def test_cached_plans_are_each_circuits_own():
    circuits = [library.qnn(3, 1), library.qnn(3, 1, False), library.qrwkv(3, 1), library.qnn(4, 4)]
    for circuit in 2 * circuits:
        assert cached_plan(circuit) == make_plan(circuit)


def test_a_second_process_needs_neither_pennylane_nor_the_compiler(tmp_path):
    """With the package in a folder that cannot be written, as in the container."""
    package = shutil.copytree(
        Path(library.__file__).parents[1], tmp_path / "models", ignore=lambda *_: ["__pycache__"]
    )
    (package / "circuits" / "__pycache__").touch()  # unlike permissions, this also stops root
    script = """
import sys, torch
from models.circuits import expansion_kernels, layer, library
layer.CircuitLayer(library.a3c())(torch.zeros(1, 8))
print("pennylane" in sys.modules, len(expansion_kernels.values.stats.cache_misses))
"""
    places = {
        "PYTHONPATH": tmp_path,
        "HOME": tmp_path / "user",
        "XDG_CACHE_HOME": tmp_path / "user",
    }
    environment = {k: v for k, v in os.environ.items() if k != "NUMBA_CACHE_DIR"} | places
    command = [sys.executable, "-P", "-c", script]
    runs = [subprocess.check_output(command, text=True, env=environment) for _ in range(2)]
    assert [run.split() for run in runs] == [["True", "1"], ["False", "0"]]
