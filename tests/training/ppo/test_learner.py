import numpy as np
import pytest
import torch
from gymnasium.spaces import Box
from gymnasium.wrappers import TransformObservation
from stable_baselines3 import PPO
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.policies import ActorCriticPolicy

from config.preset import load_preset
from config.settings import Settings
from envs.rotation import RotationEnv
from models.rotation_networks import Critic, JointScorer, SharedScorer
from tests.kit.rotation import BACKBONES, random_tape
from training.ppo.learner import Ppo


def small_ppo(tape, bfloat16=False, **overrides):
    """Networks with random heads, where real ones start at zero and would hide the backbone."""
    joint = tape.eligible.shape[1] > tape.table.shape[1]
    sizes = {"rotation.features": "change_5_days,capital_share", "rotation.window": 2}
    sizes |= {"rotation.scorer": "joint" if joint else "shared", "backbone.width": 8}
    preset = load_preset("paper-ppo", Settings(), sizes | overrides)
    torch.manual_seed(0)
    actor = JointScorer(preset, 8, 1) if joint else SharedScorer(preset, 1)
    critic = Critic(preset, 8, 1)
    for network in (actor, critic):
        network.head.reset_parameters()
    return Ppo(actor, critic, tape, preset.ppo, bfloat16)


def peer_policy(ppo):
    """SB3's policy around our networks. Its observation is the number of the step."""
    tape = ppo.tape

    class Peer(ActorCriticPolicy):
        def evaluate_actions(self, obs, actions):
            steps = obs.long().flatten().numpy()
            inputs = [tape.table[tape.windows[steps]], tape.state[steps]]
            inputs = [torch.tensor(part).float() for part in inputs]
            logits = ppo.actor(*inputs)[0].masked_fill(torch.tensor(~tape.eligible[steps]), -1e9)
            choice = torch.distributions.Categorical(logits=logits)
            return ppo.critic(*inputs, None), choice.log_prob(actions), choice.entropy()

    env = TransformObservation(RotationEnv(tape), lambda _: np.zeros(1), Box(0, len(tape), (1,)))
    sizes = {"n_steps": len(tape), "batch_size": len(tape), "n_epochs": 1}
    peer = PPO(Peer, env, gamma=0.99, gae_lambda=0.95, ent_coef=0.01, vf_coef=1, **sizes)
    peer.set_logger(Logger(None, []))
    return peer


def test_advantages_loss_and_gradients_equal_those_of_stable_baselines():
    ppo = small_ppo(random_tape(draws=1, dummy=True, cost=0.0), backbone="qnn")
    (batch,), _ = ppo.roll_out(np.random.default_rng(0))
    actions = batch.picks[batch.steps.argsort()].flatten()
    peer = peer_policy(ppo)
    with torch.no_grad():
        values, log_probs, _ = peer.policy.evaluate_actions(torch.arange(40), actions)
    for step, action in enumerate(actions.numpy()):
        taken = map(np.array, ([step], [action], [ppo.tape.payoffs[step, action]], [step == 0]))
        peer.rollout_buffer.add(*taken, values[step], log_probs[step])
    peer.rollout_buffer.compute_returns_and_advantage(values[-1], dones=np.zeros(1))
    expected = torch.tensor(peer.rollout_buffer.advantages).flatten()[batch.steps]
    torch.testing.assert_close(batch.returns, expected + values[batch.steps])
    torch.testing.assert_close(
        batch.advantages.flatten(), (expected - expected.mean()) / expected.std()
    )

    ppo.actor.head.reset_parameters()
    ratios = ppo.log_ratios(batch)[0].exp()
    assert ratios.min() < 0.8 and ratios.max() > 1.2, "the clip must bind for this to test it"
    weights = [*ppo.actor.parameters(), *ppo.critic.parameters()]
    loss = ppo.policy_loss(batch) + ppo.value_loss(batch)
    gradients = torch.autograd.grad(loss, weights)
    peer.train()
    assert loss.item() == pytest.approx(peer.logger.name_to_value["train/loss"], rel=1e-5)
    torch.testing.assert_close(list(gradients), [weight.grad for weight in weights])


@pytest.mark.parametrize("backbone", BACKBONES)
@pytest.mark.parametrize(("draws", "bfloat16"), [(1, True), (3, False)])
def test_dropout_leaves_the_ratio_at_one_until_the_first_update(backbone, draws, bfloat16):
    settings = {"backbone": backbone, "backbone.dropout": 0.5, "ppo.batch_size": 16}
    ppo = small_ppo(random_tape(draws=draws, dummy=draws == 1), bfloat16, **settings)
    batches, _ = ppo.roll_out(np.random.default_rng(0))
    for batch in reversed(batches):
        assert ppo.log_ratios(batch)[0].abs().max() < 1e-5
    ppo.actor.eval()
    assert ppo.log_ratios(batches[0])[0].abs().max() > 1e-2, "dropout was not acting"


def test_sampled_baskets_have_no_repeats_and_no_masked_sector():
    ppo = small_ppo(random_tape(), **{"ppo.baskets": 50})
    (batch,), _ = ppo.roll_out(np.random.default_rng(0))
    picks = batch.picks[batch.steps.argsort()]
    assert (picks.sort().values.diff() > 0).all()
    assert (picks[:20] != 0).all() and (picks[20:] == 0).any()


def test_the_first_basket_is_what_the_next_step_holds():
    ppo = small_ppo(random_tape(), **{"ppo.baskets": 4})
    (batch,), _ = ppo.roll_out(np.random.default_rng(0))
    picks, held = (part[batch.steps.argsort()] for part in (batch.picks, batch.held))
    assert not held[0].any()
    assert torch.equal(held[1:].nonzero()[:, 1].view(-1, 3), picks[:-1, 0].sort().values)


@pytest.mark.parametrize("width", [8, 96], ids=["in turn", "side by side"])
def test_an_epoch_equals_torchs_own_clipped_steps_on_one_thread(width):
    settings = {"backbone": "lstm", "backbone.width": width, "ppo.batch_size": 16}
    settings |= {"ppo.updates": 2, "ppo.max_grad_norm": 0.01, "ppo.weight_decay": 0.1}
    ppo, plain = (small_ppo(random_tape(draws=1, dummy=True), **settings) for _ in range(2))
    ppo.run_epoch(np.random.default_rng(0))

    rng = np.random.default_rng(0)
    batches, _ = plain.roll_out(rng)
    order = [*rng.permutation(len(batches)), *rng.permutation(len(batches))]
    for network, loss, rate in [
        (plain.actor, plain.policy_loss, 3e-4),
        (plain.critic, plain.value_loss, 1e-3),
    ]:
        adam = torch.optim.AdamW(network.parameters(), rate, weight_decay=0.1)
        for index in order:
            adam.zero_grad()
            loss(batches[index]).backward()
            torch.nn.utils.clip_grad_norm_(network.parameters(), 0.01)
            adam.step()
    for ours, expected in [(ppo.actor, plain.actor), (ppo.critic, plain.critic)]:
        torch.testing.assert_close(ours.state_dict(), expected.state_dict(), atol=2e-5, rtol=0)
