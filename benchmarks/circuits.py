"""A circuit's forward and backward pass through torch, beside other simulators."""

from collections.abc import Iterator, Mapping
from functools import partial

import numpy as np
import torch

from benchmarks import circuit_peers
from benchmarks.circuit_peers import FAST_PEERS, Pass, Peer, torch_pass
from benchmarks.results import Result, Timed, costs_at_most, faster
from benchmarks.timing import on_best_threads, time_calls
from models.circuits import library
from models.circuits.circuit import Circuit
from models.circuits.layer import CircuitLayer

_FAR_BEHIND = 3  # a peer that is this much slower than the best at batch 64 is not tried at 640


def a3c_circuit(quick: bool) -> Iterator[Result]:
    circuit = library.a3c()
    yield from _race("A3C circuit", circuit, {1: 3, 64: 20, 640: 20}, FAST_PEERS, quick)


def default_qubit(quick: bool) -> Iterator[Result]:
    peers = {"default.qubit, torch": circuit_peers.default_qubit}
    yield from _race("A3C circuit", library.a3c(), {1: 200, 64: 200, 640: 200}, peers, quick)


def sector_circuits(quick: bool) -> Iterator[Result]:
    for circuit in (library.qnn(), library.qrwkv(), library.qasa()):
        work = f"{circuit.name.upper()} circuit"
        yield from _race(work, circuit, {64: 4, 640: 4}, FAST_PEERS, quick)


def ring(quick: bool) -> Iterator[Result]:
    work = "CNOT ring, 8 qubits, depth 4"
    yield from _race(work, library.qnn(8, 4), {64: 2, 640: 2}, FAST_PEERS, quick)


def wide(quick: bool) -> Iterator[Result]:
    for batch in (1, 64, 640):
        narrow, broad = (
            _time(f"ours on {qubits}", _ours(library.a3c(qubits), batch)[0], quick)
            for qubits in (8, 32)
        )
        yield costs_at_most(f"A3C circuit on 32 qubits, batch {batch}", broad, narrow, 5)


def _race(
    work: str, circuit: Circuit, targets: Mapping[int, int], peers: Mapping[str, Peer], quick: bool
) -> Iterator[Result]:
    """At each batch size, ours beside the fastest peer. A peer must give our answers."""
    for batch, target in targets.items():
        our_pass, inputs, weights = _ours(circuit, batch)
        ours, times = _time("", our_pass, quick), []
        for name, peer in peers.items():
            their_pass = peer(circuit, inputs, weights)
            measure = partial(_time, name, their_pass, quick)
            uses_threads = peer is circuit_peers.default_qubit  # the others set their own
            times.append(on_best_threads(measure) if uses_threads else measure())
            for mine, theirs in zip(our_pass(), their_pass(), strict=True):
                np.testing.assert_allclose(np.asarray(theirs), mine.numpy(), rtol=1e-3, atol=1e-3)
        best = min(times, key=lambda timed: timed.seconds)
        if batch > 1:
            peers = {t.name: peers[t.name] for t in times if t.seconds < _FAR_BEHIND * best.seconds}
        yield faster(f"{work}, batch {batch}", ours, best, target)


def _ours(circuit: Circuit, batch: int) -> tuple[Pass, torch.Tensor, torch.Tensor]:
    torch.set_num_threads(1)
    torch.manual_seed(0)
    layer, inputs = CircuitLayer(circuit), torch.randn(batch, circuit.n_inputs, requires_grad=True)
    return torch_pass(layer, inputs, layer.weights), inputs, layer.weights


def _time(name: str, one_pass: Pass, quick: bool) -> Timed:
    return time_calls(name, one_pass, for_seconds=0.05 if quick else 0.4)
