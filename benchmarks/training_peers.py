"""Stable-Baselines3 with the papers' networks, on an environment that costs nothing."""

from collections.abc import Callable
from typing import Any

import gymnasium
import numpy as np
import pennylane as qml
import torch
from stable_baselines3 import A2C, PPO
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from stable_baselines3.common.vec_env import DummyVecEnv
from torch import Tensor, nn

from benchmarks.circuit_peers import qnode
from config.rotation import RotationPreset
from config.timing import TimingPreset
from models.circuits import library
from models.circuits.circuit import Circuit

_PPO_ROLLOUT_STEPS = 128


def a2c(preset: TimingPreset, n_inputs: int, quantum: bool) -> A2C:
    """One environment, since more would put more steps between two updates."""
    qubits, width = preset.circuit.qubits, preset.network.width

    def network() -> nn.Module:
        if not quantum:
            return nn.Sequential(nn.Linear(n_inputs, width), nn.Tanh())
        circuit = _torch_layer(library.a3c(qubits, preset.circuit.depth))
        return nn.Sequential(nn.Linear(n_inputs, qubits), nn.Tanh(), circuit, nn.Tanh())

    return A2C(
        "MlpPolicy",
        _Noise((n_inputs,), 3),
        n_steps=preset.a3c.update_weeks,
        use_rms_prop=False,
        policy_kwargs=_policy(network, qubits if quantum else width),
        device="cpu",
    )


def ppo(preset: RotationPreset, n_environments: int) -> PPO:
    """More environments batch the rollout, and leave the updates as they are."""
    window, sectors = preset.rotation.window, len(preset.universe)
    n_features = sectors * len(preset.rotation.features)
    return PPO(
        "MlpPolicy",
        DummyVecEnv([lambda: _Noise((window, n_features), sectors + 1)] * n_environments),
        n_steps=_PPO_ROLLOUT_STEPS // n_environments,
        batch_size=preset.ppo.batch_size,
        n_epochs=preset.ppo.updates,
        ent_coef=preset.ppo.entropy_bonus,
        policy_kwargs=_policy(lambda: _backbone(preset, n_features), preset.backbone.width),
        device="cpu",
    )


def _backbone(preset: RotationPreset, n_features: int) -> nn.Module:
    """Ours, as torch's and PennyLane's stock layers build it."""
    settings, window, qubits = preset.backbone, preset.rotation.window, preset.circuit.qubits
    width, layers, dropout = settings.width, settings.n_layers, settings.dropout_rate
    if settings.name == "qnn":
        circuit = _torch_layer(library.qnn(qubits, preset.circuit.depth))
        angles, widen = nn.Linear(window * n_features, qubits), nn.Linear(qubits, width)
        return nn.Sequential(nn.Flatten(), angles, circuit, widen, nn.Tanh())
    body: nn.Module = nn.LSTM(width, width, layers, batch_first=True, dropout=dropout)
    if settings.name == "transformer":
        layer = nn.TransformerEncoderLayer(
            width, settings.heads, 4 * width, dropout, batch_first=True
        )
        layer.dropout.p = layer.self_attn.dropout = 0.0  # ours drops units in two places, not four
        body = nn.TransformerEncoder(layer, layers)
    return nn.Sequential(nn.Linear(n_features, width), body, _LastStep())


def _torch_layer(circuit: Circuit) -> nn.Module:
    """default.qubit runs a batch at once, which beats lightning.qubit's one row at a time."""
    node = qnode(circuit, "default.qubit", diff_method="backprop")
    layer: nn.Module = qml.qnn.TorchLayer(node, {"weights": (circuit.n_weights,)})
    return layer


def _policy(network: Callable[[], nn.Module], width: int) -> dict[str, Any]:
    """A network each for actor and critic, a linear head on each, and the fused optimiser."""

    class Extractor(BaseFeaturesExtractor):
        def __init__(self, space: gymnasium.Space[Any]) -> None:
            super().__init__(space, width)
            self.network = network()

        def forward(self, observations: Tensor) -> Any:
            return self.network(observations)

    return {
        "features_extractor_class": Extractor,
        "share_features_extractor": False,
        "net_arch": [],
        "optimizer_kwargs": {"fused": True},
    }


class _LastStep(nn.Module):
    def forward(self, steps: Tensor | tuple[Tensor, Any]) -> Tensor:
        return (steps if isinstance(steps, torch.Tensor) else steps[0])[:, -1]


class _Noise(gymnasium.Env[Any, Any]):
    def __init__(self, shape: tuple[int, ...], n_actions: int) -> None:
        self.observation_space = gymnasium.spaces.Box(-np.inf, np.inf, shape)
        self.action_space = gymnasium.spaces.Discrete(n_actions)
        self._seen = self.np_random.standard_normal((16, *shape), np.float32)
        self._step = 0

    def reset(self, **_: Any) -> tuple[Any, dict[str, Any]]:
        return self._seen[0], {}

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        self._step += 1
        return self._seen[self._step % len(self._seen)], float(action == 0), False, False, {}
