"""PennyLane's answers, computed through a plain QNode that shares nothing with the engine."""

import pennylane as qml
import torch


def reference_outputs(circuit, inputs, weights):
    @qml.qnode(qml.device("default.qubit", wires=circuit.n_qubits), interface="torch")
    def node(sample):
        circuit.function(sample, weights)
        return [qml.expval(qml.Z(wire)) for wire in circuit.measured]

    if circuit.broadcasts:
        return torch.stack(node(inputs), dim=-1)
    return torch.stack([torch.stack(node(sample)) for sample in inputs])


def assert_agrees(engine, circuit, rows=3, seed=0):
    """Values and gradients match PennyLane's, in single and in double precision."""
    generator = torch.Generator().manual_seed(seed)
    inputs, weights, upstream = (
        torch.randn(shape, generator=generator)
        for shape in [(rows, circuit.n_inputs), (circuit.n_weights,), (rows, circuit.n_outputs)]
    )

    def values_and_gradients(run, dtype):
        leaves = [(2 * leaf).to(dtype).requires_grad_() for leaf in (inputs, weights)]
        outputs = run(*leaves)
        assert outputs.dtype == dtype
        slopes = torch.autograd.grad(outputs, leaves, upstream.to(dtype), materialize_grads=True)
        return [result.double() for result in (outputs, *slopes)]

    expected = values_and_gradients(lambda x, w: reference_outputs(circuit, x, w), torch.float64)
    for dtype, tolerance in [(torch.float32, 1e-5), (torch.float64, 1e-11)]:
        actual = values_and_gradients(engine.run, dtype)
        torch.testing.assert_close(actual, expected, atol=tolerance, rtol=0)
