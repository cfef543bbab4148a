"""`ketfolio circuits`."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cli.options import AsJson, FirstFill, LastFill, home_of
from cli.output import print_json, print_table, printable
from config.errors import SettingsError

if TYPE_CHECKING:
    from models.circuits.trained import Change, Rerun
    from portfolio.policy import Policy

app = typer.Typer()
circuits = typer.Typer(no_args_is_help=True)
app.add_typer(
    circuits, name="circuits", help="Draw, export or rerun a trained policy's quantum circuits."
)

TrainedName = Annotated[str, typer.Argument(metavar="POLICY", help="A trained policy.")]
_CHANGES_SHOWN = 20


@circuits.command()
def draw(ctx: typer.Context, policy: TrainedName, as_json: AsJson = False) -> None:
    """Draw each circuit with its trained angles. An input is drawn as x."""
    from models.circuits import tools
    from models.circuits.trained import quantum_network

    drawn = tools.draw(quantum_network(_load(ctx, policy)))
    if as_json:
        print_json(drawn)
    else:
        print(*(f"{name}\n{drawing}" for name, drawing in drawn.items()), sep="\n\n")


@circuits.command()
def export(
    ctx: typer.Context,
    policy: TrainedName,
    out: Annotated[
        Path | None,
        typer.Option(metavar="FOLDER", help="By default, reports/POLICY-circuits in the home."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Write each circuit as OpenQASM 2.0, with its trained angles and its inputs as parameters."""
    from config.files import replacing
    from models.circuits.tools import to_openqasm
    from models.circuits.trained import quantum_network

    programs = to_openqasm(quantum_network(_load(ctx, policy)))
    folder = out or home_of(ctx).reports / f"{policy}-circuits"
    paths = {name: folder / f"{name}.qasm" for name in programs}
    for name, path in paths.items():
        with replacing(path) as scratch:
            scratch.write_text(programs[name])
    if as_json:
        print_json(paths)
    else:
        print(*map(printable, paths.values()), sep="\n")


@circuits.command()
def rerun(
    ctx: typer.Context,
    policy: TrainedName,
    first_fill: FirstFill,
    last_fill: LastFill,
    shots: Annotated[
        int | None, typer.Option(help="Measurements behind each value. By default, exact values.")
    ] = None,
    noise: Annotated[
        float, typer.Option(help="The chance of a depolarising error on each wire after each gate.")
    ] = 0.0,
    device: Annotated[
        str | None, typer.Option(metavar="NAME", help="A PennyLane device, as lightning.qubit.")
    ] = None,
    seed: Annotated[int, typer.Option(min=0, help="Seeds the shots.")] = 0,
    as_json: AsJson = False,
) -> None:
    """Decide again with finite shots, with noise or on another device, and count what changes."""
    if shots is None and device is None and not noise:
        raise SettingsError(
            "Nothing would differ from the exact run.", "Give --shots, --noise or --device."
        )
    from cli.progress import progress_bar
    from config.settings import load_settings
    from market.store import Store
    from models.circuits import trained
    from portfolio.backtest import decision_days
    from portfolio.policy import market_for

    home, loaded = home_of(ctx), _load(ctx, policy)
    trained.quantum_network(loaded)  # a rule is refused before its data is asked for
    market = market_for(loaded.spec, Store(home.data), load_settings(home))
    days = decision_days(loaded.spec, market, first_fill, last_fill)
    with progress_bar() as on_progress:
        result = trained.rerun(loaded, market, days, device, shots, noise, seed, on_progress)
    if not as_json:
        _print_rerun(result)
        return
    print_json(
        {
            "policy": policy,
            "device": device,
            "shots": shots,
            "noise": noise,
            "seed": seed,
            "decisions": result.n_decisions,
            "blocked": result.n_blocked,
            "changed": len(result.changes),
            "partings": result.n_partings,
            "changes": [
                {"date": one.day, "exact": one.exact, "rerun": one.rerun, "moved": one.moved}
                for one in result.changes
            ],
        }
    )


def _print_rerun(result: "Rerun") -> None:
    changes = result.changes
    print(f"{len(changes)} of {result.n_decisions} decisions changed.")
    if len(changes) > result.n_partings:
        print(
            f"{result.n_partings} of them started from the same holdings as the exact run. "
            "The others came straight after an earlier change."
        )
    if result.n_blocked:
        print(f"Another {result.n_blocked} could not be made, for want of data.")
    if changes:
        rows = map(_row, changes[:_CHANGES_SHOWN])
        print_table(["Date", "Exact", "Rerun", "Equity moved"], rows, right=3)
    if len(changes) > _CHANGES_SHOWN:
        print(f"These are the first {_CHANGES_SHOWN}. --json lists them all.")


def _load(ctx: typer.Context, name: str) -> "Policy":
    from config.settings import load_settings
    from models.catalog import find_spec, load_policy

    home = home_of(ctx)
    return load_policy(home, find_spec(home, load_settings(home), name))


def _row(change: "Change") -> list[object]:
    """Only the holdings that differ."""

    def apart(weights: Mapping[str, float], other: Mapping[str, float]) -> str:
        held = [f"{s} {weight:.0%}" for s, weight in weights.items() if other.get(s) != weight]
        return ", ".join(held) or "cash"

    exact, again = change.exact, change.rerun
    return [change.day, apart(exact, again), apart(again, exact), f"{change.moved:.0%}"]
