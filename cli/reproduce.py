"""`ketfolio reproduce`."""

from typing import Annotated

import typer

from cli.options import AsJson, home_of
from cli.output import print_json
from cli.study import Jobs
from cli.train import Overrides, Quick

app = typer.Typer()
papers = typer.Typer(no_args_is_help=True, help="Rerun a paper, with its figures beside ours.")
app.add_typer(papers, name="reproduce")


@papers.command()
def a3c(
    ctx: typer.Context,
    seeds: Annotated[
        int | None, typer.Option(min=1, max=100, help="Default: 5, or 1 with --quick.")
    ] = None,
    overrides: Overrides = None,
    quick: Quick = False,
    jobs: Jobs = None,
    as_json: AsJson = False,
) -> None:
    """Time the S&P 500 with the A3C paper's five strategies, in sample and out of sample."""
    from cli.pages import print_blocks
    from cli.progress import progress_bar
    from config.settings import load_settings
    from market.store import Store
    from reports.a3c_paper.page import page, summary
    from reports.html import write_page
    from training.a3c.reproduction import reproduce

    home = home_of(ctx)
    settings, n_seeds = load_settings(home), seeds or (1 if quick else 5)
    with progress_bar() as report:
        result = reproduce(
            Store(home.data), settings, overrides or (), n_seeds, quick, jobs, report
        )
    path = write_page(page(result), home.reports / f"paper-a3c{'-quick' * quick}.html")
    if as_json:
        print_json({**result.as_json(), "report": path})
        return
    print_blocks(summary(result))
    print(f"\nAll tables and figures: {path}")


@papers.command()
def sectors(
    ctx: typer.Context,
    epochs: Annotated[
        int | None, typer.Option(min=1, help="Default: 10, or 2 with --quick. The paper's is 100.")
    ] = None,
    seeds: Annotated[
        int | None, typer.Option(min=1, max=100, help="Default: 3, or 1 with --quick.")
    ] = None,
    overrides: Overrides = None,
    quick: Quick = False,
    jobs: Jobs = None,
    as_json: AsJson = False,
) -> None:
    """Rotate Taiwan's sectors with the sector paper's five backbones. The same command resumes."""
    from cli.pages import print_page
    from cli.progress import progress_bar
    from config.settings import load_settings
    from reports.html import write_page
    from reports.sector_paper.page import caveats, findings, page
    from training.ppo.reproduction import reproduce

    home = home_of(ctx)
    settings, n_seeds = load_settings(home), seeds or (1 if quick else 3)
    changes = [f"ppo.epochs={epochs or (2 if quick else 10)}", *(overrides or ())]
    with progress_bar() as report:
        result = reproduce(home, settings, changes, n_seeds, quick, jobs, report)
    shown = page(result)
    path = write_page(shown, home.reports / f"paper-ppo{'-quick' * quick}.html")
    if as_json:
        words = {"findings": findings(result), "notes": caveats(result)}
        print_json({**result.as_json(), **words, "report": path})
        return
    print_page(shown)
    print(f"\nWith charts: {path}")
