from datetime import date

import numpy as np
import pytest

from config.preset import load_preset
from tests.kit.market import scramble_after, write_market
from tests.kit.timing import SIGNAL_SETTINGS, write_signal
from training import pipeline
from training.forecaster import score
from training.forecasting import fit_forecasts, forecast_key

ON_SIGNAL = {"market.features": "SIGNAL,return_21_days", "forecast.patience": 10}


def forecast(store, overrides=(), name="index"):
    preset = load_preset(name, SIGNAL_SETTINGS, overrides)
    preset, market = pipeline.load_data(preset, store, SIGNAL_SETTINGS)
    return fit_forecasts(preset, market), market


def test_the_lstm_and_ridge_find_a_planted_signal_and_always_up_does_not(store):
    write_signal(store, 0.004)
    scores = forecast(store, ON_SIGNAL)[0].scores
    assert min(scores["lstm"].correlation, scores["ridge"].correlation) > 0.5
    assert scores["lstm"].direction > 0.7 > 0.56 > scores["always up"].direction
    assert scores["lstm"].rmse < 0.85 * scores["always up"].rmse


def test_noise_is_not_forecast(store):
    write_signal(store, 0.0)
    scores = forecast(store, ON_SIGNAL)[0].scores
    assert abs(scores["lstm"].correlation) < 0.1
    assert scores["lstm"].rmse > 0.99 * scores["always up"].rmse


def test_no_forecast_depends_on_a_later_day_even_at_a_refit(store):
    write_market(store)
    before, market = forecast(store, {"forecast.macro_changes": True})
    assert before.forecaster.names[:2] == ("next_week_return", "next_week_VIXCLS_change")
    refit = before.scored_rows[156]
    scramble_after(store, market.day(refit))
    after, _ = forecast(store, {"forecast.macro_changes": True})
    np.testing.assert_array_equal(before.values[: refit + 1], after.values[: refit + 1])
    assert (before.values[refit + 1] != after.values[refit + 1]).all()
    assert np.isnan(before.values[: before.scored_rows[0]]).all()


def test_the_papers_forecaster_is_scored_only_on_weeks_it_did_not_fit(store):
    write_market(store, ["^GSPC"], last=date(2024, 4, 30))
    forecasts, market = forecast(store, {"forecast.epochs": 2}, "paper-a3c")
    assert forecasts.scores["lstm"].weeks == 24
    assert np.isfinite(forecasts.values[market.row(date(2022, 1, 7))]).all()


def test_scores_by_hand():
    scored = score(np.array([0.01, 0.01, -0.01, -0.01]), np.array([0.03, -0.01, 0.01, -0.03]))
    assert (scored.weeks, scored.direction) == (4, 0.5)
    assert (scored.rmse, scored.correlation) == pytest.approx((2.0, 5**-0.5))
    assert score(np.ones(3), np.array([1.0, 2.0, 3.0])).correlation is None


def test_presets_share_forecasts_unless_a_setting_shapes_them():
    def key(*overrides):
        return forecast_key(load_preset("index", SIGNAL_SETTINGS, overrides))

    assert key() == key("circuit=classical", "a3c.episodes=5")
    assert len({key(), key("market.macro=false"), key("forecast.width=4"), key("forecast=no")}) == 4
