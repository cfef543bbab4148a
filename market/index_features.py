"""Features of the whole market, from one index and from macro series. A name is its recipe."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from config.errors import SettingsError
from config.learning import MarketInputs
from market.rolling import lagged, log_return, rolling_mean, volatility
from market.store import Floats
from market.view import Market

DAYS_A_WEEK = 5
_FLOOR = 1e-3  # under a logarithm, so that a flat month is not minus infinity


# Each takes the number of days, then each named series, or else the index's level.
_RECIPES: dict[str, Callable[..., Floats]] = {
    "price": lambda _, level: level,
    "return_{N}_days": lambda days, level: log_return(level, days),
    "above_{N}_day_mean": lambda days, level: np.log(level / rolling_mean(level, days)),
    "volatility_{N}_days": lambda days, level: volatility(level, days),
    "log_volatility_{N}_days": lambda days, level: np.log(volatility(level, days) + _FLOOR),
    "{S}": lambda _, values: values,
    "log_{S}": lambda _, values: np.log(values),
    "{S}_change_{N}_days": lambda days, values: values - lagged(values, days),
    "{S}_minus_{S}": lambda _, first, second: first - second,
}
_BLANKS = {"N": r"(?P<days>[2-9]|[1-9]\d{1,3})", "S": r"([A-Z][A-Z0-9._-]*)"}


@dataclass(frozen=True)
class _Feature:
    form: str
    days: int
    series: tuple[str, ...]


def _parse(name: str) -> _Feature:
    for form in _RECIPES:
        if match := re.fullmatch(form.format(**_BLANKS), name):
            series = tuple(group for group in match.groups() if not group.isdigit())
            return _Feature(form, int(match.groupdict().get("days", 0)), series)
    forms = ", ".join(form.format(N="N", S="SERIES") for form in _RECIPES)
    raise SettingsError(
        f"{name!r} is not a feature.",
        f"Use one of the forms {forms}, with N from 2 to 9999 and SERIES in capitals.",
    )


class IndexFeatures:
    """The features that the settings name."""

    def __init__(self, inputs: MarketInputs) -> None:
        parsed = {name: _parse(name) for name in inputs.features}
        self._features = {
            name: feature for name, feature in parsed.items() if inputs.macro or not feature.series
        }
        if parsed and not self._features:
            raise SettingsError(
                "market.macro is false, and every feature reads a macro series.",
                "Add a price feature, such as return_21_days, to market.features.",
            )
        self.index = inputs.index
        self.names = tuple(self._features)
        self.series = tuple(dict.fromkeys(s for f in self._features.values() for s in f.series))
        self.look_back_days = max((f.days for f in self._features.values()), default=0)

    def daily(self, market: Market) -> Floats:
        """Days by features, with NaN where a feature's inputs are not all there."""
        table = np.empty((len(market.days), len(self.names)))
        for column, feature in enumerate(self._features.values()):
            inputs = [market.series[name].values for name in feature.series]
            inputs = inputs or [market.level[:, market.columns((self.index,))[0]]]
            with np.errstate(divide="ignore", invalid="ignore"):
                table[:, column] = _RECIPES[feature.form](feature.days, *inputs)
        return np.where(np.isfinite(table), table, np.nan)

    def windows(self, market: Market, rows: NDArray[np.int64], weeks: int) -> Floats:
        """Rows by weeks by features: each row's features, after those of earlier weeks."""
        wanted = rows[:, None] - DAYS_A_WEEK * np.arange(weeks)[::-1]
        start = max(int(wanted.min(initial=len(market.days))) - self.look_back_days, 0)
        table = self.daily(market.between(start, int(rows.max(initial=0)) + 1))
        return np.where(wanted[..., None] >= 0, table[(wanted - start).clip(0)], np.nan)

    def incomplete(self, window: Floats) -> Sequence[str]:
        """The features with a value missing from one row's window."""
        return [self.names[column] for column in np.flatnonzero(np.isnan(window).any(axis=0))]

    def scarcest(self, market: Market) -> str:
        """The feature that is known on the fewest days, to blame for a short history."""
        return self.names[int(np.isnan(self.daily(market)).sum(axis=0).argmax())]
