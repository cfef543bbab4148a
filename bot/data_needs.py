"""All the data that a home needs: for its presets, its saved policies and its books."""

from bot.cycle.needs import Needs, needs_of
from bot.ledger.books import live_books
from bot.ledger.database import open_ledger
from config.data import KNOWN_TIMINGS, TWSE_GROUP
from config.home import Home
from config.preset import AnyPreset, load_preset, preset_names
from config.settings import Settings
from market.index_features import IndexFeatures
from market.store import Store
from models.card import read_card, trained_names


def home_needs(home: Home, settings: Settings) -> list[Needs]:
    """One entry for each calendar."""
    store = Store(home.data)
    market = settings.market
    rate = (market.cash_rate,) if market.cash_rate else ()
    needs = [Needs(market.calendar, _fetchable(store, (market.index, *market.universe)), rate)]
    needs += [_of_preset(store, load_preset(name, settings)) for name in preset_names()]
    for name in trained_names(home):
        spec = read_card(home, name).spec
        needs.append(Needs(spec.calendar, spec.symbols, spec.series))
    with open_ledger(home, create=False) as ledger, ledger.read() as db:
        needs += [needs_of(db, book, settings) for book in live_books(db)]
    return [
        Needs(
            code,
            tuple(sorted({name for one in needs if one.calendar == code for name in one.symbols})),
            tuple(sorted({name for one in needs if one.calendar == code for name in one.series})),
        )
        for code in dict.fromkeys(one.calendar for one in needs)
    ]


def named_needs(home: Home, settings: Settings, symbols: list[str], series: list[str]) -> Needs:
    """A name that is known as a series need not be marked as one."""
    store = Store(home.data)
    known = {name.upper() for name in (*KNOWN_TIMINGS, *settings.data.series)}
    known |= {info.symbol.upper() for info in store.infos() if info.kind == "series"}
    names = _fetchable(store, tuple(symbols))
    return Needs(
        settings.market.calendar,
        tuple(name for name in names if name.upper() not in known),
        (*series, *(name for name in names if name.upper() in known)),
    )


def _fetchable(store: Store, universe: tuple[str, ...]) -> tuple[str, ...]:
    """Groups written out, but for Taiwan's sectors, which are fetched as a whole."""
    whole = tuple(name for name in universe if name == f"@{TWSE_GROUP}")
    return (*store.expand(name for name in universe if name not in whole), *whole)


def _of_preset(store: Store, preset: AnyPreset) -> Needs:
    state = IndexFeatures(preset.market)
    reads_index = preset.task == "timing" or bool(state.names)
    # A preset's own group is a table to import, which no source serves.
    universe = preset.universe if preset.task == "rotation" else ()
    symbols = tuple(name for name in universe if not name.startswith("@"))
    return Needs(preset.calendar, symbols + (state.index,) * reads_index, state.series)
