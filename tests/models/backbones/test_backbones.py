import pytest
import safetensors.torch
import torch
from pydantic import ValidationError
from torch import nn
from torch.nn import functional

from config.backbone import BackboneSettings
from config.circuit import CircuitSettings
from models.backbones.build import build_backbone
from models.backbones.dropout import Dropout
from models.circuits.tools import circuit_layers

QUANTUM = ["qnn", "qrwkv", "qasa"]
NAMES = ["lstm", "transformer", *QUANTUM]


def build(name, seed=0, kind="quantum", window=5, **sizes):
    torch.manual_seed(seed)
    settings = BackboneSettings(**{"name": name, "width": 8, "layers": 2, "heads": 2} | sizes)
    return build_backbone(settings, 3, window, CircuitSettings(qubits=4, kind=kind)).eval()


def scrambled(network):
    """In double precision and away from the initial weights, whose zeros and ones hide mistakes."""
    for parameter in network.parameters():
        nn.init.normal_(parameter, std=0.5)
    return network.double()


@pytest.fixture
def windows():
    return torch.randn(6, 5, 3, generator=torch.Generator().manual_seed(9))


@pytest.mark.parametrize("name", NAMES)
def test_the_papers_size_trains_every_weight(name):
    network = build_backbone(BackboneSettings(name=name), 220, 10)
    outputs = network(torch.randn(4, 10, 220))
    assert outputs.shape == (4, 128)
    outputs.backward(torch.randn_like(outputs))
    assert all(p.grad.isfinite().all() and p.grad.any() for p in network.parameters())


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("layers", [1, 2])
def test_each_sample_sees_its_whole_window_in_order_and_no_other(name, layers, windows):
    network = scrambled(build(name, layers=layers))
    windows = windows.double().requires_grad_()
    outputs = network(windows)
    (slopes,) = torch.autograd.grad(outputs[0, 0], windows)
    assert slopes[0].all()
    assert not slopes[1:].any()
    assert not torch.allclose(network(windows[:, [1, 0, 2, 3, 4]]), outputs, atol=1e-7, rtol=0)


@pytest.mark.parametrize("name", NAMES)
def test_a_window_of_one_step_works(name, windows):
    assert build(name, window=1)(windows[:, :1]).shape == (6, 8)


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("layers", [1, 2])
def test_dropout_acts_in_training_only(name, layers, windows):
    network = build(name, dropout=0.5, layers=layers)
    assert torch.equal(network(windows), network(windows))
    network.train()
    assert not torch.equal(network(windows), network(windows))


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("kind", ["quantum", "classical", "unentangled", "frozen"])
def test_a_seed_or_a_saved_state_gives_the_same_network(name, kind, windows):
    network, other = build(name, kind=kind), build(name, seed=1, kind=kind)
    outputs = network(windows)
    assert torch.equal(build(name, kind=kind)(windows), outputs)
    assert not torch.equal(other(windows), outputs)
    other.load_state_dict(safetensors.torch.load(safetensors.torch.save(network.state_dict())))
    assert torch.equal(other(windows), outputs)
    torch.testing.assert_close(other.double()(windows.double()).float(), outputs, atol=1e-4, rtol=0)


@pytest.mark.parametrize("name", QUANTUM)
def test_controls_replace_every_circuit(name, windows):
    assert not circuit_layers(build(name, kind="classical"))
    frozen = circuit_layers(build(name, kind="frozen")).values()
    assert [layer.weights.requires_grad for layer in frozen] == [False] * (1 + (name != "qnn"))
    assert not torch.allclose(build(name, kind="unentangled")(windows), build(name)(windows))


def test_the_transformer_equals_torchs_own_encoder(windows):
    network, windows = scrambled(build("transformer")), windows.double()
    steps = network.embed(windows) + network.positions
    for ours in network.layers:
        theirs = nn.TransformerEncoderLayer(8, 2, 32, dropout=0, batch_first=True).double()
        maps = [ours.scores.query, ours.scores.key, ours.value]
        theirs.self_attn.in_proj_weight.data = torch.cat([linear.weight for linear in maps])
        theirs.self_attn.in_proj_bias.data = functional.pad(maps[0].bias, (0, 16))
        theirs.self_attn.out_proj = ours.output
        theirs.linear1, _, theirs.linear2 = ours.feed_forward
        theirs.norm1, theirs.norm2 = ours.attention_norm, ours.feed_forward_norm
        steps = theirs(steps)
    torch.testing.assert_close(network(windows), steps[:, -1])


def test_qasa_scores_are_probabilities_and_its_last_step_shortcut_is_exact():
    layer = scrambled(build("qasa")).layers[0]
    steps = 3 * torch.randn(6, 5, 8, dtype=torch.float64)
    scores = layer.scores(steps, steps)
    assert 0 <= scores.min() < 0.3
    assert 0.7 < scores.max() <= 1
    torch.testing.assert_close(layer(steps[:, -1:], steps), layer(steps, steps)[:, -1:])


class RecurrentBlock:
    """An RWKV block that takes one step at a time and keeps a state of fixed size."""

    def __init__(self, block):
        self.block = block
        self.state = self.time_input = self.channel_input = torch.tensor(0.0, dtype=torch.float64)

    def __call__(self, step):
        time, now = self.block.time_mixing, self.block.time_norm(step)
        r, k, v = (
            getattr(time, name)(now + getattr(time, f"{name}_blend") * (self.time_input - now))
            .unflatten(-1, (time.heads, -1))
            for name in ("receptance", "key", "value")
        )  # fmt: skip
        outer = k[..., :, None] * v[..., None, :]
        read = r[..., None, :] @ (self.state + time.bonus[:, None, None] * outer)
        self.state = torch.exp(-time.log_decay_rate.exp())[:, None, None] * self.state + outer
        self.time_input = now
        step = step + time.output(functional.group_norm(read.flatten(1), time.heads, eps=1e-2))

        channel, now = self.block.channel_mixing, self.block.channel_norm(step)
        key = now + channel.key_blend * (self.channel_input - now)
        gate = channel.gate(now + channel.gate_blend * (self.channel_input - now)).sigmoid()
        self.channel_input = now
        return step + gate * channel.output(channel.classical(key) + channel.quantum(key))


@pytest.mark.parametrize("length", [1, 2, 5])
def test_qrwkv_at_once_equals_step_by_step(length, windows):
    network, windows = scrambled(build("qrwkv", window=length)), windows[:, :length].double()
    blocks = [RecurrentBlock(block) for block in network.blocks]
    for day in windows.unbind(1):
        step = network.embed(day)
        for block in blocks:
            step = block(step)
    at_once, stepped = network(windows), network.norm(step)
    torch.testing.assert_close(at_once, stepped)
    weights, upstream = list(network.parameters()), torch.randn_like(at_once)
    torch.testing.assert_close(
        torch.autograd.grad(at_once, weights, upstream),
        torch.autograd.grad(stepped, weights, upstream, materialize_grads=True),
    )


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("kind", ["quantum", "classical"])
def test_bfloat16_products_give_nearly_the_same_gradients(name, kind, windows):
    network, upstream = build(name, kind=kind), torch.randn(6, 8)

    def gradient(reduced):
        with torch.autocast("cpu", enabled=reduced):
            outputs = network(windows)
        slopes = torch.autograd.grad(outputs.float(), list(network.parameters()), upstream)
        return nn.utils.parameters_to_vector(slopes)

    assert torch.cosine_similarity(gradient(False), gradient(True), dim=0) > 0.99


def test_dropout_drops_at_its_rate_and_keeps_the_mean():
    torch.manual_seed(0)
    outputs = Dropout(0.1)(torch.ones(3, 33_333))
    assert (outputs == 0).float().mean() == pytest.approx(0.1, abs=0.003)
    assert outputs.unique().tolist() == pytest.approx([0, 1 / 0.9], abs=1e-4)


def test_heads_must_divide_the_width():
    with pytest.raises(ValidationError, match="multiple of heads"):
        BackboneSettings(name="qasa", width=10)
