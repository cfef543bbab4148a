"""`ketfolio policies promote` and `ketfolio policies rollback`."""

import sys
from typing import TYPE_CHECKING, Annotated

import typer

from cli.options import AsJson, PolicyName, home_of
from cli.output import print_json, print_table, printable

if TYPE_CHECKING:
    from bot.ledger.books import Book
    from bot.review.candidacy import Candidacy
    from config.home import Home
    from training.study.trials import Trial

BookName = Annotated[str, typer.Option("--book", help="The book whose policy changes.")]


def promote(
    ctx: typer.Context,
    policy: PolicyName,
    book_name: BookName,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Promote despite any concern.")] = False,
    as_json: AsJson = False,
) -> None:
    """Give a book a new policy. It asks first if that is worse, degenerate or untested."""
    from bot.books import policies
    from bot.cycle.desk import open_desk
    from bot.review.candidacy import assess

    home = home_of(ctx)
    with open_desk(home, create=False) as desk:
        before, _ = policies.check_promotion(desk, book_name, policy)
        candidacy = assess(home, desk.settings, policy, before.policy)
        studies = _studies_of(home, policy)
        if not as_json:
            _print_record(candidacy, studies)
        if candidacy.concerns and not yes:
            _confirm(candidacy.concerns, f"Promote {policy} to {before.name} anyway?")
        after = policies.promote(desk, book_name, policy)
    if as_json:
        record = candidacy.comparison and candidacy.comparison.as_json()
        facts = {"record": record, "concerns": candidacy.concerns, "studies": studies}
        print_json({"book": after.name, "policy": after.policy, "previous": before.policy, **facts})
        return
    for concern in candidacy.concerns if yes else ():
        print("Note:", printable(concern))
    _print_change(after)
    print(f"To undo it: ketfolio policies rollback --book {after.name}")


def rollback(ctx: typer.Context, book_name: BookName, as_json: AsJson = False) -> None:
    """Give a book back the policy that it had before the last promotion."""
    from bot.books import policies
    from bot.cycle.desk import open_desk

    with open_desk(home_of(ctx), create=False) as desk:
        book = policies.rollback(desk, book_name)
    if as_json:
        print_json({"book": book.name, "policy": book.policy})
    else:
        _print_change(book)


def _studies_of(home: "Home", policy: str) -> list["Trial"]:
    """Walk-forward results for the very settings that the policy was trained with."""
    from models.card import read_card
    from portfolio.rules import RULE_NAMES
    from training.study.trials import read_trials, settings_digest

    if policy in RULE_NAMES:
        return []
    same = settings_digest(read_card(home, policy).preset)
    return [t for t in read_trials(home) if t.command == "study" and t.settings_digest == same]


def _print_record(candidacy: "Candidacy", studies: list["Trial"]) -> None:
    from reports.comparison import HEADLINE_COLUMNS

    if comparison := candidacy.comparison:
        first, last = comparison.daily.index[[0, -1]]
        print(f"Out of sample and after costs, {first:%Y-%m-%d} to {last:%Y-%m-%d}:")
        print_table(["", *HEADLINE_COLUMNS], comparison.rows(), right=1)
    for trial in studies:
        print(
            f"In the study {trial.study}, {trial.first_day} to {trial.last_day}, its settings had "
            f"a Sharpe ratio of {trial.sharpe:.2f}, against {trial.baseline_sharpe:.2f} for "
            f"{trial.baseline}."
        )
    for note in candidacy.notes:
        print("Note:", printable(note))


def _confirm(concerns: list[str], question: str) -> None:
    """With nobody there to answer, as under cron, the answer is no."""
    from config.errors import PolicyError

    sys.stdout.flush()
    print(*map(printable, concerns), sep="\n", file=sys.stderr)
    try:
        agreed = typer.confirm(question, err=True)
    except typer.Abort:
        agreed = False
        print(file=sys.stderr)
    if not agreed:
        raise PolicyError("Nothing was promoted.", "Add --yes to promote it without asking.")


def _print_change(book: "Book") -> None:
    print(f"{book.name} trades {book.policy} from its next decision.")
