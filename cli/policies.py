"""`ketfolio policies`."""

import typer

from cli.options import AsJson, PolicyName, home_of
from cli.output import print_json
from cli.pages import print_blocks, print_page
from cli.promotion import promote, rollback
from cli.report import AlsoReport, print_paths
from reports.document import Page

app = typer.Typer(
    name="policies", help="Which policies exist, and which each book trades.", no_args_is_help=True
)


@app.command("list")
def list_(ctx: typer.Context, as_json: AsJson = False) -> None:
    """List the policies, and the books that trade each."""
    from bot.review.policy_list import list_policies, policies_table

    policies = list_policies(home_of(ctx))
    if as_json:
        print_json([policy._asdict() for policy in policies])
    else:
        print_blocks([policies_table(policies)])


@app.command()
def show(
    ctx: typer.Context, policy: PolicyName, report: AlsoReport = False, as_json: AsJson = False
) -> None:
    """Show a policy's card. It has the data, settings, training, forecasts and circuit."""
    from bot.review.policy_card import policy_card
    from config.settings import load_settings
    from reports.html import write_page

    home = home_of(ctx)
    found = policy_card(home, load_settings(home), policy)
    page = Page(policy, found.sections())
    paths = {"path": write_page(page, home.reports / f"policy-{policy}.html")} if report else {}
    if as_json:
        card = found.card.model_dump(mode="json") if found.card else {"spec": found.spec}
        print_json(
            {"name": policy, **card, "books": found.books, "circuits": found.circuits} | paths
        )
    else:
        print_page(page)
        print_paths(paths)


app.command()(promote)
app.command()(rollback)
