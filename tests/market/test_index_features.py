from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from config.errors import SettingsError
from config.learning import MarketInputs
from config.preset import load_preset
from config.settings import Settings
from market.calendar import Calendar
from market.index_features import IndexFeatures
from market.loading import load_market
from tests.kit.market import SERIES_LEVELS, write_market

DEFAULTS = IndexFeatures(load_preset("index", Settings()).market)


@pytest.fixture
def market(store):
    write_market(store)
    return load_market(store, Settings(), Calendar(), ["SPY"], list(SERIES_LEVELS))


def test_each_form_agrees_with_pandas(market):
    level = pd.Series(market.level[:, 0])
    two, ten = (pd.Series(market.series[name].values) for name in ("DGS2", "DGS10"))
    volatility = np.log(level).diff().rolling(20).std() * 252**0.5
    expected = {
        "price": level,
        "return_21_days": np.log(level).diff(21),
        "above_50_day_mean": np.log(level / level.rolling(50).mean()),
        "volatility_20_days": volatility,
        "log_volatility_20_days": np.log(volatility + 1e-3),
        "DGS2": two,
        "log_DGS2": np.log(two),
        "DGS2_change_5_days": two.diff(5),
        "DGS10_minus_DGS2": ten - two,
    }
    features = IndexFeatures(MarketInputs(features=tuple(expected)))
    assert features.series == ("DGS2", "DGS10")
    np.testing.assert_allclose(features.daily(market), pd.DataFrame(expected), atol=1e-9)


def test_default_features_ignore_the_price_scale_and_distant_history(market):
    changed = replace(market, level=market.level * 7).between(1000, len(market.days))
    np.testing.assert_allclose(
        DEFAULTS.daily(changed)[200:], DEFAULTS.daily(market)[1200:], atol=1e-9
    )


def test_a_window_steps_back_by_weeks_and_is_missing_before_the_data(market):
    early, late = DEFAULTS.windows(market, np.array([3, 900]), 3)
    np.testing.assert_allclose(late, DEFAULTS.daily(market)[[890, 895, 900]])
    np.testing.assert_allclose(DEFAULTS.windows(market, np.array([900]), 3)[0], late, atol=1e-9)
    assert (DEFAULTS.incomplete(early), DEFAULTS.incomplete(late)) == (list(DEFAULTS.names), [])


def test_without_macro_only_price_features_remain():
    features = IndexFeatures(MarketInputs(features=("price", "log_VIXCLS"), macro=False))
    assert (features.names, features.series) == (("price",), ())
    with pytest.raises(SettingsError, match="Add a price feature"):
        IndexFeatures(MarketInputs(features=("VIXCLS",), macro=False))


@pytest.mark.parametrize("name", ["momentum", "return_0_days", "volatility_1_days"])
def test_an_unknown_feature_is_refused_with_the_forms(name):
    with pytest.raises(SettingsError, match="above_N_day_mean"):
        IndexFeatures(MarketInputs(features=(name,)))
