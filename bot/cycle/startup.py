"""Checks before anything trades: do the policies fit, and does the account agree?"""

from datetime import date

from bot.cycle.desk import Desk
from bot.cycle.needs import spec_of
from bot.cycle.phases import run_phase
from bot.ledger.books import live_books
from bot.ledger.mismatches import mismatches_of
from config.errors import KetfolioError, PolicyError
from portfolio.policy import Blocked, Observation, PolicySpec, market_for


def require_bookable(spec: PolicySpec) -> None:
    if spec.looks_ahead:
        raise PolicyError(
            f"{spec.name} follows a paper, which reads data before it is published and fills at "
            "the close just seen, so no book can trade it.",
            "Backtest it, or train the `index` or `sectors` preset.",
        )
    if spec.step != "week":
        raise PolicyError(
            f"{spec.name} decides every day, and books trade once a week.",
            "Backtest it, or train a weekly preset such as `sectors`.",
        )


def check_fit(desk: Desk, spec: PolicySpec) -> None:
    """Load the policy and run it on the newest stored day. Data that is merely stale passes."""
    require_bookable(spec)
    policy, market = desk.policy(spec), market_for(spec, desk.store, desk.settings)
    (seen,) = policy.observe(market, [market.day(-1)])
    if isinstance(seen, Observation):
        policy.decide([seen], {})


def check_policies(desk: Desk) -> None:
    """Raise for the first live book that could not decide. Data that it lacks is fetched."""
    with desk.ledger.read() as db:
        books = live_books(db)
    lacking = [book for book in books if missing_data(desk, spec_of(book))]
    desk.refresh_data(lacking)
    for spec, book in {spec_of(book): book for book in books}.items():
        try:
            check_fit(desk, spec)
        except KetfolioError as error:
            cause = f"The book {book.name} cannot run {book.policy}. {error.cause}"
            raise type(error)(cause, error.remedy) from error


def missing_data(desk: Desk, spec: PolicySpec) -> list[str]:
    return [name for name in (*spec.symbols, *spec.series) if not desk.store.has(name)]


def stale_data(desk: Desk, spec: PolicySpec, day: date) -> str | None:
    """Why the stored data would block a decision on `day`, if it would."""
    market = market_for(spec, desk.store, desk.settings, until=day)
    (seen,) = desk.policy(spec).observe(market, [day])
    return seen.reason if isinstance(seen, Blocked) else None


def reconcile_at_start(desk: Desk) -> list[str]:
    """Catch up with Alpaca, if a book trades there. Returns what is wrong, in sentences."""
    with desk.ledger.read() as db:
        books = live_books(db, "alpaca")
    if not books:
        return []
    failed = [task for task in run_phase(desk, "settle") if task.failed]
    with desk.ledger.read() as db:
        gaps = [f"{b.name}: {why}" for b in books for why in mismatches_of(db, b.id).values()]
    return [f"{task.book}: {task.problem}" for task in failed] + gaps
