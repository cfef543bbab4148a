"""From a market to the tapes that a rotation policy trains and validates on."""

from datetime import timedelta

import numpy as np

from config.errors import DataError
from config.rotation import RotationPreset
from config.trading import Costs
from envs.rotation import RotationTape
from envs.rotation_rewards import MISS, PERCENT, payoffs, total_return_prices
from market.sector_features import capital_shares
from market.view import Market
from models.rotation_policy import RotationPolicy
from portfolio.sector_inputs import Indices, days_of_history, has_prices, sector_inputs
from training.forecasting import Forecasts, fit_state, how_to_get_more_weeks

MIN_STEPS = 26


def fit_tapes(
    policy: RotationPolicy,
    preset: RotationPreset,
    market: Market,
    forecasts: Forecasts | None,
    costs: Costs,
) -> tuple[RotationTape, RotationTape]:
    """The training and validation steps, with the policy's scalers fitted to the former."""
    universe, rotation, network = policy.spec.universe, preset.rotation, policy.network
    _require_inputs(preset, market, universe)
    rows = _decision_rows(preset, market)
    _require_steps(len(rows) - 1, preset, market)
    sectors = sector_inputs(market, universe, rotation, rows[:-1])
    # A step teaches nothing unless something is left over after picking.
    has_choice = sectors.eligible.sum(axis=1) > preset.top
    _require_steps(int(has_choice.sum()), preset, market)
    known = np.isfinite(network.state.features.daily(market)[rows[:-1]])
    usable = np.flatnonzero(has_choice & known.all(axis=1))
    _require_steps(len(usable), preset, market)
    training, validation = np.split(
        usable, [len(usable) - int(preset.ppo.validation_share * len(usable))]
    )
    state = fit_state(network.state, market, forecasts, rows[training])[rows[:-1]]
    if network.scaler is not None:
        network.scaler.fit(sectors.table[sectors.windows[training, -1]].reshape(len(training), -1))

    at_open = not preset.looks_ahead
    fill_prices = total_return_prices(market, universe, at_open)[rows + at_open]
    eligible = sectors.eligible
    paid = payoffs(market, universe, rotation, preset.top, rows, fill_prices, eligible)
    if rotation.scorer == "joint":
        dummy = ((0, 0), (0, 1))
        eligible = np.pad(eligible, dummy, constant_values=True)
        paid = np.pad(paid, dummy, constant_values=MISS if rotation.reward == "leaders" else 0.0)
    tape = RotationTape(
        days=market.days[rows[:-1]],
        table=network.scaled(sectors.table),
        windows=sectors.windows,
        state=state,
        eligible=eligible,
        payoffs=paid,
        cost=0.0 if rotation.reward == "leaders" else PERCENT * costs.rate,
        draws=rotation.draws or preset.top,
    )
    return tape.part(training), tape.part(validation)


def _decision_rows(preset: RotationPreset, market: Market) -> Indices:
    """Every close whose decision is filled within the market. The last only ends a step."""
    first, last = market.day(0), market.day(-1)
    if preset.history_weeks:
        first = last - timedelta(weeks=min(preset.history_weeks, (last - first).days // 7))
    if preset.rotation.step == "week":
        rows = market.rows(market.calendar.week_ends(first, last))
    else:
        rows = np.flatnonzero(market.days >= np.datetime64(first))
    return rows if preset.looks_ahead else rows[rows < len(market.days) - 1]


def _require_inputs(preset: RotationPreset, market: Market, universe: tuple[str, ...]) -> None:
    rotation = preset.rotation
    if not has_prices(market, universe) and rotation.reward != "leaders":
        raise DataError(
            f"The universe has no prices up to {market.day(-1)}, and so no returns to learn from.",
            "Import prices, or train paper-ppo, which can learn from shares alone.",
        )
    needs_shares = rotation.reward == "leaders" or "capital_share" in rotation.features
    if needs_shares and np.isnan(capital_shares(market, universe, rotation.share_of)).all():
        raise DataError(
            f"Capital share is a share of {rotation.share_of}, which the universe's data lacks.",
            "Import data that has it, or change rotation.share_of.",
        )


def _require_steps(count: int, preset: RotationPreset, market: Market) -> None:
    if count < MIN_STEPS:
        raise DataError(
            f"Only {max(count, 0)} {preset.rotation.step}s up to {market.day(-1)} can be trained "
            f"on, and {MIN_STEPS} are needed. Each needs more than {preset.top} sectors with "
            f"{days_of_history(preset.rotation)} trading days of history, and the market's state.",
            f"{how_to_get_more_weeks(preset)} If they do not trade on "
            f"{preset.calendar}, name their exchange, as in --set calendar=XTAI.",
        )
