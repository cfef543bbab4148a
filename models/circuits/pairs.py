"""A circuit's output for every pair of a query and a key, without a run per pair.

Every term of an expansion is a function of the query and the weights, times a function of the key.
Gathering terms by their key part makes the output a dot product of two short vectors.
"""

from functools import lru_cache

import torch
from torch import Tensor

from models.circuits.expansion import Expansion
from models.circuits.layer import CircuitLayer, ClassicalLayer
from models.circuits.pauli import Monomial, Polynomial, renumbered, split


def all_pairs(layer: CircuitLayer | ClassicalLayer, queries: Tensor, keys: Tensor) -> Tensor:
    """Apply a layer with one output to each query joined to each key.

    Queries are `(..., m, half)` and keys `(..., n, half)`, and the result `(..., m, n)`.
    """
    half = layer.circuit.n_inputs // 2
    if not queries.shape[-1] == keys.shape[-1] == half:
        raise ValueError(f"{layer.circuit.name} takes queries and keys of {half} angles.")
    queries, keys = queries.to(layer.weights.dtype), keys.to(layer.weights.dtype)
    if isinstance(engine := getattr(layer, "engine", None), Expansion):
        of_query, of_key = _bilinear_form(engine, half)
        left = of_query.run(queries.reshape(-1, half), layer.weights)
        right = of_key.run(keys.reshape(-1, half), layer.weights.new_empty(0))
        rank = of_key.n_outputs
        return left.view(*queries.shape[:-1], rank) @ right.view(*keys.shape[:-1], rank).mT
    pairs = torch.cat(torch.broadcast_tensors(queries.unsqueeze(-2), keys.unsqueeze(-3)), dim=-1)
    outputs: Tensor = layer(pairs)
    return outputs.squeeze(-1)


@lru_cache(maxsize=64)
def _bilinear_form(expansion: Expansion, half: int) -> tuple[Expansion, Expansion]:
    (polynomial,) = expansion.polynomials
    by_key: dict[Monomial, Polynomial] = {}
    for monomial, coefficient in polynomial.items():
        query, later = split(monomial, half)
        key, weights = split(later, half)
        by_key.setdefault(key, {})[query + renumbered(weights, half)] = coefficient
    return Expansion(list(by_key.values()), half), Expansion([{key: 1.0} for key in by_key], half)
