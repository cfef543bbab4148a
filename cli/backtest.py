"""`ketfolio backtest`."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import typer

from cli.options import AsJson, FirstFill, LastFill, PolicyName, home_of
from cli.output import print_json, print_table, printable

if TYPE_CHECKING:
    from bot.review.backtests import Tested

app = typer.Typer()


@app.command()
def backtest(
    ctx: typer.Context,
    policy: PolicyName,
    first_fill: FirstFill,
    last_fill: LastFill,
    as_json: AsJson = False,
) -> None:
    """Test a policy on stored history, after costs, beside its baselines."""
    from bot.review.backtests import backtest_beside_baselines
    from config.settings import load_settings
    from reports.comparison import HEADLINE_COLUMNS, verdict

    home = home_of(ctx)
    tested = backtest_beside_baselines(home, load_settings(home), policy, first_fill, last_fill)
    interval = tested.comparison.judged().interval()
    sentences = verdict(tested.comparison, interval)
    if as_json:
        print_json({**_as_json(tested), "sharpe_difference": interval, "verdict": sentences})
        return
    print(*map(printable, sentences), sep="\n")
    print_table(["", *HEADLINE_COLUMNS], tested.comparison.rows(), right=1)


def _as_json(tested: "Tested") -> dict[str, Any]:
    from reports.performance import headline

    comparison, result = tested.comparison, tested.backtest
    weeks = [
        {
            "date": step.day,
            "fill_date": step.fill_day,
            "weights": step.weights,
            "trained_on": result.spec.trained_on(step.day),
            "blocked": step.blocked,
            "summary": step.summary,
            "limits_applied": step.limits_applied,
        }
        for step in result.steps
    ]
    return {
        "policy": result.spec.name,
        **comparison.as_json(),
        **asdict(headline(result.daily)),
        "turnover": tested.turnover,
        "trades": len(result.trades),
        "notes": tested.notes,
        "weeks": weeks,
    }
