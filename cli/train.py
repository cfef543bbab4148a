"""`ketfolio train`."""

from datetime import date
from typing import TYPE_CHECKING, Annotated

import typer

from cli.options import AsJson, day_option, home_of
from cli.output import print_json, print_table, printable

if TYPE_CHECKING:
    from models.card import Card

app = typer.Typer()

Overrides = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Change a setting of the preset. Repeatable."),
]
Quick = Annotated[bool, typer.Option("--quick", help="Train for seconds, to try things out.")]
Seed = Annotated[int, typer.Option(min=0, max=2**32 - 1, help="Seeds the weights and sampling.")]


@app.command()
def train(
    ctx: typer.Context,
    preset: Annotated[
        str,
        typer.Argument(
            metavar="PRESET",
            help="index, sectors, paper-a3c, paper-ppo, or a TOML file that extends one.",
        ),
    ],
    name: Annotated[str | None, typer.Option(help="Default: the preset and the last date.")] = None,
    until: Annotated[date | None, day_option("--until", "Use no later data.")] = None,
    seed: Seed = 0,
    overrides: Overrides = None,
    quick: Quick = False,
    as_json: AsJson = False,
) -> None:
    """Train a policy and save it. After an interruption, the same command resumes."""
    from config.preset import load_preset
    from config.settings import load_settings

    home = home_of(ctx)
    settings = load_settings(home)
    chosen = load_preset(preset, settings, overrides or (), quick=quick)

    from cli.progress import progress_bar
    from market.clock import SystemClock
    from training.home_training import train_and_save

    with progress_bar() as report:
        trained = train_and_save(
            *(home, settings, chosen, SystemClock()),
            name=name,
            until=until,
            seed=seed,
            on_progress=report,
        )
    card = trained.card
    notes = [*trained.notes, *(["--quick trains too little to trade on."] if quick else [])]
    if as_json:
        print_json(
            {
                "name": card.spec.name,
                "preset": chosen.name,
                "seed": seed,
                "trained_from": card.spec.trained_from,
                "trained_until": card.spec.trained_until,
                **card.record.model_dump(exclude={"curves"}),
                "forecast_scores": card.forecast_scores,
                "resumed": trained.resumed,
                "path": home.policies / card.spec.name,
                "notes": notes,
            }
        )
        return
    _print_card(card, trained.resumed)
    if trained.testable:
        print(f"Only later dates test it: ketfolio backtest {card.spec.name} --from DATE --to DATE")
    for note in notes:
        print("Note:", printable(note))


def _print_card(card: "Card", resumed: bool) -> None:
    from reports.wording import number, percent

    spec, record = card.spec, card.record
    print(
        f"Saved {spec.name}: {record.steps:,} steps on {spec.trained_from} to {spec.trained_until}"
        f"{', resumed from a checkpoint' if resumed else ''}."
    )
    if record.baseline_rewards:
        rewards = {"this policy": record.final_reward, **record.baseline_rewards}
        print("Training reward:", "; ".join(f"{who} {number(r)}" for who, r in rewards.items()))
    if "sharpe" in (seen := record.validation):
        print(
            f"On its {seen['weeks']:.0f} validation weeks its Sharpe ratio was "
            f"{seen['sharpe']:.2f}, against {seen['baseline_sharpe']:.2f} for "
            f"{'equal weights' if spec.top else 'buy-and-hold'}. "
            "Those weeks chose when to stop, so they are no test."
        )
    if scores := card.forecast_scores:
        print(f"\nForecasts of next week's return, on {scores['lstm'].weeks} unseen weeks:")
        rows = [
            (name, f"{one.rmse:.2f}%", number(one.correlation), percent(one.direction))
            for name, one in scores.items()
        ]
        print_table(["", "RMSE", "Correlation", "Right direction"], rows, right=1)
        print()
