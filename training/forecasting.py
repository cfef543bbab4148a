"""Forecasts for a policy to train on, each made by an LSTM that had seen only earlier weeks."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from config.errors import DataError
from config.learning import Preset
from config.progress import OnProgress
from market.index_features import IndexFeatures
from market.store import Floats
from market.view import Market
from models.card import ForecastScore
from models.forecaster import Forecaster, target_names
from models.market_state import MarketState
from training.forecaster import MIN_WEEKS, Samples, fit_forecaster, rival_forecasts, score

_FIRST_FIT_WEEKS = 104
_PAPER_FIT_SHARE = 0.8


@dataclass(frozen=True)
class Forecasts:
    """The forecaster to deploy, and what was forecast at each close of the market behind it."""

    forecaster: Forecaster
    values: Floats  # days by targets; NaN before the first fit and where inputs were missing
    scores: dict[str, ForecastScore]
    scored_rows: NDArray[np.int64]  # the week ends behind the scores


def forecast_key(preset: Preset) -> str:
    """Presets with one key can share the forecasts from one market, whatever their seeds."""
    if not preset.forecast.enabled:
        return "none"
    shaping = {"market", "forecast", "looks_ahead", "calendar", "history_weeks"}
    return preset.model_dump_json(include=shaping)


def week_end_rows(market: Market, history_weeks: int | None = None) -> NDArray[np.int64]:
    """The rows of the last `history_weeks` week ends, or of all."""
    rows = market.rows(market.calendar.week_ends(market.day(0), market.day(-1)))
    return rows[-history_weeks:] if history_weeks else rows


def how_to_get_more_weeks(preset: Preset) -> str:
    """The remedy for too little to learn from, which the preset's own limit may have caused."""
    limit = f", raise history_weeks from {preset.history_weeks}" if preset.history_weeks else ""
    return f"Import a longer history{limit}, or choose a later --until."


def weekly_samples(preset: Preset, market: Market) -> Samples:
    """Each week end whose window and whose next week's outcomes are all in `market`."""
    features = IndexFeatures(preset.market)
    rows = week_end_rows(market, preset.history_weeks)
    level = market.level[rows, market.columns((features.index,))[0]]
    outcomes = [level[1:] / level[:-1] - 1]
    outcomes += [np.diff(market.series[name].values[rows]) for name in features.series]
    targets = np.stack(outcomes[: len(target_names(features, preset.forecast))], axis=1)
    windows = features.windows(market, rows[:-1], preset.forecast.window_weeks)
    complete = np.isfinite(windows).all(axis=(1, 2)) & np.isfinite(targets).all(axis=1)
    return Samples(rows[:-1], windows, targets).take(complete)


def fit_forecasts(
    preset: Preset, market: Market, on_progress: OnProgress | None = None
) -> Forecasts | None:
    """Walk forward through `market`, refitting as settings say. None if no forecast is wanted.

    A preset that looks ahead fits once, on the first weeks, and forecasts those weeks too.
    """
    features, settings = IndexFeatures(preset.market), preset.forecast
    if not (settings.enabled and features.names):
        return None
    samples = weekly_samples(preset, market)
    cuts = _cuts(preset, len(samples.rows))
    if not cuts or cuts[0] < MIN_WEEKS:
        raise DataError(
            f"Only {len(samples.rows)} weeks have every feature, which is too few to fit a "
            f"forecaster. The scarcest feature is {features.scarcest(market)}.",
            f"{how_to_get_more_weeks(preset)} Or add --set forecast=false.",
        )
    windows = features.windows(market, np.arange(len(market.days)), settings.window_weeks)
    values = np.full((len(windows), samples.targets.shape[1]), np.nan)
    starts = [0] if preset.looks_ahead else samples.rows[cuts].tolist()
    # Deployment takes one more fit, on every week.
    sizes = cuts if preset.looks_ahead else [*cuts, len(samples.rows)]
    forecasters = []
    for size in sizes:
        forecasters.append(fit_forecaster(features, settings, samples.take(slice(size))))
        if on_progress:
            on_progress("Fitting the forecaster", len(forecasters), len(sizes))
    for forecaster, start, stop in zip(forecasters, starts, [*starts[1:], None], strict=False):
        values[start:stop] = forecaster.predict(windows[start:stop])

    unseen = samples.take(slice(cuts[0], None))
    rivals = {"lstm": values[unseen.rows, 0], **_rivals(samples, cuts)}
    scores = {name: score(forecast, unseen.targets[:, 0]) for name, forecast in rivals.items()}
    return Forecasts(forecasters[-1], values, scores, unseen.rows)


def fit_state(
    state: MarketState, market: Market, forecasts: Forecasts | None, train_rows: NDArray[np.int64]
) -> Floats:
    """Give `state` its forecaster and scaler, and return its scaled values at every close.

    Before the first forecast, the policy sees the mean outcome. Missing features stay NaN.
    """
    values = state.features.daily(market)
    if state.forecaster:
        if forecasts is None or len(forecasts.values) != len(values):
            raise ValueError("The forecasts must come from fit_forecasts on this same market.")
        state.forecaster.load_state_dict(forecasts.forecaster.state_dict())
        values = np.hstack([values, forecasts.values])
    state.scaler.fit(values[train_rows])
    forecast_columns = slice(len(state.features.names), None)
    if state.forecaster:
        # In units of what is forecast. By their own spread, forecasts that say little would be
        # blown up, and the small shift from one fit to the next would swamp the other inputs.
        state.scaler.mean[forecast_columns] = state.forecaster.target_scaler.mean
        state.scaler.spread[forecast_columns] = state.forecaster.target_scaler.spread
    scaled = state.scaler.scale(values)
    np.nan_to_num(scaled[:, forecast_columns], copy=False)
    return scaled


def _cuts(preset: Preset, n_weeks: int) -> list[int]:
    """How many weeks each fit sees. Counted from the first, so later data moves none of them."""
    if preset.looks_ahead:
        return [int(_PAPER_FIT_SHARE * n_weeks)]
    first = min(_FIRST_FIT_WEEKS, preset.forecast.refit_weeks)
    return list(range(first, n_weeks - 1, preset.forecast.refit_weeks))


def _rivals(samples: Samples, cuts: list[int]) -> dict[str, Floats]:
    """Each is refitted when the LSTM is."""
    parts = [
        rival_forecasts(samples.take(slice(cut)), samples.take(slice(cut, stop)))
        for cut, stop in zip(cuts, [*cuts[1:], None], strict=True)
    ]
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
