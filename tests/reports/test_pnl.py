from decimal import Decimal as D

from hypothesis import given
from hypothesis import strategies as st

from reports.pnl import CASH, Movement, Profit, profit_by_symbol, total_profit


def test_a_sale_is_set_against_the_average_price_across_a_split():
    movements = [
        Movement("SPY", "buy", D(10), D(-1000), D("0.50")),
        Movement("SPY", "buy", D(10), D(-1200), D("0.60")),
        Movement("SPY", "split", D(20), D(0)),
        Movement("SPY", "dividend", D(0), D(8)),
        Movement("SPY", "sell", D(-10), D(700), D("0.35")),
        Movement(CASH, "interest", D(0), D("1.25")),
    ]
    profits = profit_by_symbol(movements, {"SPY": D(30 * 60)})
    assert profits["SPY"] == Profit(D(700 - 550), D(1800 - 1650), D(8), D(0), D("-1.45"))
    assert profits[CASH].total == profits[CASH].interest == D("1.25")


def test_a_reverse_split_realises_nothing():
    movements = [Movement("A", "buy", D(40), D(-400)), Movement("A", "split", D(-30), D(0))]
    assert profit_by_symbol(movements, {"A": D(400)})["A"] == Profit(*[D(0)] * 5)


amounts = st.decimals("0.001", "999", places=5)


@given(st.lists(st.tuples(st.sampled_from("ABC"), amounts, amounts, st.sampled_from([0, 0.3, 1]))))
def test_the_parts_are_whole_cents_and_add_up_to_the_change_in_equity(steps):
    cash, shares, prices, movements = D(0), {}, {}, []
    for symbol, size, price, sold in steps:
        qty = -shares.get(symbol, 0) * D(str(sold)) if sold else size
        cost = abs(qty) * price / 2000
        movements.append(Movement(symbol, "trade", qty, -qty * price, cost))
        cash -= qty * price + cost
        shares[symbol], prices[symbol] = shares.get(symbol, 0) + qty, price
    values = {symbol: qty * prices[symbol] for symbol, qty in shares.items()}
    profits = profit_by_symbol(movements, values)
    assert total_profit(profits.values()).total == round(cash + sum(values.values()), 2)
    assert all(part == round(part, 2) for profit in profits.values() for part in profit)
    assert all(profits[symbol].unrealised == 0 for symbol, qty in shares.items() if not qty)
