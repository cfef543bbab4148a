"""A policy on disk: a folder of safetensors and JSON that appears whole and never changes."""

import hashlib
import tempfile
from datetime import datetime
from pathlib import Path

import safetensors.torch
import torch

from config.errors import PolicyError
from config.files import replacing
from config.home import Home, checked_name
from config.preset import AnyPreset
from models.card import CARD_FILE, IF_DAMAGED, WEIGHTS_FILE, Card, read_card
from models.rotation_policy import RotationPolicy
from models.trained import TrainedPolicy
from portfolio.policy import PolicySpec
from portfolio.rules import RULE_NAMES


def build_policy(spec: PolicySpec, preset: AnyPreset) -> TrainedPolicy:
    """An untrained policy of the preset's shape."""
    if preset.task == "rotation":
        return RotationPolicy(spec, preset)
    from models.timing_policy import TimingPolicy

    return TimingPolicy(spec, preset)


def require_free_name(home: Home, name: str) -> None:
    if checked_name(name, "policy") in RULE_NAMES:
        raise PolicyError(f"{name} is the name of a built-in rule.", "Choose another --name.")
    if (home.policies / name).exists():
        raise PolicyError(
            f"There is already a policy called {name}, and policies never change.",
            "Choose another --name, or leave it out for a fresh one.",
        )


def save_trained(home: Home, policy: TrainedPolicy, card: Card, now: datetime) -> Card:
    """Write the policy under the name on its card, and return the card as it was saved."""
    require_free_name(home, card.spec.name)
    tensors = {key: value.clone() for key, value in policy.network.state_dict().items()}
    weights = safetensors.torch.save({key: value.contiguous() for key, value in tensors.items()})
    card = card.model_copy(update={"saved_at": now, "weights_hash": _hash(weights)})
    files = {WEIGHTS_FILE: weights, CARD_FILE: card.model_dump_json(indent=1).encode()}
    home.policies.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".", dir=home.policies) as outer:
        folder = Path(outer) / card.spec.name
        for file, content in files.items():
            with replacing(folder / file) as scratch:
                scratch.write_bytes(content)
        folder.rename(home.policies / card.spec.name)  # fails if another run took the name
    return card


def load_trained(home: Home, name: str) -> TrainedPolicy:
    card = read_card(home, name)
    path = home.policies / name / WEIGHTS_FILE
    if not path.is_file() or _hash(weights := path.read_bytes()) != card.weights_hash:
        raise PolicyError(
            f"The policy {name} is damaged: its {WEIGHTS_FILE} is missing or has changed.",
            IF_DAMAGED,
        )
    with torch.random.fork_rng():
        policy = build_policy(card.spec, card.preset)
    if policy.features != card.features:
        raise PolicyError(
            f"The policy {name} was trained on {', '.join(card.features)}, "
            f"but its settings now give {', '.join(policy.features)}.",
            IF_DAMAGED,
        )
    try:
        policy.network.load_state_dict(safetensors.torch.load(weights))
    except RuntimeError as error:
        mismatch = str(error).splitlines()[-1].strip()
        raise PolicyError(
            f"The weights of {name} do not fit the settings on its card: {mismatch}", IF_DAMAGED
        ) from None
    return policy


def _hash(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
