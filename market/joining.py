"""Join new rows to stored ones, only where both are the same thing under the same adjustment."""

from dataclasses import dataclass
from datetime import date

import numpy as np

from config.errors import DataError
from market.adjusting import LARGE_MOVE, rescaled, split_ratio
from market.store import Dataset, Floats

_PRICE_TOLERANCE = 0.004  # two vendors' closes for one day differ by less
_AGREEING_SHARE = 0.9  # of the shared dates; the rest count as revisions
_NEXT_DOOR = np.timedelta64(14, "D")  # Taiwan's exchange shuts for up to twelve days
# An action's value on a day without one, and the days by which two sources may date it apart.
_ACTIONS = {"split": (1.0, 60), "dividend": (0.0, 5)}


class Clash(DataError):
    """Two histories under one name are not the same thing, or not adjusted alike."""


@dataclass(frozen=True)
class Joined:
    data: Dataset
    notes: list[str]
    revised: date | None = None  # the first shared date on which the two differ


def join(old: Dataset, new: Dataset, *, trusted: bool = False) -> Joined:
    """The dates of both, with the new values where both have one, at the later one's scale.

    A `trusted` series comes from the publisher of the old one, and may revise any value.
    """
    if old.info.kind != new.info.kind:
        raise Clash(f"it is of the kind {new.info.kind}, and what is stored is {old.info.kind}")
    _, in_old, in_new = np.intersect1d(old.days, new.days, assume_unique=True, return_indices=True)
    notes: list[str] = []
    if not len(in_old):
        old, new = _end_to_end(old, new)
    elif new.info.kind == "prices":
        if (whole := _under_other_adjustment(old, new, in_old, in_new)) is not None:
            return whole
        old, new, notes = _at_one_scale(old, new, in_old, in_new)
    elif not trusted:
        stored, given = old.columns["close"][in_old], new.columns["close"][in_new]
        near = np.abs(given - stored) <= 0.05 * np.abs(stored) + 0.01 * np.std(stored)
        _require(near, old, new, in_old, in_new)
    same = np.isclose(old.columns["close"][in_old], new.columns["close"][in_new], 1e-4, 0)
    revised = None if same.all() else old.days[in_old[same.argmin()]].item()
    if revised:
        notes.append(f"Stored values revised: {(~same).sum()}, the first on {revised}.")
    return Joined(union(old, new), notes, revised)


def same_rows(one: Dataset, other: Dataset) -> bool:
    return (
        np.array_equal(one.days, other.days)
        and one.columns.keys() == other.columns.keys()
        and all(
            np.allclose(values, other.columns[name], rtol=1e-12, atol=0, equal_nan=True)
            for name, values in one.columns.items()
        )
    )


def _steady(ratios: Floats) -> np.ndarray:
    steady: np.ndarray = np.abs(ratios / np.median(ratios) - 1) <= _PRICE_TOLERANCE
    return steady


def _under_other_adjustment(
    old: Dataset, new: Dataset, in_old: np.ndarray, in_new: np.ndarray
) -> Joined | None:
    """Where only one has dividends in its closes, one must stand for both: they are not spliced."""
    ratios = old.columns["close"][in_old] / new.columns["close"][in_new]
    unlike = {old.info.adjusted, new.info.adjusted} == {"splits", "splits and dividends"}
    if (
        not unlike
        and _steady(ratios).mean() >= _AGREEING_SHARE
        and (
            abs(np.median(ratios) - 1) <= _PRICE_TOLERANCE
            or not _is_total_of(old, new, in_old, in_new)
        )
    ):
        return None
    # Dividends move a few days a year, so the other days' returns still tell if it is one fund.
    _require(
        np.append(True, np.abs(np.diff(np.log(ratios))) <= _PRICE_TOLERANCE),
        old,
        new,
        in_old,
        in_new,
    )
    if len(in_new) == len(new.days) < len(old.days):
        return Joined(old, ["These dates are stored under another adjustment, which was kept."])
    if new.days[0] <= old.days[0] and new.days[-1] >= old.days[-1]:
        return Joined(new, ["It replaces stored prices that were under another adjustment."])
    raise Clash("it is adjusted differently from what is stored, and the two cannot be spliced")


def _is_total_of(old: Dataset, new: Dataset, in_old: np.ndarray, in_new: np.ndarray) -> bool:
    """Whether just one of the two lists dividends, and the other's closes are not a split away."""
    ratio = float(np.median(old.columns["close"][in_old] / new.columns["close"][in_new]))
    return (old.info.adjusted == "splits") != (new.info.adjusted == "splits") and not split_ratio(
        ratio, _PRICE_TOLERANCE
    )


def _at_one_scale(
    old: Dataset, new: Dataset, in_old: np.ndarray, in_new: np.ndarray
) -> tuple[Dataset, Dataset, list[str]]:
    ratios = old.columns["close"][in_old] / new.columns["close"][in_new]
    forwards = new.days[-1] >= old.days[-1]
    earlier, later = (old, new) if forwards else (new, old)
    fall = float(np.median(ratios) if forwards else 1 / np.median(ratios))
    since = later.days > earlier.days[-1]
    listed = float(np.prod(later.columns.get("split", np.ones(len(since)))[since]))
    notes = []
    if abs(fall / listed - 1) <= _PRICE_TOLERANCE and (
        listed != 1 or later.info.adjusted != "splits and dividends"
    ):
        fall = listed
    elif ratio := split_ratio(fall / listed, _PRICE_TOLERANCE):
        fall = listed * ratio
        # Books count shares as traded, so the split must be on record, if only near its date.
        at = int(since.argmax()) if since.any() else len(since) - 1
        splits = later.columns.get("split", np.ones(len(since))).copy()
        splits[at] *= ratio
        later = Dataset(later.info, later.days, later.columns | {"split": splits})
        notes.append(f"A split of {ratio:g} for 1 is not listed, and was dated {later.days[at]}.")
    elif later.info.adjusted == "splits" or not 0.8 < fall / listed < 1.25:
        _require(np.zeros(len(ratios), bool), old, new, in_old, in_new)
    if abs(fall - 1) > 1e-9:
        notes.append(f"Earlier prices were divided by {fall:.6g} to match the later ones.")
    else:
        fall = 1.0
    columns = rescaled(earlier.columns, fall)
    if "adj_close" in columns and "adj_close" in later.columns:
        factors = [
            data.columns["adj_close"][rows] / data.columns["close"][rows]
            for data, rows in ((old, in_old), (new, in_new))
        ]
        known = (factors[0] / factors[1])[np.isfinite(factors[0] / factors[1])]
        drift = float(np.median(known)) if len(known) else 1.0
        columns["adj_close"] = columns["adj_close"] / (fall * (drift if forwards else 1 / drift))
    elif "adj_close" in columns:
        columns["adj_close"] = columns["adj_close"] / fall
    earlier = Dataset(earlier.info, earlier.days, columns)
    return (earlier, later, notes) if forwards else (later, earlier, notes)


def _end_to_end(old: Dataset, new: Dataset) -> tuple[Dataset, Dataset]:
    """With no date in common, nothing proves that two histories match; refuse any sign against."""
    earlier, later = sorted((old, new), key=lambda data: data.first_day)
    after = int(np.searchsorted(earlier.days, later.days[0])) - 1
    touching = later.days[0] - earlier.days[after] <= _NEXT_DOOR
    groups = set(old.info.groups), set(new.info.groups)
    if not touching and groups[1] and not groups[1] <= groups[0]:
        raise Clash("it has no date in common with what is stored, and comes from another table")
    if new.info.kind != "prices":
        return old, new
    if old.info.adjusted != new.info.adjusted or new.info.adjusted == "splits and dividends":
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


def _require(
    agree: np.ndarray, old: Dataset, new: Dataset, in_old: np.ndarray, in_new: np.ndarray
) -> None:
    if agree.mean() < _AGREEING_SHARE:
        at = int(agree.argmin())
        raise Clash(
            f"it has {new.columns['close'][in_new[at]]:.6g} on {new.days[in_new[at]]}, where "
            f"{old.columns['close'][in_old[at]]:.6g} is stored, and differs on "
            f"{(~agree).sum()} of the {len(agree)} dates that both have"
        )


def union(old: Dataset, new: Dataset) -> Dataset:
    """Every date of two histories that are at one scale, with the new value where there is one."""
    days = np.union1d(old.days, new.days)
    columns: dict[str, Floats] = {}
    for data in (old, new):
        rows = np.searchsorted(days, data.days)
        for name, values in data.columns.items():
            joined = columns.setdefault(
                name, np.full(len(days), 1.0 if name == "split" else np.nan)
            )
            given = ~np.isnan(values)
            if name in _ACTIONS:
                # A source that is late to list an action does not erase it, but one that lists it
                # on a nearby day has moved it.
                nothing, reach = _ACTIONS[name]
                listed = data.days[given & (values != nothing)]
                nearby = np.searchsorted(listed, data.days + reach, "right") > np.searchsorted(
                    listed, data.days - reach
                )
                given &= nearby | np.isnan(joined[rows])
            joined[rows[given]] = values[given]
    known = new.info.adjusted != "unknown"
    info = new.info.model_copy(
        update={
            "symbol": old.info.symbol,
            "groups": tuple(dict.fromkeys(old.info.groups + new.info.groups)),
            "timing": new.info.timing or old.info.timing,
            "calendar": new.info.calendar or old.info.calendar,
            "adjusted": new.info.adjusted if known else old.info.adjusted,
        }
    )
    return Dataset(info, days, columns)
