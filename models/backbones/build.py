"""The one way to make a backbone."""

from collections.abc import Callable

from torch import nn

from config.backbone import BackboneName, BackboneSettings
from config.circuit import CircuitSettings
from models.backbones.lstm import Lstm
from models.backbones.qasa import qasa
from models.backbones.qnn import Qnn
from models.backbones.qrwkv import Qrwkv
from models.backbones.transformer import transformer

PAPER_CIRCUIT = CircuitSettings(qubits=4, depth=2)

_BUILDERS: dict[
    BackboneName, Callable[[BackboneSettings, int, int, CircuitSettings], nn.Module]
] = {
    "lstm": Lstm,
    "transformer": transformer,
    "qnn": Qnn,
    "qrwkv": Qrwkv,
    "qasa": qasa,
}


def build_backbone(
    settings: BackboneSettings,
    n_features: int,
    window: int,
    circuit: CircuitSettings = PAPER_CIRCUIT,
) -> nn.Module:
    """A module from `(batch, window, n_features)`, oldest step first, to `(batch, width)`.

    Its first weights come from torch's generator. The classical backbones ignore `circuit`.
    """
    return _BUILDERS[settings.name](settings, n_features, window, circuit)
