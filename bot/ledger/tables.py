"""The ledger's tables. Any change here needs a migration.

A `day` is a trading day in the exchange's zone, and a name ending in `at` is a moment.
"""

from typing import Any

from sqlalchemy import (
    JSON,
    Boolean,
    Column,
    Date,
    Float,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    UniqueConstraint,
)

from bot.ledger.columns import Exact, Holdings, Moment

metadata = MetaData()


def _id() -> Column[int]:
    return Column("id", Integer, primary_key=True)


def _book(primary_key: bool = False) -> Column[int]:
    return Column("book_id", ForeignKey("books.id"), nullable=False, primary_key=primary_key)


def _needed(name: str, kind: Any, unique: bool = False) -> Column[Any]:
    return Column(name, kind, nullable=False, unique=unique)


books = Table(
    "books",
    metadata,
    _id(),
    _needed("name", Text(collation="NOCASE"), unique=True),
    _needed("uid", Text, unique=True),  # random; every client id of the book carries it
    _needed("broker", Text),  # sim or alpaca
    _needed("is_history", Boolean),  # made by `simulate`; the service leaves it alone
    _needed("status", Text),  # open, closing or closed
    _needed("policy", Text),
    _needed("spec", JSON),  # the policy's PolicySpec
    _needed("created_at", Moment),
    _needed("first_decision", Date),
    Column("account_id", Text),  # the Alpaca account that it trades in
    Column("synced_at", Moment),  # every order that it had at Alpaca by then is in the ledger
)

# Which policy each book has traded, oldest first.
assignments = Table(
    "assignments",
    metadata,
    _id(),
    _book(),
    _needed("at", Moment),
    _needed("action", Text),  # add, promote or rollback
    _needed("policy", Text),
    _needed("spec", JSON),
)

# One row for each book and week, whether or not the policy could decide.
decisions = Table(
    "decisions",
    metadata,
    _id(),
    _book(),
    _needed("day", Date),  # the close that it was made on
    _needed("made_at", Moment),
    _needed("policy", Text),
    _needed("status", Text),  # decided, blocked (unfit data) or missed (nothing was running)
    _needed("summary", Text),  # the policy's own, or why there was no decision
    _needed("weights", JSON),  # after limits; without a decision, the previous ones
    _needed("policy_weights", JSON),  # before limits
    _needed("limits_applied", JSON),  # a sentence for each
    _needed("trained_on", Boolean),
    _needed("data_notes", JSON),  # a sentence for each failed refresh or fallback source
    # pending, working (orders are out), traded, unchanged (nothing to trade) or not_traded
    _needed("execution", Text),
    _needed("execution_note", Text),  # why it has not traded
    _needed("symbol_notes", JSON),  # by symbol: why it got no order
    Column("paused_until", Date),  # the drawdown stop's memory
    UniqueConstraint("book_id", "day"),
    Index("decisions_by_day", "day"),
)

# What a policy read and said: enough to replay it. Apart, so that lists stay quick.
decision_details = Table(
    "decision_details",
    metadata,
    Column("decision_id", ForeignKey("decisions.id"), primary_key=True),
    _needed("spec", JSON),
    _needed("prior_state", JSON),
    _needed("state", JSON),
    _needed("reasons", JSON),  # the fields of portfolio.policy.Reasons
    _needed("dated", JSON),  # ISO dates by input
    _needed("arrays", LargeBinary),  # see bot.ledger.observations
)

orders = Table(
    "orders",
    metadata,
    Column("client_id", Text, primary_key=True),
    _book(),
    _needed("decided_on", Date),  # with book_id, this names the decision
    _needed("day", Date),
    _needed("symbol", Text),
    _needed("side", Text),  # buy or sell
    _needed("attempt", Integer),
    Column("qty", Exact),  # sells and whole-share buys
    Column("notional", Exact),  # buys: the money to spend
    Column("limit_price", Exact),  # whole-share buys, so that they cannot outspend the book
    Column("expected_price", Exact),  # the close that it was sized at
    _needed("status", Text),  # see bot.ledger.orders.Status
    _needed("filled_qty", Exact),
    _needed("filled_value", Exact),  # costs apart
    Column("fill_price", Exact),  # the average
    _needed("cost", Exact),
    _needed("reason", Text),  # why it was cut, skipped, refused or left short
    _needed("created_at", Moment),
    _needed("updated_at", Moment),
    Column("sent_at", Moment),
    Index("orders_by_decision", "book_id", "decided_on"),
    Index("orders_by_day", "day"),
    Index("orders_by_status", "book_id", "status"),
)

# The journal: every change to a book's shares or money. Rows are only ever added.
entries = Table(
    "entries",
    metadata,
    _id(),
    _book(),
    _needed("day", Date),  # the first close at which it counts
    _needed("key", Text),  # what makes it count once; a fill's starts with its client id
    _needed("kind", Text),  # see bot.ledger.journal.Kind
    _needed("symbol", Text),  # empty for interest and deposits
    _needed("qty", Exact),  # the change in shares
    Column("price", Exact),
    _needed("cash", Exact),  # the change in cash, after `cost`
    _needed("cost", Exact),
    _needed("memo", Exact),  # the change in income that the broker does not pay
    _needed("flow", Exact),  # value brought in from outside, which is never a return
    _needed("note", Text),
    UniqueConstraint("book_id", "day", "key"),
)

# One row for each book and close. equity = cash + memo + invested, to the cent.
valuations = Table(
    "valuations",
    metadata,
    _book(primary_key=True),
    Column("day", Date, primary_key=True),
    _needed("cash", Exact),
    _needed("memo", Exact),
    _needed("invested", Exact),
    _needed("equity", Exact),
    _needed("deposited", Exact),  # all flows so far; equity less this is the profit
    _needed("growth", Float),  # what one unit has become, weighted by time
    _needed("cash_growth", Float),  # and what it would have become in cash
    _needed("exposure", Float),
    sqlite_with_rowid=False,
)

# The holdings behind each valuation. Their values add up to its `invested`.
marks = Table(
    "marks",
    metadata,
    _book(primary_key=True),
    Column("day", Date, primary_key=True),
    _needed("holdings", Holdings),
)

# When each phase is next due for each live book, so that readers need no calendar.
timetable = Table(
    "timetable",
    metadata,
    _book(primary_key=True),
    Column("phase", Text, primary_key=True),
    _needed("due_at", Moment),
    _needed("run_at", Moment),  # later than due_at while it waits for another try
    _needed("late_at", Moment),
    _needed("failed", Boolean),
    _needed("problem", Text),
    _needed("zone", Text),  # the exchange's
)

# What is worth telling the user.
events = Table(
    "events",
    metadata,
    _id(),
    _needed("key", Text, unique=True),  # so that a repeated phase tells nothing twice
    _needed("at", Moment),
    _needed("book", Text),  # its name, or empty
    _needed("kind", Text),
    _needed("urgent", Boolean),
    _needed("message", Text),
    Column("told_at", Moment, index=True),
)

halts = Table(
    "halts",
    metadata,
    Column("book", Text, primary_key=True),  # its name, or empty for every book
    _needed("at", Moment),
    _needed("reason", Text),
    _needed("reduce_only", Boolean),
)

# Shares in the Alpaca account that belong to no book.
outside_shares = Table(
    "outside_shares",
    metadata,
    Column("symbol", Text, primary_key=True),
    _needed("qty", Exact),
    _needed("as_of", Date),
)

# Where Alpaca and the ledger disagree. What a row names does not trade.
mismatches = Table(
    "mismatches",
    metadata,
    _book(primary_key=True),
    Column("symbol", Text, primary_key=True),  # empty for the whole book
    _needed("reason", Text),
)
