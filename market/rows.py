"""Compare and combine the rows of two histories that are at one scale."""

import numpy as np

from market.store import Dataset, Floats

# An action's value on a day without one, and the days by which two sources may date it apart.
_ACTIONS = {"split": (1.0, 60), "dividend": (0.0, 5)}


def same_rows(one: Dataset, other: Dataset) -> bool:
    return (
        np.array_equal(one.days, other.days)
        and one.columns.keys() == other.columns.keys()
        and all(
            np.allclose(values, other.columns[name], rtol=1e-12, atol=0, equal_nan=True)
            for name, values in one.columns.items()
        )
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
