"""One fit of the LSTM, the simple forecasts that it is set beside, and their scores."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch.nn.functional import mse_loss

from config.learning import ForecastSettings
from market.index_features import IndexFeatures
from market.store import Floats
from models.card import ForecastScore
from models.forecaster import Forecaster
from models.scaler import Scaler
from training.adam import FlatAdam, flatten
from training.loop import Round, Run, train
from training.repeatable import seeded

MIN_WEEKS = 20
_VALIDATION_SHARE = 0.2
_BATCH_WEEKS = 128
_RIDGE_PENALTY_WEEKS = 100.0  # as if this many further weeks had shown no effect


@dataclass(frozen=True)
class Samples:
    """Week ends, oldest first, with the features up to each and the next week's outcomes."""

    rows: NDArray[np.int64]
    windows: Floats
    targets: Floats

    def take(self, which: slice | NDArray[np.bool_]) -> "Samples":
        return Samples(self.rows[which], self.windows[which], self.targets[which])


class _Regression:
    """Minimises the squared error of standard scores. The last weeks only validate."""

    def __init__(self, forecaster: Forecaster, samples: Samples, learning_rate: float) -> None:
        self._forecaster = forecaster
        self._n_fitted = round((1 - _VALIDATION_SHARE) * len(samples.rows))
        forecaster.input_scaler.fit(samples.windows[: self._n_fitted, -1])
        forecaster.target_scaler.fit(samples.targets[: self._n_fitted])
        self._inputs = forecaster.input_scaler(torch.from_numpy(samples.windows)).float()
        self._targets = forecaster.target_scaler(torch.from_numpy(samples.targets)).float()
        self._weights, self._gradient = flatten(forecaster)
        self._adam = FlatAdam.over(self._weights, learning_rate)

    def train_round(self, number: int) -> Round:
        errors = []
        for batch in torch.randperm(self._n_fitted).split(_BATCH_WEEKS):
            self._gradient[:] = 0
            error = self._error(batch)
            error.backward()
            self._adam.step(self._gradient)
            self._weights[:] = self._adam.weights
            errors.append(error.item())
        return Round(self._n_fitted, [-float(np.mean(errors))])

    @torch.no_grad()
    def validate(self) -> float:
        return -self._error(slice(self._n_fitted, None)).item()

    def state_dict(self) -> dict[str, Any]:
        return self._adam.state_dict()

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self._adam.load_state_dict(state)
        self._weights[:] = self._adam.weights

    def _error(self, which: torch.Tensor | slice) -> torch.Tensor:
        return mse_loss(self._forecaster(self._inputs[which]), self._targets[which])


def fit_forecaster(
    features: IndexFeatures, settings: ForecastSettings, samples: Samples
) -> Forecaster:
    """Always from one seed, so that policies with different seeds can share the result."""
    with seeded(0):
        forecaster = Forecaster(features, settings)
        learner = _Regression(forecaster, samples, settings.learning_rate)
        train([learner], settings.epochs, settings.patience, Run())
    forecaster.zero_grad()
    return forecaster.double()


def rival_forecasts(seen: Samples, ahead: Samples) -> dict[str, Floats]:
    """Next week's return: always up by the size of the mean, and linear in the latest features."""
    scaler = Scaler(seen.windows.shape[-1])
    scaler.fit(seen.windows[:, -1])
    inputs, returns = scaler.scale(seen.windows[:, -1]), seen.targets[:, 0]
    gram = inputs.T @ inputs + _RIDGE_PENALTY_WEEKS * np.eye(inputs.shape[1])
    slopes = np.linalg.solve(gram, inputs.T @ (returns - returns.mean()))
    return {
        "always up": np.full(len(ahead.rows), abs(returns.mean())),
        "ridge": returns.mean() + scaler.scale(ahead.windows[:, -1]) @ slopes,
    }


def score(forecast: Floats, outcome: Floats) -> ForecastScore:
    varies = np.ptp(forecast) > 0 and np.ptp(outcome) > 0
    return ForecastScore(
        weeks=len(outcome),
        rmse=100 * float(np.sqrt(np.mean((forecast - outcome) ** 2))),
        correlation=float(np.corrcoef(forecast, outcome)[0, 1]) if varies else None,
        direction=float(np.mean((forecast > 0) == (outcome > 0))),
    )
