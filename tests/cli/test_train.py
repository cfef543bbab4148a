from datetime import date

import pytest

from market.calendar import Calendar
from models.card import read_card
from tests.kit.market import write_columns, write_market, write_series


@pytest.fixture(autouse=True)
def data(store):
    write_market(store, ["SPY", "^GSPC"])


def test_a_policy_is_trained_to_a_date_and_backtested_after_it(ketfolio, home):
    made = ketfolio("train", "index", "--quick", "--until", "2019-12-31", "--json").json
    assert (made["name"], made["steps"], made["resumed"]) == ("index-20191231", 8000, False)
    assert set(made["forecast_scores"]) == {"lstm", "always up", "ridge"}
    assert len(read_card(home, made["name"]).record.curves["reward"]) == 100
    tested = ketfolio("backtest", made["name"], "--from=2019-12-20", "--to=2020-01-10", "--json")
    assert [week["trained_on"] for week in tested.json["weeks"]] == [True, True, False]


def test_by_default_it_takes_the_latest_data_and_a_fresh_name(ketfolio):
    first, second = (ketfolio("train", "index", "--quick") for _ in range(2))
    assert "Saved index-20241231:" in first.out
    assert "Saved index-20241231-2:" in second.out
    assert "they are no test" in first.out
    assert "Training: 2/2" in first.err


def test_the_paper_preset_keeps_to_its_dates_and_says_that_it_looks_ahead(ketfolio):
    made = ketfolio("train", "paper-a3c", "--quick", "--set", "a3c.deterministic=true", "--json")
    assert (made.json["trained_from"], made.json["trained_until"]) == ("2022-01-07", "2024-04-30")
    assert "could not have been traded" in made.json["notes"][0]


def test_closes_alone_are_enough_without_macro_features(ketfolio, store):
    spy = store.read("SPY")
    write_columns(store, "CLOSES", spy.days, close=spy.columns["close"])
    price_only = ["--set=market.index=CLOSES", "--set=market.macro=false", "--until=2030-01-01"]
    assert "The data ends on 2024-12-31" in ketfolio("train", "index", "--quick", *price_only).out


def test_a_policy_holds_its_index_in_the_stored_spelling(ketfolio, home):
    made = ketfolio("train", "index", "--quick", "--set=market.index=spy", "--json").json
    assert read_card(home, made["name"]).spec.universe == ("SPY",)


def test_an_index_from_another_exchange_is_trained_on_its_own_days(ketfolio, home, store):
    days = Calendar("XTAI").trading_days(date(2018, 1, 1), date(2022, 12, 31))
    write_columns(store, "0050", days, close=store.read("SPY").columns["close"][: len(days)])
    own = ["--set=market.index=0050", "--set=market.macro=false", "--json"]
    made = ketfolio("train", "index", "--quick", *own).json
    assert read_card(home, made["name"]).spec.calendar == "XTAI"


def test_a_stale_series_is_noted_and_any_preset_file_gives_a_valid_name(ketfolio, store, tmp_path):
    write_series(store, last=date(2023, 1, 31))
    (path := tmp_path / "my idea (2).toml").write_text('extends = "index"')
    made = ketfolio("train", path, "--quick", "--json").json
    assert made["name"] == "my-idea-2-20241231"
    assert "VIXCLS is stale" in made["notes"][0]


@pytest.mark.parametrize(
    ("args", "said"),
    [
        (["--name", "trend"], "built-in rule"),
        (["--name", "../up"], "cannot name a policy"),
        (["--set", "market.index=QQQ"], "no data for QQQ"),
        (["--set", "market.features=rsi"], "is not a feature"),
        (["--set", "history_weeks=30"], "raise history_weeks from 30"),
        (
            ["--until=2024-12-27", "--set=history_weeks=26", "--set=forecast=no"],
            "raise history_weeks",
        ),
        (["--until", "1999-01-01"], "later"),
    ],
)
def test_mistakes_end_in_a_sentence_and_save_nothing(ketfolio, home, args, said):
    ran = ketfolio("train", "index", "--quick", *args)
    assert (ran.code, said in ran.err, home.policies.exists()) == (1, True, False)


def test_the_a3c_paper_is_reproduced_in_both_annualisations(ketfolio, home):
    found = ketfolio("reproduce", "a3c", "--quick", "--jobs=1", "--json").json
    assert found["paper"]["Quantum + LSTM"]["sharpe"] == 4.01
    days, weeks = (found[table]["Random"] for table in ("in_sample_252", "in_sample_52"))
    assert days["sharpe"] == pytest.approx(weeks["sharpe"] * (252 / 52) ** 0.5)
    assert days["total_return"] == weeks["total_return"]
    assert 10 < found["out_of_sample"]["Random"]["trades"] < 35
    assert found["forecasts"]["out_of_sample"]["lstm"]["weeks"] == 120
    assert "Training curve" in (home.reports / "paper-a3c-quick.html").read_text()


def test_reproducing_without_the_old_high_yield_spread_offers_another(ketfolio, store):
    spread = store.read("BAMLH0A0HYM2")
    recent = spread.days > date(2023, 1, 1)
    write_columns(
        store, "BAMLH0A0HYM2", spread.days[recent], "series", close=spread.columns["close"][recent]
    )
    assert "DGS10,BAA10Y" in ketfolio("reproduce", "a3c", "--quick").err


def test_a_setting_that_the_reproduction_would_ignore_is_refused(ketfolio):
    assert "sets forecast itself" in ketfolio("reproduce", "a3c", "--set=forecast=false").err
