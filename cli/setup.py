"""`ketfolio init` and `ketfolio doctor`."""

import typer

from cli.options import AsJson, home_of
from cli.output import print_json, printable

app = typer.Typer()

_NEXT_STEPS = """
Both are optional. From here to a bot that trades every week:
  ketfolio data fetch
  ketfolio train index --name first
  ketfolio books add main --policy first --broker sim --cash 10000
  ketfolio doctor
  ketfolio run"""


@app.command()
def init(ctx: typer.Context, as_json: AsJson = False) -> None:
    """Write a commented ketfolio.toml and an empty secrets file. Existing files are kept."""
    from config.files import replacing
    from config.secrets import secrets_file
    from config.template import secrets_template, settings_template

    home = home_of(ctx)
    files = {
        home.settings_file: (settings_template(), 0o666),
        secrets_file(home): (secrets_template(), 0o600),
    }
    kept = [path for path in files if path.exists()]
    for path, (text, mode) in files.items():
        if path not in kept:
            with replacing(path) as scratch:
                scratch.touch(mode)
                scratch.write_text(text, encoding="utf-8")
    if as_json:
        print_json({"written": [path for path in files if path not in kept], "kept": kept})
        return
    for path in files:
        print("Kept" if path in kept else "Wrote", printable(path))
    print(_NEXT_STEPS)


@app.command()
def doctor(ctx: typer.Context, as_json: AsJson = False) -> None:
    """Check the home folder, keys, sources, clock and policies, and send a test message."""
    from bot.service.doctor import examine
    from market.clock import SystemClock

    findings = []
    for finding in examine(home_of(ctx), SystemClock()):
        findings.append(finding)
        if not as_json:
            print(f"{finding.status:<8}{finding.check:<10}{printable(finding.detail)}", flush=True)
    ok = all(finding.status != "failed" for finding in findings)
    if as_json:
        print_json({"ok": ok, "checks": [finding._asdict() for finding in findings]})
    raise typer.Exit(0 if ok else 1)
