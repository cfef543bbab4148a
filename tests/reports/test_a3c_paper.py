import pytest

from reports.a3c_paper import published


def test_the_papers_headline_restated_as_weeks():
    printed = published.TABLE[published.HEADLINE]
    weekly = published.with_52_periods(printed)
    assert weekly["sharpe"] == pytest.approx(1.82, abs=0.005)
    assert (1 + weekly["cagr"]) ** (154 * 7 / 365.25) - 1 == pytest.approx(0.3013, abs=0.002)
    assert published.with_252_periods(weekly) == pytest.approx(printed, abs=0.001)
