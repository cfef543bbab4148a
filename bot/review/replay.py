"""Deciding again from what the ledger stored, to prove that a decision is the policy's own."""

import functools
import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from datetime import date
from typing import Literal

import numpy as np

from bot.ledger.decisions import Details
from bot.ledger.observations import unpack
from bot.review.queries import ListedDecision
from config.errors import DataError, PolicyError
from config.home import Home
from config.settings import Settings
from market.store import Store
from models.catalog import load_policy
from portfolio.policy import Blocked, Decision, Observation, Policy, PolicySpec, market_for
from reports.wording import count, holdings, listed, significant

# Another processor, or prices re-adjusted for a split, moves the last digits.
_RELATIVE, _ABSOLUTE = 1e-6, 1e-7
_NUMBERS = ("inputs", "forecast", "probabilities", "scores")


@dataclass(frozen=True)
class Replay:
    """`result` rests on the stored inputs alone. `data` says whether the store still gives them."""

    date: date
    book: str
    policy: str
    result: Literal["confirmed", "differs", "failed", "no decision"]
    remark: str
    weights: dict[str, float] | None = None  # as replayed, before limits
    data: Literal["unchanged", "revised", "unknown"] = "unknown"
    data_remark: str = ""
    revised: dict[str, tuple[float, float]] = field(default_factory=dict)  # inputs: then, now

    @property
    def ok(self) -> bool:
        return self.result in ("confirmed", "no decision")


def stored_policy(home: Home, details: Details) -> Policy:
    return load_policy(home, PolicySpec.model_validate(details.spec))


def stored_observation(decision: ListedDecision, details: Details) -> Observation:
    return unpack(decision.date, details.dated, details.arrays)


def replay_decisions(
    home: Home, settings: Settings, stored: Iterable[tuple[ListedDecision, Details | None]]
) -> list[Replay]:
    """One result for each, in order."""
    replays = []
    players: dict[str, _Player] = {}
    for row, details in stored:
        if details is None:
            remark = f"There is nothing to replay, as the week was {row.status}."
            replays.append(Replay(row.date, row.book, row.policy, "no decision", remark))
            continue
        try:
            if (key := repr(details.spec)) not in players:
                players[key] = _Player(stored_policy(home, details), Store(home.data), settings)
        except PolicyError as error:
            replays.append(_failed(row, str(error)))
            continue
        replays.append(_replay(players[key].policy, row, details, players[key].observe(row.date)))
    return replays


def tally(replays: Sequence[Replay]) -> str:
    results = Counter(one.result for one in replays)
    said = ", ".join(f"{n:,} {result}" for result, n in results.items())
    revised = sum(one.data == "revised" for one in replays)
    return f"{count(len(replays), 'week')}: {said}. Inputs were revised since for {revised:,}."


class _Player:
    """A policy, and its market as the store has it today."""

    def __init__(self, policy: Policy, store: Store, settings: Settings) -> None:
        self.policy = policy
        self._load = functools.cache(lambda: market_for(policy.spec, store, settings))

    def observe(self, day: date) -> Observation | Blocked:
        try:
            return self.policy.observe(self._load(), [day])[0]
        except DataError as error:
            return Blocked(day, error.cause)


def _replay(
    policy: Policy, row: ListedDecision, details: Details, today: Observation | Blocked
) -> Replay:
    then = stored_observation(row, details)
    try:
        (again,) = policy.decide([then], details.prior_state)
    except (KeyError, ValueError, IndexError, RuntimeError):
        return _failed(row, f"The stored inputs do not fit the policy now called {row.policy}.")
    remark = f"The stored inputs give {holdings(again.weights)}."
    confirmed = Replay(row.date, row.book, row.policy, "confirmed", remark, again.weights)
    if differing := _differences(again, row, details):
        remark += (
            f" The ledger has {holdings(row.weights)}, and the {listed(differing)} differ: "
            "the policy or the ledger has changed since."
        )
        return replace(confirmed, result="differs", remark=remark)
    if isinstance(today, Blocked):
        remark = f"Today's data cannot be compared with them: {today.reason.rstrip('.')}."
        return replace(confirmed, data_remark=remark)
    if _same_inputs(then, today):
        return replace(
            confirmed, data="unchanged", data_remark="Today's data gives the same inputs."
        )
    (now,) = policy.decide([today], details.prior_state)
    revised = _changes(again.reasons.inputs, now.reasons.inputs)
    remark = _revision(revised, then, today, again, now)
    return replace(confirmed, data="revised", data_remark=remark, revised=revised)


def _differences(again: Decision, row: ListedDecision, details: Details) -> list[str]:
    reasons = asdict(again.reasons)
    targets = [row.policy_weights] if row.limits_applied else [row.policy_weights, row.weights]
    pairs = [("weights", again.weights, target) for target in targets]
    pairs += [(name, reasons[name], details.reasons[name]) for name in _NUMBERS]
    differing = [name for name, a, b in pairs if a.keys() != b.keys() or _changes(a, b)]
    return list(dict.fromkeys(differing))


def _revision(
    revised: Mapping[str, tuple[float, float]],
    then: Observation,
    today: Observation,
    decided: Decision,
    now: Decision,
) -> str:
    what = [
        f"{name} was {significant(a)}, now {significant(b)}" for name, (a, b) in revised.items()
    ]
    what += [
        f"{name} now has a value dated {day}"
        for name, day in today.dated.items()
        if then.dated.get(name) != day
    ]
    same = now.weights.keys() == decided.weights.keys() and not _changes(
        now.weights, decided.weights
    )
    return (
        "The data has been revised since"
        + (f" ({'; '.join(what[:4])}{'; and more' * (len(what) > 4)})" if what else "")
        + (". It would choose the same" if same else f". It would choose {holdings(now.weights)}")
        + " on today's data."
    )


def _same_inputs(then: Observation, today: Observation) -> bool:
    return then.dated == today.dated and all(
        values.shape == today.arrays[name].shape
        and np.allclose(values, today.arrays[name], _RELATIVE, _ABSOLUTE, equal_nan=True)
        for name, values in then.arrays.items()
    )


def _changes(a: Mapping[str, float], b: Mapping[str, float]) -> dict[str, tuple[float, float]]:
    return {
        name: (a[name], b[name])
        for name in a
        if name in b and not math.isclose(a[name], b[name], rel_tol=_RELATIVE, abs_tol=_ABSOLUTE)
    }


def _failed(row: ListedDecision, reason: str) -> Replay:
    return Replay(row.date, row.book, row.policy, "failed", reason)
