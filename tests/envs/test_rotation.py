import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from hypothesis import given
from hypothesis import strategies as st

from envs.rotation import RotationEnv, pick_rewards
from portfolio.baskets import best_options, holdings_along
from tests.kit.rotation import random_tape


@pytest.mark.filterwarnings("ignore:.*infinity")
@pytest.mark.parametrize("draws", [1, 3])
def test_the_registered_environment_passes_gymnasiums_checks(draws):
    env = gymnasium.make("envs.rotation:SectorRotation-v0", tape=random_tape(draws=draws))
    check_env(env.unwrapped)


def test_only_newcomers_pay_and_they_pay_for_the_sale_too():
    tape = random_tape(cost=0.05)
    held = np.zeros((2, 8), dtype=bool)
    held[1, [1, 2, 3]] = True
    rewards = pick_rewards(tape, np.array([0, 1]), held, np.array([[[1, 2, 3]], [[3, 4, 1]]]))
    np.testing.assert_allclose(rewards[0, 0], tape.payoffs[0, [1, 2, 3]] - 0.05)
    np.testing.assert_allclose(rewards[1, 0], tape.payoffs[1, [3, 4, 1]] - [0, 0.1, 0])


@given(st.integers(0, 1000), st.sampled_from([0.0, 0.7]))
def test_a_whole_rollout_at_once_equals_stepping_the_environment(seed, bonus):
    tape = random_tape(steps=12, seed=seed)
    scores = np.where(tape.eligible, np.random.default_rng(seed).normal(size=(12, 8)), -np.inf)
    held = holdings_along(scores, np.full(scores.shape, bonus), 3)[:-1]
    picks = best_options(scores + bonus * held, 3)
    at_once = pick_rewards(tape, np.arange(12), held, picks[:, None]).mean(axis=(1, 2))

    env = RotationEnv(tape)
    seen, _ = env.reset()
    for step in range(12):
        seen, reward, _, truncated, _ = env.step(scores[step] + bonus * seen["held"])
        assert reward == pytest.approx(at_once[step])
        assert truncated == (step == 11)


@pytest.mark.parametrize(("action", "held"), [(np.linspace(1, -1, 8), [1, 2, 3]), (0, [1])])
def test_a_masked_sector_is_not_held_however_much_it_is_wanted(action, held):
    tape = random_tape(draws=len(held), cost=0.0)
    env = RotationEnv(tape)
    env.reset()
    _, reward, *_, info = env.step(action)
    assert info["picks"].tolist() == held
    assert reward == pytest.approx(tape.payoffs[0, held].mean())
