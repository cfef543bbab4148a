"""The real closes that skfolio ships, which need neither a key nor a network."""

import numpy as np
import pandas as pd

from market.store import Dataset, DatasetInfo, Store

INDEX = "SP500"
STOCKS = "@stocks"


def store_demo_data(store: Store) -> None:
    """The S&P 500 index as INDEX, and twenty of its stocks as STOCKS, from 1990 to 2022."""
    from skfolio.datasets import load_sp500_dataset, load_sp500_index  # slow to import

    with store.lock():
        for symbol, closes in load_sp500_dataset().items():
            store.write(_dataset(str(symbol), closes, (STOCKS.removeprefix("@"),)))
        # Last, so that a store with the index has everything.
        store.write(_dataset(INDEX, load_sp500_index()[INDEX], ()))


def _dataset(symbol: str, closes: "pd.Series[float]", groups: tuple[str, ...]) -> Dataset:
    info = DatasetInfo(
        symbol=symbol,
        kind="prices",
        source="skfolio",
        calendar="XNYS",
        fetchable=False,
        groups=groups,
    )
    return Dataset(info, closes.index.to_numpy("datetime64[D]"), {"close": np.asarray(closes)})
