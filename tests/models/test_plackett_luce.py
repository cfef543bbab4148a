from itertools import permutations

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from models.plackett_luce import log_probs_and_entropies
from portfolio.baskets import best_options


def every_basket(scores, draws):
    offered = torch.isfinite(scores)
    picks = torch.tensor([list(permutations(offered.nonzero().flatten().tolist(), draws))])
    left = offered.to(scores.dtype).repeat(1, picks.shape[1], 1).scatter(2, picks, 0)
    log_probs, entropies = log_probs_and_entropies(scores[None], picks, left)
    return picks[0], log_probs[0], entropies[0]


@given(st.lists(st.floats(-25, 25), min_size=4, max_size=5), st.integers(1, 4))
def test_each_draw_is_a_softmax_over_what_is_left(values, draws):
    scores = torch.tensor([*values, -np.inf], dtype=torch.float64)
    picks, log_probs, entropies = every_basket(scores, draws)
    assert log_probs.sum(1).exp().sum() == pytest.approx(1)
    remaining = scores.clone()
    for draw, pick in enumerate(picks[-1]):
        expected = torch.distributions.Categorical(logits=remaining)
        assert log_probs[-1, draw] == pytest.approx(expected.log_prob(pick).item(), abs=1e-9)
        assert entropies[-1, draw] == pytest.approx(expected.entropy().item(), abs=1e-9)
        remaining[pick] = -np.inf


def test_the_best_under_gumbel_noise_come_as_often_as_their_probability_says():
    scores = torch.tensor([1.0, 0.0, -np.inf, -0.5, 0.4], dtype=torch.float64)
    picks, log_probs, _ = every_basket(scores, 2)
    sampled = best_options(scores.numpy() + np.random.default_rng(0).gumbel(size=(40_000, 5)), 2)
    shares = (sampled[:, None] == picks.numpy()).all(axis=2).mean(axis=0)
    np.testing.assert_allclose(shares, log_probs.sum(1).exp(), atol=0.006)


def test_masks_and_huge_gaps_leave_gradients_finite():
    scores = torch.tensor([300.0, -np.inf, 0.0, -300.0], requires_grad=True)
    _, log_probs, entropies = every_basket(scores, 3)
    (log_probs.sum() + entropies.sum()).backward()
    assert torch.isfinite(scores.grad).all()
    assert scores.grad[1] == 0
