"""The engine for shallow circuits: it evaluates their expansion and needs no state vector."""

from collections.abc import Sequence

import numpy as np

from models.circuits import expansion_kernels
from models.circuits.engine import Array, KernelEngine
from models.circuits.expansion_kernels import Products
from models.circuits.pauli import Factor, Monomial, Polynomial, split


class Expansion(KernelEngine):
    """Evaluates one polynomial per output. Parameters from `n_inputs` on are the weights."""

    def __init__(self, polynomials: Sequence[Polynomial], n_inputs: int) -> None:
        self.polynomials = polynomials
        self.n_outputs = len(polynomials)
        terms = [
            (output, *split(monomial, n_inputs), multiplier)
            for output, polynomial in enumerate(polynomials)
            for monomial, multiplier in polynomial.items()
        ]
        of_inputs, input_rows = _share_products([term[1] for term in terms])
        of_weights, weight_rows = _share_products([term[2] for term in terms])
        groups: dict[tuple[int, int], int] = {}
        term_rows = [
            (groups.setdefault((term[0], input_row), len(groups)), weight_row)
            for term, input_row, weight_row in zip(terms, input_rows, weight_rows, strict=True)
        ]
        multipliers = np.array([term[3] for term in terms], dtype=np.float64)
        self._plan = (
            of_inputs,
            of_weights,
            _rows(list(groups), 2),
            _rows(term_rows, 2),
            multipliers,
        )

    def values(self, inputs: Array, weights: Array) -> Array:
        outputs = np.empty((len(inputs), self.n_outputs), inputs.dtype)
        expansion_kernels.values(inputs, weights[None], outputs, *self._plan)
        return outputs

    def gradients(self, inputs: Array, weights: Array, upstream: Array) -> tuple[Array, Array]:
        for_inputs = np.zeros(inputs.shape, inputs.dtype)
        for_weights = np.zeros(weights.shape, inputs.dtype)
        expansion_kernels.gradients(
            inputs, weights[None], upstream, for_inputs, for_weights[None], *self._plan
        )
        return for_inputs, for_weights


def _share_products(monomials: Sequence[Monomial]) -> tuple[Products, list[int]]:
    """Plan a table in which monomials share their common prefixes, and give each one's row."""
    angles = sorted({(factor.parameter, factor.scale) for m in monomials for factor in m})
    rows: dict[Monomial, int] = {(): 0}
    for angle in angles:
        for is_sine in (False, True):
            rows[(Factor(*angle, is_sine),)] = len(rows)
    links = []
    for monomial in dict.fromkeys(monomials):
        for length in range(2, len(monomial) + 1):
            if (prefix := monomial[:length]) not in rows:
                links.append((len(rows), rows[prefix[:-1]], rows[prefix[-1:]]))
                rows[prefix] = len(rows)
    columns = np.array([parameter for parameter, _ in angles], dtype=np.uint32)
    scales = np.array([scale for _, scale in angles], dtype=np.float64)
    return (columns, scales, _rows(links, 3)), [rows[monomial] for monomial in monomials]


def _rows(indices: Sequence[tuple[int, ...]], width: int) -> Array:
    # Unsigned, so that numba leaves out its test for negative indices and loops vectorise.
    return np.array(indices, dtype=np.uint32).reshape(-1, width)
