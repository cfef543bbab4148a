import re

import pennylane as qml
import pytest
import torch
from torch import nn

from config.backbone import BackboneSettings
from config.errors import PolicyError, SettingsError
from models.backbones.build import build_backbone
from models.circuits import library
from models.circuits.circuit import Circuit
from models.circuits.layer import CircuitLayer
from models.circuits.tools import draw, run_on, to_openqasm
from tests.models.circuits.reference import reference_outputs


@pytest.fixture
def layer():
    torch.manual_seed(0)
    return CircuitLayer(library.qnn()).double()


@pytest.fixture
def inputs():
    return torch.randn(5, 4, dtype=torch.float64, generator=torch.Generator().manual_seed(1))


@pytest.mark.parametrize(
    "device", ["default.qubit", "lightning.qubit", qml.device("default.mixed")]
)
def test_other_devices_give_the_same_values(layer, inputs, device):
    exact = layer(inputs)
    run_on(layer, device)
    with torch.inference_mode():
        torch.testing.assert_close(layer(inputs), exact)
        torch.testing.assert_close(layer(inputs[:1]), exact[:1])


@pytest.mark.parametrize("noise", [0.0, 0.01])
@torch.no_grad()
def test_shots_scatter_around_the_exact_value_and_repeat_from_a_seed(layer, inputs, noise):
    def sampled(shots, seed=0):
        run_on(layer, shots=shots, noise=noise, seed=seed)
        return layer(inputs)

    exact = sampled(None)
    assert 0.03 < (sampled(100) - exact).std() < 0.2
    assert (sampled(10_000) - exact).abs().max() < 0.04
    assert torch.equal(sampled(100), sampled(100))
    assert not torch.equal(sampled(100), sampled(100, seed=1))


def test_gradients_pass_through_shots(layer, inputs):
    (exact,) = torch.autograd.grad(layer(inputs[:2]).sum(), layer.weights)
    run_on(layer, shots=5000)
    (sampled,) = torch.autograd.grad(layer(inputs[:2]).sum(), layer.weights)
    torch.testing.assert_close(sampled, exact, atol=0.15, rtol=0)


@torch.no_grad()
def test_the_engines_noise_equals_a_density_matrix_and_can_be_undone(layer, inputs):
    exact = layer(inputs)
    run_on(layer, noise=0.02)
    noisy = layer(inputs)
    assert noisy.abs().sum() < 0.9 * exact.abs().sum()
    run_on(layer, "default.mixed", noise=0.02)
    torch.testing.assert_close(layer(inputs), noisy)
    run_on(layer)
    assert torch.equal(layer(inputs), exact)


@pytest.mark.parametrize("name", ["qnn", "qrwkv", "qasa"])
@torch.no_grad()
def test_a_whole_backbone_moves_to_a_device(name):
    torch.manual_seed(0)
    network = build_backbone(BackboneSettings(name=name, width=8, layers=2), 3, 4)
    windows = torch.randn(2, 4, 3)
    exact = network(windows)
    run_on(network, "default.qubit")
    torch.testing.assert_close(network(windows), exact, atol=1e-4, rtol=0)
    run_on(network, shots=5)
    assert (network(windows) - exact).abs().max() > 1e-2


def test_what_cannot_run_is_refused_with_a_reason(layer, inputs):
    for options in [{"device": "no.such"}, {"shots": 0}, {"noise": 1.5}]:
        with pytest.raises(SettingsError, match=next(iter(options))):
            run_on(layer, **options)
    with pytest.raises(SettingsError, match="GiB"):
        run_on(CircuitLayer(library.a3c(40)), shots=10)
    with pytest.raises(PolicyError, match="no quantum circuit"):
        run_on(nn.Linear(2, 2))
    run_on(layer, "default.qubit", noise=0.1)
    with pytest.raises(SettingsError, match=r"default\.mixed"), torch.no_grad():
        layer(inputs)


def test_drawings_show_the_trained_angles(layer):
    drawings = draw(nn.ModuleDict({"actor": layer, "head": nn.Linear(4, 1)}))
    assert list(drawings) == ["actor"]
    assert drawings["actor"].count("RX(x)") == 4
    assert all(f"RY({weight:.2f})" in drawings["actor"] for weight in layer.weights.tolist())


@pytest.mark.parametrize("family", [library.a3c, library.qasa])
def test_the_exported_program_computes_the_same_values(family, inputs):
    torch.manual_seed(0)
    layer = CircuitLayer(family(4)).double()
    nn.init.normal_(layer.weights)
    (program,) = to_openqasm(layer).values()
    gates = {"h": qml.H, "cx": qml.CNOT, "rx": qml.RX, "ry": qml.RY, "rz": qml.RZ}

    def interpret(sample, _):
        for name, angle, wires in re.findall(r"^  (\w+)(?:\((.+)\))? (.+);$", program, re.M):
            angles = [sample[int(a[1:])] if a[0] == "x" else float(a) for a in angle.split()]
            gates[name](*angles, wires=[int(wire) for wire in re.findall(r"\d+", wires)])

    measured = tuple(int(wire) for wire in re.findall(r"measure q\[(\d+)\]", program))
    parsed = Circuit("parsed", interpret, n_qubits=4, n_inputs=4, n_weights=0, measured=measured)
    torch.testing.assert_close(reference_outputs(parsed, inputs, None), layer(inputs))
