import re

import pytest

from config.errors import DataError
from reports.comparison import Comparison
from reports.tear_sheet import write_tear_sheet
from tests.reports.records import noisy, weekly


def test_it_is_weekly_aligned_escaped_and_offline(tmp_path):
    own = weekly([0.016, -0.0039] * 26)  # 0.6% a week
    daily_baseline = weekly([0.02, -0.01] * 26).resample("B").interpolate()
    comparison = Comparison("<i>mine", own, {"<i>hold": daily_baseline})
    page = write_tear_sheet(comparison, ["<i>label"], tmp_path / "sheet.html").read_text()

    def row(label):
        cells = re.search(rf"<tr><td>{label}[^<]*</td>(.*?)</tr>", page, re.DOTALL)[1]
        return [float(figure) for figure in re.findall(r"<td>(-?[\d.]+)", cells)]

    assert row("Cumulative Return")[0] == pytest.approx(100 * (1.02 * 0.99) ** 26 - 100, abs=0.01)
    assert row("CAGR")[1] == pytest.approx(36.5, abs=0.1)
    assert "<i>" not in page
    assert "&lt;i&gt;label" in page
    assert not re.search(r"Risk-Adjusted Return|<link |<script| src=", page)


def test_a_short_record_is_refused(tmp_path):
    with pytest.raises(DataError, match="3 weeks"):
        write_tear_sheet(Comparison("mine", noisy(3), {}), [], tmp_path / "sheet.html")
