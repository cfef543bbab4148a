"""A result beside its baselines, and what may be said about it in plain words."""

from dataclasses import asdict, dataclass, field
from datetime import date
from itertools import groupby
from typing import Any, NamedTuple

import pandas as pd

from reports.degeneracy import degeneracy
from reports.performance import (
    MIN_WEEKS_TO_ANNUALISE,
    Headline,
    can_annualise,
    shown_headline,
    weekly_values,
    years_of,
)
from reports.uncertainty import CONFIDENCE, Interval, sharpe_difference, span
from reports.wording import change, count, listed, number, percent

HEADLINE_COLUMNS = ("Return", "CAGR", "Volatility", "Sharpe", "Max drawdown")


class Period(NamedTuple):
    """A stretch from one close to another, which either did or did not shape the policy."""

    first: date
    last: date
    trained_on: bool


@dataclass(frozen=True)
class Comparison:
    """Every frame has the same dates, and the columns `growth` and `cash_growth`."""

    name: str
    daily: pd.DataFrame
    baselines: dict[str, pd.DataFrame]  # the main one first
    periods: list[Period] = field(default_factory=list)

    @property
    def frames(self) -> dict[str, pd.DataFrame]:
        return {self.name: self.daily, **self.baselines}

    @property
    def n_weeks(self) -> int:
        return len(weekly_values(self.daily)) - 1

    @property
    def length(self) -> str:
        days, years = (self.daily.index[-1] - self.daily.index[0]).days, years_of(self.daily)
        if days < 7:
            return count(days, "day")
        return f"{years:.1f} years" if years >= 2 else count(round(days / 7), "week")

    @property
    def trained_on(self) -> bool:
        return any(period.trained_on for period in self.periods)

    def during(self, period: Period) -> "Comparison":
        days = slice(pd.Timestamp(period.first), pd.Timestamp(period.last))
        baselines = {name: daily.loc[days] for name, daily in self.baselines.items()}
        return Comparison(self.name, self.daily.loc[days], baselines, [period])

    def judged(self) -> "Comparison":
        """The part that a verdict may rest on: the weeks since training, where there are any."""
        unseen = [period for period in self.periods if not period.trained_on]
        return self.during(unseen[-1]) if unseen and self.trained_on else self

    def headlines(self) -> dict[str, Headline]:
        return {name: shown_headline(daily) for name, daily in self.frames.items()}

    def rows(self) -> list[list[str]]:
        """A name, then HEADLINE_COLUMNS."""
        return [[name, *headline_cells(figures)] for name, figures in self.headlines().items()]

    def interval(self) -> Interval | None:
        """The Sharpe ratio less the main baseline's."""
        main = next(iter(self.baselines.values()), None)
        if main is None or shown_headline(self.daily).sharpe is None:
            return None
        return sharpe_difference(self.daily, main)

    def as_json(self) -> dict[str, Any]:
        own, *_ = figures = [asdict(one) for one in self.headlines().values()]
        dates = {"from": self.daily.index[0].date(), "to": self.daily.index[-1].date()}
        return {**dates, **own, "baselines": dict(zip(self.baselines, figures[1:], strict=True))}


def headline_cells(figures: Headline) -> list[str]:
    """The text under HEADLINE_COLUMNS."""
    return [
        change(figures.total_return),
        percent(figures.cagr, 2),
        percent(figures.volatility),
        number(figures.sharpe),
        percent(figures.max_drawdown),
    ]


def periods_of(trained_on: list[tuple[date, bool]], daily: pd.DataFrame) -> list[Period]:
    """Split a record wherever its decisions, given as (day, trained on), change in kind."""
    first, last = daily.index[0].date(), daily.index[-1].date()
    runs = [next(run) for _, run in groupby(trained_on, key=lambda pair: pair[1])]
    runs = runs[:1] + [run for run in runs[1:] if first < run[0] < last]
    bounds = [first, *(day for day, _ in runs[1:]), last]
    return [Period(bounds[i], bounds[i + 1], trained) for i, (_, trained) in enumerate(runs)]


def lack_of_choice(targets: list[dict[str, float]]) -> list[str]:
    """A note if a trained policy's targets, over enough weeks to tell, are no real choice."""
    kind = degeneracy(targets) if len(targets) >= MIN_WEEKS_TO_ANNUALISE else None
    return [f"The policy hardly ever changed its mind: it was {kind}."] if kind else []


def verdict(whole: Comparison, interval: Interval | None) -> list[str]:
    """How it did, then how little that shows. `interval` is of `whole.judged()`, if wanted."""
    judged = whole.judged()
    if not judged.n_weeks:
        return [f"{whole.name} has no result yet: it needs two closes to show a change."]
    sentences = [_outcome(judged, since_training=judged is not whole)]
    if len(judged.baselines) > 1:
        sentences.append(_other_baselines(judged))
    if judged.trained_on:
        return [*sentences, "The policy trained on these weeks, so they say nothing about skill."]
    if interval is not None:
        sentences.append(against_luck(judged, interval))
    return [*sentences, _caution(judged)]


def _outcome(judged: Comparison, since_training: bool) -> str:
    own, *others = judged.headlines().values()
    period = f"over {judged.length}" + (" since its training ended" if since_training else "")
    rate = _earned(own) + (" a year" if own.cagr is not None else "")
    if not others:
        return f"After costs, {judged.name} returned {rate} {period}."
    main = others[0]
    return (
        f"After costs, {judged.name} {_stood(own, main)} {next(iter(judged.baselines))} {period}: "
        f"{rate} against {_earned(main)}, with a worst fall of "
        f"{percent(-own.max_drawdown)} against {percent(-main.max_drawdown)}."
    )


def _other_baselines(judged: Comparison) -> str:
    (_, own), _, *others = judged.headlines().items()
    by_standing: dict[str, list[str]] = {}
    for name, other in others:
        by_standing.setdefault(_stood(own, other), []).append(f"{name} ({_earned(other)})")
    return f"It {', but '.join(f'{how} {listed(names)}' for how, names in by_standing.items())}."


def _earned(figures: Headline) -> str:
    return change(figures.total_return if figures.cagr is None else figures.cagr, 2)


def _stood(own: Headline, other: Headline) -> str:
    if _earned(own) == _earned(other):
        return "matched"
    return "beat" if own.total_return > other.total_return else "trailed"


def against_luck(judged: Comparison, interval: Interval) -> str:
    """The difference in Sharpe ratio from the main baseline, in a sentence."""
    baseline = next(iter(judged.baselines))
    side = "above" if interval.estimate >= 0 else "below"
    luck = "more than luck would easily explain" if interval.excludes_zero else "within luck"
    return (
        f"Its Sharpe ratio was {number(abs(interval.estimate))} {side} that of {baseline} "
        f"({CONFIDENCE:.0%} interval {span(interval)}), which is {luck}."
    )


def _caution(judged: Comparison) -> str:
    if not can_annualise(judged.daily):
        return (
            "A record this short shows only that the machinery works, not whether the policy is "
            f"any good. Annual rates appear after {MIN_WEEKS_TO_ANNUALISE} weeks."
        )
    # The standard error of an annual Sharpe ratio is close to 1 / sqrt(years).
    years = years_of(judged.daily)
    return (
        f"In {judged.length}, luck alone moves a Sharpe ratio by up to "
        f"{number(1.96 / years**0.5, 1)} either way"
        + (", so this tests the bot's operation, not its edge." if years < 3 else ".")
    )
