"""Join new rows to stored ones, only where both are the same thing under the same adjustment."""

from dataclasses import dataclass, replace
from datetime import date
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from config.errors import DataError
from market.adjusting import LARGE_MOVE, rescaled, split_ratio
from market.rows import union
from market.store import Dataset, Floats

_PRICE_TOLERANCE = 0.004  # two vendors' closes for one day differ by less
_AGREEING_SHARE = 0.9  # of the shared dates; the rest count as revisions
_TOTAL = "splits and dividends"
_MOST_DIVIDENDS = 0.22  # as a log: dividends between two downloads lower the past by less
_FEWEST_FOR_SCALE = 3  # shared dates; on fewer, a wrong price looks just like another scale
_UNSPLICEABLE = "it is adjusted differently from what is stored, and the two cannot be spliced"
_NEXT_DOOR = np.timedelta64(14, "D")  # Taiwan's exchange shuts for up to twelve days


class Clash(DataError):
    """Two histories under one name are not the same thing, or not adjusted alike."""


@dataclass(frozen=True)
class Joined:
    data: Dataset
    notes: list[str]
    revised: date | None = None  # the first shared date on which the two differ


class _Shared(NamedTuple):
    """The rows of the dates that both histories have."""

    in_old: NDArray[np.intp]
    in_new: NDArray[np.intp]

    def values(self, old: Dataset, new: Dataset, name: str = "close") -> tuple[Floats, Floats]:
        return old.columns[name][self.in_old], new.columns[name][self.in_new]

    def ratios(self, old: Dataset, new: Dataset, name: str = "close") -> Floats:
        stored, given = self.values(old, new, name)
        return stored / given

    def require(self, agree: NDArray[np.bool_], old: Dataset, new: Dataset) -> None:
        if agree.mean() < _AGREEING_SHARE:
            at, (stored, given) = int(agree.argmin()), self.values(old, new)
            raise Clash(
                f"it has {given[at]:.6g} on {new.days[self.in_new[at]]}, where {stored[at]:.6g} is "
                f"stored, and differs on {(~agree).sum()} of the {len(agree)} dates that both have"
            )


def join(old: Dataset, new: Dataset, *, trusted: bool = False) -> Joined:
    """The dates of both, with the new values where both have one, at the later one's scale.

    A `trusted` series comes from the publisher of the old one, and may revise any value.
    """
    if old.info.kind != new.info.kind:
        raise Clash(f"it is of the kind {new.info.kind}, and what is stored is {old.info.kind}")
    shared = _Shared(*np.intersect1d(old.days, new.days, True, return_indices=True)[1:])
    notes: list[str] = []
    if not len(shared.in_old):
        notes.append(f"It was joined to the stored rows from {old.first_day} to {old.last_day}.")
        old, new = _end_to_end(old, new)
    elif new.info.kind == "prices":
        if whole := _under_other_adjustment(old, new, shared):
            return whole
        old, new, notes = _at_one_scale(old, new, shared)
        _check_seams(old, new, shared)
    elif not trusted:
        stored, given = shared.values(old, new)
        shared.require(np.isclose(given, stored, 0.05, 0.01 * np.std(stored)), old, new)
    same = np.isclose(*shared.values(old, new), rtol=1e-4, atol=0)
    revised = None if same.all() else old.days[shared.in_old[same.argmin()]].item()
    if revised:
        notes.append(f"Stored values revised: {(~same).sum()}, the first on {revised}.")
    return Joined(union(old, new), notes, revised)


def _under_other_adjustment(old: Dataset, new: Dataset, shared: _Shared) -> Joined | None:
    """Where only one has dividends in its closes, one must stand for both: they are not spliced."""
    ratios = shared.ratios(old, new)
    ratio = float(np.median(ratios))
    steady = np.mean(np.abs(ratios / ratio - 1) <= _PRICE_TOLERANCE) >= _AGREEING_SHARE
    stated = {old.info.adjusted, new.info.adjusted}
    level = abs(ratio - 1) <= _PRICE_TOLERANCE or split_ratio(ratio, _PRICE_TOLERANCE)
    if steady and stated != {"splits", _TOTAL} and (level or stated != {"splits", "unknown"}):
        return None
    # Dividends move a few days a year, so the other days' returns still tell if it is one fund.
    shared.require(np.append(True, np.abs(np.diff(np.log(ratios))) <= _PRICE_TOLERANCE), old, new)
    if _wanders(ratios):
        shared.require(np.abs(ratios / ratios[-1] - 1) <= _PRICE_TOLERANCE, old, new)
    if len(ratios) == len(new.days) < len(old.days):
        return Joined(old, ["These dates are stored under another adjustment, which was kept."])
    if new.days[0] <= old.days[0] and new.days[-1] >= old.days[-1]:
        return Joined(new, ["It replaces stored prices that were under another adjustment."])
    raise Clash(_UNSPLICEABLE)


def _wanders(ratios: Floats) -> bool:
    """Whether the ratio of two histories wanders both ways, as that of two similar funds does.

    Dividends move it one way only.
    """
    blocks = np.array_split(np.log(ratios), max(1, len(ratios) // 10))
    logs = np.array([np.median(block) for block in blocks])  # which one bad price does not move
    rises, falls = logs - np.minimum.accumulate(logs), np.maximum.accumulate(logs) - logs
    return bool(min(rises.max(), falls.max()) > 2 * _PRICE_TOLERANCE)


def _at_one_scale(
    old: Dataset, new: Dataset, shared: _Shared
) -> tuple[Dataset, Dataset, list[str]]:
    """Both histories at the scale of the one that ends later, and so knows of more splits."""
    forwards = new.days[-1] >= old.days[-1]
    earlier, later = (old, new) if forwards else (new, old)
    power = 1 if forwards else -1
    fall = float(np.median(shared.ratios(old, new))) ** power
    since = later.days > earlier.days[-1]
    splits = later.columns.get("split", np.ones(len(since))).copy()
    listed = float(np.prod(splits[since]))
    notes = []
    if later.info.adjusted != _TOTAL and abs(fall - 1) <= _PRICE_TOLERANCE:
        fall = 1.0
    elif later.info.adjusted != _TOTAL and abs(fall / listed - 1) <= _PRICE_TOLERANCE:
        fall = listed
    elif ratio := split_ratio(fall / listed, _PRICE_TOLERANCE):
        fall = listed * ratio
        if since.any():
            # Books count shares as traded, so the split must be on record, if only near its date.
            splits[since.argmax()] *= ratio
            later = replace(later, columns=later.columns | {"split": splits})
            notes.append(
                f"A split of {ratio:g} for 1 is not listed, and was dated {later.days[since][0]}."
            )
    elif not (_may_hold_dividends(later, shared) and abs(np.log(fall / listed)) < _MOST_DIVIDENDS):
        shared.require(np.zeros(len(shared.in_old), bool), old, new)
    if abs(fall - 1) > 1e-6:
        notes.append(f"Earlier prices were divided by {fall:.6g} to match the later ones.")
    else:
        fall = 1.0
    columns = rescaled(earlier.columns, fall)
    if "adj_close" in columns:
        columns["adj_close"] = columns["adj_close"] / (
            fall * _dividend_drift(old, new, shared) ** power
        )
    earlier = replace(earlier, columns=columns)
    return (earlier, later, notes) if forwards else (later, earlier, notes)


def _may_hold_dividends(data: Dataset, shared: _Shared) -> bool:
    unstated = data.info.adjusted == "unknown" and len(shared.in_old) >= _FEWEST_FOR_SCALE
    return data.info.adjusted == _TOTAL or unstated


def _check_seams(old: Dataset, new: Dataset, shared: _Shared) -> None:
    """New values that differ just where stored ones carry on would put a jump between them."""
    apart = np.abs(shared.ratios(old, new) - 1) > 5 * _PRICE_TOLERANCE
    for carries_on, edge in (
        (old.days[0] < new.days[0], apart[:3]),
        (old.days[-1] > new.days[-1], apart[-3:]),
    ):
        if carries_on and edge.all():
            raise Clash(_UNSPLICEABLE)


def _dividend_drift(old: Dataset, new: Dataset, shared: _Shared) -> float:
    """By how much dividends between the two downloads have lowered `adj_close`."""
    if "adj_close" not in old.columns or "adj_close" not in new.columns:
        return 1.0
    drifts = shared.ratios(old, new, "adj_close") / shared.ratios(old, new)
    return float(np.nanmedian(drifts)) if np.isfinite(drifts).any() else 1.0


def _end_to_end(old: Dataset, new: Dataset) -> tuple[Dataset, Dataset]:
    """With no date in common, nothing proves that two histories match; refuse any sign against."""
    earlier, later = sorted((old, new), key=lambda data: data.first_day)
    after = int(np.searchsorted(earlier.days, later.days[0])) - 1
    touching = later.days[0] - earlier.days[after] <= _NEXT_DOOR
    groups = set(old.info.groups), set(new.info.groups)
    if not touching and any(groups) and not groups[0] & groups[1]:
        raise Clash("it has no date in common with what is stored, and comes from another table")
    if new.info.kind != "prices":
        return old, new
    if old.info.adjusted != new.info.adjusted or new.info.adjusted == _TOTAL:
        raise Clash("it has no date in common with what is stored, to match their adjustments by")
    before, first = earlier.columns["close"][after], later.columns["close"][0]
    if abs(np.log(first / before)) > LARGE_MOVE:
        raise Clash(f"joined, they would jump from {before:.6g} to {first:.6g} on {later.days[0]}")
    if "adj_close" not in earlier.columns or "adj_close" not in later.columns:
        return old, new
    step = (later.columns["adj_close"][0] / first) / (earlier.columns["adj_close"][after] / before)
    # One download steps up at a dividend and never down, so a step down is a later download.
    if not step < 1 - 1e-4:
        return old, new
    columns = earlier.columns | {"adj_close": earlier.columns["adj_close"] * step}
    matched = Dataset(earlier.info, earlier.days, columns)
    return (matched, new) if earlier is old else (old, matched)
