"""The pages on one book, decision or policy. They show at once, and fetch their slow parts."""

from datetime import date, timedelta

from sqlalchemy import Connection

from bot.dashboard.overview import stoppages
from bot.dashboard.slow import deferred
from bot.ledger.books import book_named
from bot.ledger.journal import Balance, balance_of
from bot.review.book_history import book_kind
from bot.review.explanation import case_of, decision_page
from bot.review.queries import Filter, decisions_in_force, list_decisions
from bot.review.tables import book_link, decision_link, decisions_table, policy_link
from config.home import checked_name
from reports.document import Block, Links, Page, Section, Table, Text, notes
from reports.wording import number, percent, quantity

_LATEST_DECISIONS = 3


def book_page(db: Connection, name: str) -> Page:
    book = book_named(db, name)
    balance = balance_of(db, book.id)
    latest = list_decisions(db, Filter(book.name, last=_LATEST_DECISIONS))[::-1]
    links = [
        Text("All decisions", link=f"/decisions?book={book.name}"),
        Text("All orders", link=f"/orders?book={book.name}"),
        policy_link(book.policy, f"The policy {book.policy}"),
    ]
    waiting = Text(f"Its first decision is on the close of {book.first_decision}.")
    opening: list[Block] = [Links(links), *notes(stoppages(db, [book]))]
    opening += [decisions_table(latest).without("Book") if latest else waiting, _holdings(balance)]
    performance = deferred("performance", "Setting it beside its baselines", name=book.name)
    sections = [Section("", opening), Section("", [performance])]
    return Page(book.name, sections, f"Valued at the close of {balance.day}", [book_kind(book)])


def one_decision_page(db: Connection, book: str, day: date, label: str) -> Page:
    (decision,) = decisions_in_force(db, book, day)
    case = case_of(db, decision)
    later = Filter(decision.book, decision.date + timedelta(1), decision.date + timedelta(13))
    links = [decision_link(one.book, one.date, "Next week →") for one in list_decisions(db, later)][
        :1
    ]
    if case.previous:
        links.insert(0, decision_link(decision.book, case.previous.date, "← Week before"))
    links += [book_link(decision.book, "The book"), policy_link(decision.policy, "The policy")]
    analysis = deferred("analysis", "Replaying it", name=decision.book, day=decision.date)
    page = decision_page(case, [Section("", [analysis] if case.details else [])], label)
    return Page(
        page.title, [Section("", [Links(links)]), *page.sections], page.subtitle, page.badges
    )


def policies_page() -> Page:
    return Page("Policies", [Section("", [deferred("policies", "Reading their cards")])])


def policy_page(name: str) -> Page:
    card = deferred("policy", "Reading its card", name=checked_name(name, "policy"))
    return Page(name, [Section("", [card])])


def _holdings(balance: Balance) -> Table:
    equity = balance.equity
    held = sorted(balance.holdings.items(), key=lambda pair: -pair[1].value)
    parts = [(symbol, quantity(one.qty), number(one.price), one.value) for symbol, one in held]
    parts.append(("Cash", "", "", balance.cash))
    if balance.memo:
        parts.append(("Income that Alpaca does not pay", "", "", balance.memo))
    rows = [
        [name, number(value), percent(value / equity if equity else None), shares, price]
        for name, shares, price, value in parts
    ]
    header = ["Holding", "Value", "Weight", "Shares", "Price"]
    return Table(header, rows, right=1, footer=["Equity", number(equity), "", "", ""]).without()
