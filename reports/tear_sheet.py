"""quantstats' own tear sheet, given weekly returns in the one form that it reads correctly."""

import html
import logging
import re
import warnings
from pathlib import Path

from config.errors import DataError
from config.files import replacing
from reports.comparison import Comparison
from reports.performance import (
    MIN_WEEKS_TO_ANNUALISE,
    WEEKS_A_YEAR,
    can_annualise,
    weekly_returns,
)
from reports.wording import count

_UNWANTED = (
    r"<tr><td>Risk-Adjusted Return</td>.*?</tr>",  # ignores the periods in a year
    r"<tr><td>Time in Market</td>.*?</tr>",  # takes a week of interest for a week invested
    r'<div id="eoy_returns">.*?</div>',  # drawn off its own axis; the table has the same
    r"<link [^>]*>",  # an icon from the network
    r' onload="save\(\)"',  # a function that it does not define
)
_REMARK = (
    "Weekly returns after costs: read each day below as a week. Ratios here take the return on "
    "cash as zero, so they differ from those in the ketfolio report."
)


def write_tear_sheet(comparison: Comparison, remarks: list[str], path: Path) -> Path:
    """For the weeks since training, where there are any, beside the main baseline."""
    judged = comparison.judged()
    if not can_annualise(judged.daily):
        raise DataError(
            f"A tear sheet gives annual rates, which {count(judged.n_weeks, 'week')} cannot bear.",
            f"Ask again after {MIN_WEEKS_TO_ANNUALISE} weeks.",
        )
    import matplotlib

    matplotlib.use("Agg")
    logging.getLogger("matplotlib.font_manager").setLevel(logging.ERROR)  # it asks for Arial
    from quantstats import reports

    # One index for both, or it aligns them wrongly and says nothing.
    own, *others = (weekly_returns(daily)["portfolio"] for daily in judged.frames.values())
    with replacing(path) as scratch, warnings.catch_warnings(action="ignore"):
        reports.html(
            own,
            others[0] if others else None,
            output=str(scratch),
            periods_per_year=WEEKS_A_YEAR,
            match_dates=False,
            title=html.escape(judged.name),
            benchmark_title=html.escape(next(iter(judged.baselines), "")),
        )
        said = html.escape(" ".join([*remarks, _REMARK]))
        page = re.sub("|".join(_UNWANTED), "", scratch.read_text(encoding="utf-8"), flags=re.DOTALL)
        scratch.write_text(page.replace("<hr>", f"<p>{said}</p><hr>", 1), encoding="utf-8")
    return path
