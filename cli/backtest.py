"""`ketfolio backtest`."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated, Any

import typer

from cli.listing import check_one_format, print_csv
from cli.options import AsJson, FirstFill, LastFill, PolicyName, home_of
from cli.output import print_json
from cli.pages import print_blocks
from cli.report import AlsoReport, TearSheet, print_paths, written_paths

if TYPE_CHECKING:
    from bot.review.backtests import Tested

app = typer.Typer()


@app.command()
def backtest(
    ctx: typer.Context,
    policy: PolicyName,
    first_fill: FirstFill,
    last_fill: LastFill,
    report: AlsoReport = False,
    tear_sheet: TearSheet = False,
    as_json: AsJson = False,
    as_csv: Annotated[bool, typer.Option("--csv", help="Print the trades as CSV.")] = False,
) -> None:
    """Test a policy on stored history. It stands beside its baselines, after costs."""
    from bot.review.backtests import backtest_beside_baselines
    from bot.review.reporting import write_report
    from config.settings import load_settings
    from reports.comparison import verdict
    from reports.record import Fill
    from reports.record_page import result_blocks

    check_one_format(as_json, as_csv)
    home = home_of(ctx)
    tested = backtest_beside_baselines(home, load_settings(home), policy, first_fill, last_fill)
    comparison = tested.comparison
    interval = comparison.judged().interval()
    paths = {}
    if report or tear_sheet:
        path = home.reports / f"backtest-{comparison.name}-{first_fill}-{last_fill}.html"
        paths = written_paths(write_report(tested.record(), interval, path), tear_sheet)
    if as_csv:
        print_csv(Fill._fields[:-1], (fill[:-1] for fill in tested.fills))
    elif as_json:
        said = {"sharpe_difference": interval, "verdict": verdict(comparison, interval)}
        print_json({**_as_json(tested), **said, **paths})
    else:
        print_blocks(result_blocks(comparison, interval, tested.notes))
        print_paths(paths)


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
        "turnover": result.turnover,
        "trades": len(result.trades),
        "notes": tested.notes,
        "weeks": weeks,
    }
