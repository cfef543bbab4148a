"""A trained rotation policy: score every sector, and hold the best few equally."""

from collections.abc import Sequence
from datetime import date

import numpy as np
import torch
from torch import Tensor, nn

from config.errors import DataError, PolicyError
from config.rotation import RotationPreset
from market.sector_features import against_peers
from market.store import Floats
from market.view import Market
from models.attribution import integrated_gradients
from models.market_state import MarketState
from models.rotation_networks import JointScorer, SharedScorer
from models.scaler import Scaler
from portfolio.actions import equal_weights, ranked
from portfolio.baskets import holdings_along
from portfolio.policy import Blocked, Decision, Observation, PolicySpec, Reasons, State
from portfolio.readiness import input_dates, thin_universe
from portfolio.sector_inputs import Mask, has_prices, sector_inputs

_SECTORS_A_PASS = 4096  # bounds the memory of a long backtest, and stays in cache


class RotationNetwork(nn.Module):
    """The members of the ensemble, and what turns an observation into their inputs."""

    def __init__(self, preset: RotationPreset, n_sectors: int) -> None:
        super().__init__()
        rotation, shared = preset.rotation, preset.rotation.scorer == "shared"
        self.state = MarketState(preset)
        self.scaler = None if shared else Scaler(n_sectors * len(rotation.features))
        n_state = len(self.state.names)
        self.members = nn.ModuleList(
            SharedScorer(preset, n_state) if shared else JointScorer(preset, n_sectors, n_state)
            for _ in range(rotation.members)
        )

    def scaled(self, sectors: Floats) -> Floats:
        """Against peers on the day or, for a joint scorer, against the sector's own training days.

        An unknown feature reads as average. Its sector is masked, so it is never picked on that.
        """
        if self.scaler is None:
            return np.nan_to_num(against_peers(sectors))
        in_a_row = sectors.reshape(*sectors.shape[:-2], -1)
        return np.nan_to_num(self.scaler.scale(in_a_row)).reshape(sectors.shape)

    def forward(self, sectors: Tensor, state: Tensor) -> tuple[Tensor, Tensor]:
        """Scores and hold bonuses as `(members, steps, sectors)`, without the dummy class."""
        outputs = zip(*(member(sectors, state) for member in self.members), strict=True)
        plain, bonus = (torch.stack(part)[..., : sectors.shape[2]] for part in outputs)
        return plain, bonus


class RotationPolicy:
    """Its state is what it chose last, and what each member would have chosen alone."""

    def __init__(self, spec: PolicySpec, preset: RotationPreset) -> None:
        self.spec, self._preset = spec, preset
        # In float64, rounding cannot reorder picks between one day alone and many at once.
        self.network = RotationNetwork(preset, len(spec.universe)).double().eval()
        self._sector_features = tuple(f"sector_{name}" for name in preset.rotation.features)
        self.features = self._sector_features + self.network.state.names

    def observe(self, market: Market, days: Sequence[date]) -> list[Observation | Blocked]:
        universe, state = self.spec.universe, self.network.state
        if not has_prices(market, universe):
            raise DataError(
                f"The sectors of {self.spec.name} have no prices, so it has no returns to test.",
                "Shares alone give a training reward, which `ketfolio policies show` has.",
            )
        rows = market.rows(list(days))
        sectors = sector_inputs(market, universe, self._preset.rotation, rows)
        seen: list[Observation | Blocked] = []
        for day, row, window, eligible, market_window in zip(
            days, rows.tolist(), sectors.windows, sectors.eligible, state.windows(market, rows),
            strict=True,
        ):  # fmt: skip
            thin = thin_universe(market, row, universe, int(eligible.sum()), self._preset.top)
            if problem := thin or state.problem(market, row, market_window):
                seen.append(Blocked(day, problem))
                continue
            arrays = {
                "sectors": sectors.table[window],
                "eligible": eligible.astype(np.float64),
                "market": market_window,
            }
            dated = input_dates(market, row, universe) | state.dated(market, row)
            seen.append(Observation(day, arrays, dated))
        return seen

    def decide(self, observations: Sequence[Observation], state: State) -> list[Decision]:
        size = max(1, _SECTORS_A_PASS // len(self.spec.universe))
        decisions: list[Decision] = []
        for start in range(0, len(observations), size):
            decisions += self._decide_together(observations[start : start + size], state)
            state = decisions[-1].state
        return decisions

    def attribute(self, observation: Observation, state: State) -> dict[str, float]:
        """Each input's share of the lead that the picks' mean score has over the other sectors'."""
        (decision,) = self.decide([observation], state)
        picked = np.isin(self.spec.universe, list(decision.weights))
        others = (observation.arrays["eligible"] > 0) & ~picked
        contrast = torch.from_numpy(picked / picked.sum() - others / max(others.sum(), 1))
        sectors = self.network.scaled(observation.arrays["sectors"])
        values = self.network.state.values(observation.arrays["market"][None])
        parts = (sectors, self.network.state.scaler.scale(values)[0], self._held(state))
        sizes = [part.size for part in parts]

        def lead(inputs: Tensor) -> Tensor:
            of_sectors, of_market, held = inputs.split(sizes, dim=1)
            plain, bonus = self.network(of_sectors.unflatten(1, sectors.shape), of_market)
            scores: Tensor = plain + bonus * held.unflatten(1, parts[2].shape).transpose(0, 1)
            return scores.mean(dim=0) @ contrast

        shares = integrated_gradients(lead, np.concatenate([part.ravel() for part in parts]))
        of_sectors, of_market, of_held = np.split(shares, np.cumsum(sizes)[:-1])
        totals = [*of_sectors.reshape(sectors.shape).sum(axis=(0, 1)), *of_market, of_held.sum()]
        return dict(zip((*self.features, "already_held"), map(float, totals), strict=True))

    def _decide_together(self, observations: Sequence[Observation], state: State) -> list[Decision]:
        network, top = self.network, self._preset.top
        sectors, eligible, windows = (
            np.stack([one.arrays[name] for one in observations])
            for name in ("sectors", "eligible", "market")
        )
        values = network.state.values(windows)
        inputs = (network.scaled(sectors), network.state.scaler.scale(values))
        with torch.no_grad():
            plain, bonus = (part.numpy() for part in network(*map(torch.from_numpy, inputs)))
        if not np.isfinite(plain + bonus).all():  # no ranking would read as "sell everything"
            raise PolicyError(
                f"{self.spec.name} gives scores that are not numbers.", "Train it again."
            )
        plain = np.where(eligible > 0, plain, -np.inf)
        members = zip(plain, bonus, self._held(state), strict=True)
        held = np.stack([holdings_along(one, more, top, start) for one, more, start in members])
        scores = np.where(eligible > 0, (plain + bonus * held[:, :-1]).mean(axis=0), np.nan)

        symbols, decisions = np.array(self.spec.universe), []
        for step, observation in enumerate(observations):
            ranking = ranked(self.spec.universe, scores[step])
            weights = equal_weights(list(ranking)[:top])
            of_picks = sectors[step, -1, [symbol in weights for symbol in self.spec.universe]]
            seen = dict(zip(self._sector_features, of_picks.mean(axis=0).tolist(), strict=True))
            of_market, forecast = network.state.named(values[step])
            summary = _summary(list(weights), state.get("held", []), len(ranking))
            reasons = Reasons(summary, seen | of_market, forecast, scores=ranking)
            by_member = [sorted(symbols[mask].tolist()) for mask in held[:, step + 1]]
            state = {"held": list(weights), "members": by_member}
            decisions.append(Decision(observation.day, weights, reasons, state))
        return decisions

    def _held(self, state: State) -> Mask:
        baskets = state.get("members") or [[]] * len(self.network.members)
        return np.array([np.isin(self.spec.universe, basket) for basket in baskets])


def _summary(picks: list[str], before: list[str], n_eligible: int) -> str:
    hold = f"Hold the best {len(picks)} of {n_eligible}"
    if not before:
        return hold
    entering = ", ".join(symbol for symbol in picks if symbol not in before)
    leaving = ", ".join(symbol for symbol in before if symbol not in picks)
    return f"{hold}: {entering} in, {leaving} out" if entering else f"{hold}: no change"
