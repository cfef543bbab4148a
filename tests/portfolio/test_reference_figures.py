"""The rules on real data, against figures that were computed independently of this code."""

import pytest

REFERENCE = [
    ("buy-and-hold", "2010-01-04", 0.1374, 0.81),
    ("trend", "2010-01-04", 0.0805, 0.58),
    ("volatility-target", "2010-01-04", 0.1027, 0.79),
    ("buy-and-hold", "2015-01-05", 0.1312, 0.72),
    ("equal-weight", "2015-01-05", 0.1040, 0.52),
    ("momentum", "2015-01-05", 0.1228, 0.55),
]


def test_the_rules_agree_with_the_reference(ketfolio, reference_data):
    assert ketfolio("data", "import", reference_data / "us").code == 0
    for rule, first, cagr, sharpe in REFERENCE:
        result = ketfolio("backtest", rule, "--from", first, "--to", "2024-12-30", "--json").json
        assert result["cagr"] == pytest.approx(cagr, abs=0.0015), rule
        assert result["sharpe"] == pytest.approx(sharpe, abs=0.02), rule
