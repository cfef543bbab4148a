"""`ketfolio study` and `ketfolio tune`."""

import shlex
import sys
from datetime import date
from typing import TYPE_CHECKING, Annotated

import typer

from cli.options import AsJson, day_option, home_of
from cli.output import print_json, print_table, printable
from cli.train import Overrides, Quick

if TYPE_CHECKING:
    from training.study.trials import Trial
    from training.study.variants import Recipe

app = typer.Typer()

PresetName = Annotated[
    str, typer.Argument(metavar="PRESET", help="As for train, such as index or sectors.")
]
Name = Annotated[str | None, typer.Option(help="Default: the preset and a digest of the plan.")]
RefitYears = Annotated[float, typer.Option(min=0.1, max=100, help="Years that each fit decides.")]
Seeds = Annotated[int, typer.Option(min=1, max=1000, help="Seeds for each variant, from 0 up.")]
Jobs = Annotated[int | None, typer.Option(min=1, help="Local processes. Default: one a core.")]
Cluster = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Run the fits on this Dask scheduler.")
]


@app.command()
def study(
    ctx: typer.Context,
    preset: PresetName,
    first_fill: Annotated[
        date | None, day_option("--from", "The first test fill. Default: ten years from the end.")
    ] = None,
    last_fill: Annotated[date | None, day_option("--to", "Default: the end of the data.")] = None,
    refit_years: RefitYears = 3,
    gap_weeks: Annotated[int, typer.Option(min=0, help="Weeks left out before each test.")] = 1,
    seeds: Seeds = 5,
    controls: Annotated[
        bool, typer.Option("--controls", help="Set each circuit against its three controls.")
    ] = False,
    vary: Annotated[
        list[str] | None,
        typer.Option(metavar="KEY=A,B", help="A variant for each value. Repeatable."),
    ] = None,
    overrides: Overrides = None,
    quick: Quick = False,
    fresh: Annotated[bool, typer.Option("--fresh", help="Redo fits that are kept.")] = False,
    name: Name = None,
    jobs: Jobs = None,
    cluster: Cluster = None,
    as_json: AsJson = False,
) -> None:
    """Compare variants over seeds and walk-forward folds. The same command resumes."""
    from config.home import checked_name
    from config.settings import load_settings
    from training.study.variants import Base, recipes_of

    home = home_of(ctx)
    settings = load_settings(home)
    name = name and checked_name(name, "study")
    recipes = recipes_of(
        Base(preset, settings, tuple(overrides or ()), quick), vary or (), controls
    )

    from cli.pages import print_page
    from cli.progress import progress_bar
    from market.store import Store
    from reports.document import Page
    from reports.study.page import summary
    from training.study.evaluation import evaluate
    from training.study.fitter import Fitter
    from training.study.plan import Design, plan_study
    from training.study.results import publish
    from training.study.workers import start_workers

    design = Design(first_fill, last_fill, refit_years, range(seeds), gap_weeks)
    plan = plan_study(recipes, design, Store(home.data), settings)
    with start_workers(jobs, cluster) as workers, progress_bar() as on_progress:
        fitter = Fitter(workers, home, fresh, on_progress, _tell)
        evaluated = evaluate(plan, fitter, home, settings, "study", name or plan.default_name)
    if quick:
        evaluated.outcomes.notes.append("--quick trains too little to judge the settings by.")
    published = publish(home, evaluated)
    if as_json:
        print_json(published.as_json())
        return
    sections = summary(published.outcomes, published.findings)
    print_page(Page(f"Study {published.outcomes.name}", sections))
    print(f"\nReport: {published.report}")


@app.command()
def tune(
    ctx: typer.Context,
    preset: PresetName,
    until: Annotated[
        date | None, day_option("--until", "Use no later data. Keep what follows for a test.")
    ] = None,
    search: Annotated[
        list[str] | None,
        typer.Option(
            metavar="KEY=RANGE",
            help="A,B,C or LOW:HIGH or LOW:HIGH:log. Repeatable. Default: three main settings.",
        ),
    ] = None,
    trials: Annotated[int, typer.Option(min=2, max=10_000, help="Settings to try.")] = 20,
    validation_years: Annotated[
        float, typer.Option(min=0.5, max=100, help="The years before --until that judge a trial.")
    ] = 4,
    refit_years: RefitYears = 2,
    seeds: Seeds = 2,
    overrides: Overrides = None,
    quick: Quick = False,
    jobs: Jobs = None,
    cluster: Cluster = None,
    as_json: AsJson = False,
) -> None:
    """Search for settings on validation weeks, and log every trial. The same command resumes."""
    from cli.progress import progress_bar
    from config.settings import load_settings
    from market.store import Store
    from training.study import tuning
    from training.study.evaluation import evaluate
    from training.study.fitter import Fitter
    from training.study.plan import Design, plan_study
    from training.study.variants import Base
    from training.study.workers import start_workers

    home = home_of(ctx)
    settings = load_settings(home)
    base = Base(preset, settings, tuple(overrides or ()), quick)
    design = Design(None, until, refit_years, range(seeds), test_years=validation_years)
    with start_workers(jobs, cluster) as workers, progress_bar() as on_progress:
        fitter = Fitter(workers, home)

        def judge(recipe: "Recipe") -> "Trial":
            plan = plan_study([recipe], design, Store(home.data), settings)
            return evaluate(plan, fitter, home, settings, "tune", plan.default_name).trials[0]

        tried = tuning.tune(base, search or (), trials, judge, on_progress)
    _print_trials(preset, tried, as_json)


def _print_trials(preset: str, trials: list["Trial"], as_json: bool) -> None:
    from reports.wording import number

    ranked = sorted(trials, key=lambda trial: -trial.sharpe)
    best = ranked[0]
    sets = [word for override in best.overrides for word in ("--set", override)]
    command = shlex.join(["ketfolio", "study", preset, *sets, "--from", str(best.last_day)])
    if as_json:
        print_json({"best": best, "trials": trials, "test_with": command})
        return
    print(f"Validation weeks {best.first_day} to {best.last_day}, after costs:")
    rows = [(t.variant, number(t.sharpe), f"{t.n_degenerate_fits}/{t.n_fits}") for t in ranked]
    rows.append((best.baseline, number(best.baseline_sharpe), ""))
    print_table(["Trial", "Sharpe", "Degenerate fits"], rows, right=1)
    print(
        f"\nThe best of {len(trials)} trials is flattered by the search. Only later weeks test it:"
    )
    print(printable(command))


def _tell(sentence: str) -> None:
    print(sentence, file=sys.stderr)
