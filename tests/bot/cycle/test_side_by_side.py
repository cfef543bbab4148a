"""An index book and a sector book in one service, on trained policies."""

import json
from dataclasses import replace
from datetime import date
from decimal import Decimal

import pytest

from bot.books.opening import add_book
from bot.cycle.startup import check_policies
from config.errors import PolicyError
from config.preset import load_preset
from models.card import CARD_FILE
from models.catalog import find_spec, load_policy
from portfolio.backtest import run_backtest
from portfolio.policy import market_for
from tests.kit.market import funds, write_market
from tests.kit.world import day
from training.home_training import train_and_save


def test_each_book_follows_its_own_backtest_until_its_policy_is_damaged(sim):
    write_market(sim.store, ("SPY", *funds(5)), first=date(2017, 1, 3))
    sim.configure(market={"universe": funds(5), "top": 2})
    sim.desk.refresh, settings = None, sim.desk.settings
    for name in ("index", "sectors"):
        preset = load_preset(name, settings, quick=True)
        until = date(2023, 12, 29)
        train_and_save(
            sim.home, settings, preset, sim.clock, name=f"my-{name}", until=until, seed=0
        )
        add_book(sim.desk, name, f"my-{name}", "sim", Decimal(100_000))
    sim.run_until("04-09 17:00")

    assert sim.problems() == []
    for name in ("index", "sectors"):
        spec = find_spec(sim.home, settings, f"my-{name}")
        market, policy = market_for(spec, sim.store, settings), load_policy(sim.home, spec)
        backtest = run_backtest(policy, market, settings, day("03-04"), day("04-09"))
        for decision, step in zip(sim.decisions(name), backtest.steps, strict=True):
            assert (decision.day, decision.weights) == (step.day, pytest.approx(step.weights))
        closes = sim.closes(name)
        growth = closes[day("04-09")].growth / closes[day("03-01")].growth
        assert growth == pytest.approx(backtest.daily["growth"].iloc[-1], rel=1e-4)
    assert len(sim.shares("sectors")) == 2

    path = sim.home.policies / "my-sectors" / CARD_FILE
    saved = path.read_text()
    card = json.loads(saved)
    card["preset"]["rotation"]["features"].reverse()
    path.write_text(json.dumps(card))
    with pytest.raises(PolicyError, match=r"book sectors cannot run my-sectors.* was trained on"):
        check_policies(replace(sim.desk))
    path.write_text(saved)

    (weights,) = (sim.home.policies / "my-index").glob("*.safetensors")
    (others,) = (sim.home.policies / "my-sectors").glob("*.safetensors")
    weights.write_bytes(others.read_bytes())
    with pytest.raises(PolicyError, match="book index cannot run my-index"):
        check_policies(replace(sim.desk))
