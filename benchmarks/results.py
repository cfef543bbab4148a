"""One line of the table: what was measured, and whether it meets its target."""

from dataclasses import dataclass

HEADER = ("Work", "ketfolio", "Peer", "Result", "Target", "Met", "First call")


@dataclass(frozen=True)
class Timed:
    """Seconds for one unit of work once warm, and for the first call, which compiles."""

    name: str
    seconds: float
    first_seconds: float | None = None


@dataclass(frozen=True)
class Result:
    work: str
    ours: str
    peer: str
    result: str
    target: str
    met: bool | None  # None without a target
    first_call: str = ""

    def cells(self) -> tuple[str, ...]:
        met = {True: "yes", False: "NO", None: ""}[self.met]
        return (self.work, self.ours, self.peer, self.result, self.target, met, self.first_call)


def duration(seconds: float) -> str:
    for unit, size in (("s", 1.0), ("ms", 1e-3)):
        if seconds >= size:
            return f"{_figure(seconds / size)} {unit}"
    return f"{_figure(seconds * 1e6)} us"


def faster(work: str, ours: Timed, peer: Timed, target: float, *, steps: bool = False) -> Result:
    """Ours should be `target` times as fast. With `steps`, times are shown as steps a second."""
    mine, theirs = (
        f"{1 / one.seconds:,.0f} steps/s" if steps else duration(one.seconds)
        for one in (ours, peer)
    )
    firsts = [duration(one.first_seconds) for one in (ours, peer) if one.first_seconds]
    ratio = peer.seconds / ours.seconds
    result, wanted = f"{_figure(ratio)}x as fast", f"{target:g}x"
    return Result(
        work, mine, f"{peer.name}: {theirs}", result, wanted, ratio >= target, " / ".join(firsts)
    )


def costs_at_most(work: str, ours: Timed, other: Timed, limit: float) -> Result:
    ratio = ours.seconds / other.seconds
    peer, result = f"{other.name}: {duration(other.seconds)}", f"{_figure(ratio)}x the time"
    return Result(work, duration(ours.seconds), peer, result, f"{limit:g}x at most", ratio <= limit)


def under(work: str, value: float, limit: float, unit: str) -> Result:
    return Result(
        work, f"{_figure(value)} {unit}", "", "", f"under {limit:g} {unit}", value < limit
    )


def _figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
