"""Whether a policy has earned a book: its record on unseen weeks, beside what it would replace."""

from dataclasses import dataclass, replace
from datetime import date, timedelta

from bot.review.backtests import Tested, backtest_beside_baselines
from config.errors import DataError, PolicyError
from config.home import Home
from config.settings import Settings
from market.store import Store
from models.catalog import find_spec, load_policy
from portfolio.backtest import run_backtest
from portfolio.policy import PolicySpec, market_for
from reports.comparison import Comparison
from reports.degeneracy import degeneracy
from reports.performance import MIN_WEEKS_TO_ANNUALISE
from reports.wording import count, number

_SHORTEST = timedelta(weeks=MIN_WEEKS_TO_ANNUALISE + 1)
_FOR_A_RULE = timedelta(days=5 * 365)  # a rule has no training, so any weeks would do


@dataclass(frozen=True)
class Candidacy:
    """The current policy stands in `comparison` after the baselines. No concern, no question."""

    comparison: Comparison | None
    concerns: list[str]
    notes: list[str]


def assess(home: Home, settings: Settings, name: str, current_name: str) -> Candidacy:
    """Backtest both on the weeks that neither trained on, if there are enough of those."""
    spec = find_spec(home, settings, name)
    last = market_for(spec, Store(home.data), settings).day(-1)
    first = _first_unseen_fill(spec, last)
    if last - first < _SHORTEST:
        weeks = count(max((last - first).days // 7, 0), "week")
        concern = (
            f"{name} is untested: the data has {weeks} after its training, and a record needs "
            f"{MIN_WEEKS_TO_ANNUALISE}."
        )
        return Candidacy(None, [concern], [])
    current, notes = None, []
    try:
        current_spec = find_spec(home, settings, current_name)
        shared = max(first, _first_unseen_fill(current_spec, last, first))
        if last - shared < _SHORTEST:
            raise DataError("It has too few weeks since its own training.")
        market = market_for(current_spec, Store(home.data), settings)
        current = run_backtest(load_policy(home, current_spec), market, settings, shared, last)
        first = shared
    except (DataError, PolicyError) as error:  # a broken policy must still be replaceable
        notes.append(f"The current policy, {current_name}, is left out. {error.cause}")
    tested = backtest_beside_baselines(home, settings, name, first, last)
    comparison = tested.comparison
    rivals = list(comparison.baselines)[:1]
    if current and current_name != name:
        rivals.append(label := f"{current_name} (current)")
        baselines = {**comparison.baselines, label: current.daily}
        comparison = replace(comparison, baselines=baselines)
    concerns = _worse_than(comparison, rivals) + _degenerate(tested)
    return Candidacy(comparison, concerns, notes + tested.notes)


def _first_unseen_fill(spec: PolicySpec, last: date, of_a_rule: date | None = None) -> date:
    if spec.trained_until is None:
        return of_a_rule or last - _FOR_A_RULE
    # The next Monday's fill was decided at the end of the week in which training ended.
    return spec.trained_until + timedelta(7 - spec.trained_until.weekday())


def _worse_than(comparison: Comparison, rivals: list[str]) -> list[str]:
    sharpes = {name: figures.sharpe or 0.0 for name, figures in comparison.headlines().items()}
    own = sharpes[comparison.name]
    return [
        f"{comparison.name} is worse than {rival}: its Sharpe ratio was {number(own)} against "
        f"{number(sharpes[rival])}."
        for rival in rivals
        if round(own, 2) < round(sharpes[rival], 2)
    ]


def _degenerate(tested: Tested) -> list[str]:
    spec = tested.backtest.spec
    kind = degeneracy([step.weights for step in tested.backtest.steps if not step.blocked])
    is_trained = spec.trained_until is not None  # a rule is what it says it is
    return [f"{spec.name} is degenerate: {kind}."] if kind and is_trained else []
