"""`ketfolio run --dry-run`."""

from bot.cycle.desk import open_desk
from bot.cycle.preview import Preview, preview
from bot.ledger.books import HOW_TO_ADD_A_BOOK
from bot.ledger.orders import Order
from cli.output import print_json, print_table, printable
from config.home import Home
from reports.wording import holdings, number, quantity

_ORDER_FIELDS = ("symbol", "side", "qty", "notional", "expected_price", "status", "reason")


def print_preview(home: Home, as_json: bool) -> None:
    with open_desk(home, create=False) as desk:
        previews = preview(desk)
    if as_json:
        print_json([_as_json(one) for one in previews])
        return
    if not previews:
        print(f"There is no book to trade. {HOW_TO_ADD_A_BOOK}")
        return
    for book, decision, orders, note in previews:
        print(printable(f"{book.name} ({book.policy}, {book.broker})"))
        if decision:
            print(printable(f"Close of {decision.day}: {decision.summary}"))
            print(printable(f"Target: {holdings(decision.weights)}"))
        if orders:
            header = ["Date", "Side", "Symbol", "Size", "Last close", "Note"]
            print_table(header, map(_cells, orders), right=3, prose=[5])
        print(printable(note) + "\n" * bool(note))
    print("A dry run on the stored data: nothing was fetched, sent or recorded.")


def _cells(order: Order) -> list[object]:
    size = number(order.notional) if order.qty is None else f"{quantity(order.qty)} sh"
    note = f"{order.status}: {order.reason}" if order.is_finished else order.reason
    return [order.day, order.side, order.symbol, size, number(order.expected_price), note]


def _as_json(one: Preview) -> dict[str, object]:
    return {
        "book": one.book.name,
        "policy": one.book.policy,
        "date": one.decision and one.decision.day,
        "weights": one.decision and one.decision.weights,
        "summary": one.decision and one.decision.summary,
        "orders": [
            {"date": order.day, **{name: getattr(order, name) for name in _ORDER_FIELDS}}
            for order in one.orders
        ],
        "note": one.note,
    }
