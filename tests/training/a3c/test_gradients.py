"""The hand-written passes and optimiser, against torch's."""

import copy

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from config.preset import load_preset
from config.settings import Settings
from config.timing import RewardSettings
from envs.timing import IN_CASH, TimingGame, Weeks
from models.timing_network import build_tower
from portfolio.actions import INVESTED_AFTER
from training.a3c.worker import Job, Worker
from training.adam import BETAS, FlatAdam

N_WEEKS = 12
VARIANTS = [
    *({"circuit": kind} for kind in ("quantum", "classical", "unentangled", "frozen")),
    {"network": "classical"},
    {"circuit.qubits": 3, "circuit.depth": 7},  # too deep to expand
]


def make_job(overrides):
    preset = load_preset("index", Settings(), {"a3c.entropy_bonus": 0.3, **overrides})
    rng = np.random.default_rng(0)
    weeks = Weeks(np.arange(N_WEEKS), *rng.normal(0, 0.02, (3, N_WEEKS)))
    game = TimingGame(rng.normal(size=(N_WEEKS, 4)), weeks, RewardSettings(), 0.001)
    torch.manual_seed(0)
    actor, critic = build_tower(preset, 5, 3), build_tower(preset, 5, 1)
    for parameter in (*actor.parameters(), *critic.parameters()):
        torch.nn.init.normal_(parameter, std=0.5)
    return Job(actor, critic, game, preset.a3c, (0, 0))


def textbook_rollout(job, first, position, draws):
    """A step at a time through autograd, as the paper writes it."""

    def seen(week):
        return torch.from_numpy(job.game.observations[week, int(position != IN_CASH)])

    steps = []
    for week, draw in enumerate(draws, first):
        policy = torch.distributions.Categorical(logits=job.actor(seen(week)))
        action, value = (policy.probs.cumsum(0) <= draw).sum(), job.critic(seen(week))[0]
        position, (reward,) = job.game.step(week, position, [int(action)])
        steps.append((policy.log_prob(action), policy.entropy(), value, reward))
    after = first + len(draws)
    ahead, loss = job.critic(seen(after)).item() if after < N_WEEKS else 0.0, 0.0
    for log_chance, entropy, value, reward in reversed(steps):
        ahead = reward + job.settings.discount * ahead
        loss += (ahead - value) ** 2 / 2 - log_chance * (ahead - value.item())
        loss -= job.settings.entropy_bonus * entropy
    gradients = torch.autograd.grad(
        loss / len(steps), [*job.actor.parameters(), *job.critic.parameters()]
    )
    return position, [step[-1] for step in steps], torch.cat([one.flatten() for one in gradients])


@pytest.mark.parametrize("overrides", VARIANTS, ids=str)
def test_a_rollout_in_one_pass_equals_autograd_step_by_step(overrides):
    job = make_job(overrides)
    reference, worker = copy.deepcopy(job), Worker(job)
    rng = np.random.default_rng(1)
    for first, position, length in [(0, IN_CASH, 5), (3, 1, 1), (N_WEEKS - 4, 2, 4)]:
        draws = rng.random(length)
        *played, gradient = textbook_rollout(reference, first, position, draws)
        assert list(worker.roll_out(first, position, draws)) == played
        np.testing.assert_allclose(worker.gradient, gradient, atol=1e-10)


@given(st.lists(st.floats(-800, 800), min_size=3, max_size=3), st.floats(0, 1, exclude_max=True))
def test_extreme_logits_give_a_finite_gradient(logits, draw):
    job = make_job({"network": "classical", "network.width": 2})
    job.actor[-1].bias.data[:] = torch.tensor(logits)
    worker = Worker(job)
    position, _ = worker.roll_out(0, IN_CASH, np.array([draw]))
    assert np.isfinite(worker.gradient).all()
    if draw > 0 and sorted(logits)[2] > sorted(logits)[1] + 790:
        assert (position != IN_CASH) == INVESTED_AFTER[0, np.argmax(logits)]


def test_flat_adam_follows_torch():
    rng = np.random.default_rng(0)
    weights = torch.from_numpy(rng.normal(size=20)).requires_grad_()
    ours = FlatAdam.over(weights.detach().numpy(), 0.01)
    theirs = torch.optim.Adam([weights], lr=0.01, betas=BETAS)
    for gradient in rng.normal(size=(30, 20)):
        weights.grad = torch.from_numpy(gradient)
        theirs.step()
        ours.step(gradient)
    np.testing.assert_allclose(ours.weights, weights.detach(), atol=1e-12)
