"""What an import will write, worked out in memory so that a refusal leaves the store as it was."""

from dataclasses import dataclass, replace

from config.errors import DataError
from market.files.options import ImportOptions
from market.joining import Clash, join
from market.rows import same_rows
from market.store import Dataset, Store
from market.symbols import MAX_SYMBOL_BYTES, checked_symbol


@dataclass(frozen=True)
class Staged:
    data: Dataset
    origin: str
    notes: list[str]


class Staging:
    """Use it while holding the store's lock."""

    def __init__(self, store: Store, options: ImportOptions) -> None:
        self._store = store
        self._options = options
        self._datasets: dict[str, Dataset] = {}  # by symbol in capitals
        self._origins: dict[str, str] = {}
        self._groups: dict[str, list[str]] = {}

    def add(self, staged: Staged) -> tuple[str, str]:
        """The name that the data will have, and what happens to what had that name."""
        data = staged.data
        group = next(iter(data.info.groups), None)
        symbol = data.info.symbol
        if group and self._exists(_qualified(group, symbol)):
            symbol = _qualified(group, symbol)
        try:
            status = self._put(symbol, staged)
        except Clash as clash:
            other = self.current(symbol)
            if not group or group in other.info.groups:
                raise self._refusal(symbol, staged, clash) from None
            symbol = _qualified(group, symbol)
            status = self._put(symbol, staged)
        if symbol != data.info.symbol:
            staged.notes.append(f"Another {data.info.symbol} is stored, so this one is {symbol}.")
        symbol = self.current(symbol).info.symbol
        if group:
            self._groups.setdefault(group, []).append(symbol)
        return symbol, status

    def add_list(self, group: str, words: list[str], notes: list[str]) -> bool:
        """Make a group of the words, if most of them are symbols that have data."""
        known = [word for word in words if _is_symbol(word) and self._exists(word)]
        if 2 * len(known) < len(words):
            return False
        self._groups.setdefault(group, []).extend(self.current(w).info.symbol for w in known)
        if absent := [word for word in words if word not in known]:
            notes.append(f"@{group} leaves out what has no data: {', '.join(absent)}.")
        return True

    def commit(self, notes: list[str]) -> dict[str, list[str]]:
        """Write what has changed, and return the groups. A group is exactly its latest table."""
        groups = {name: list(dict.fromkeys(members)) for name, members in self._groups.items()}
        members = {name: set(symbols) for name, symbols in groups.items()}
        for info in self._store.infos() if groups else []:
            for name in set(info.groups) & set(groups):
                if info.symbol not in members[name]:
                    notes.append(f"{info.symbol} is no longer in @{name}.")
                    self._datasets[info.symbol.upper()] = self.current(info.symbol)
        for symbol in set().union(*members.values()):
            self._datasets[symbol.upper()] = self.current(symbol)
        for data in self._datasets.values():
            names = {name for name in data.info.groups if name not in groups}
            names |= {name for name in groups if data.info.symbol in members[name]}
            info = data.info.model_copy(update={"groups": tuple(sorted(names))})
            stored = self._store.read(info.symbol) if self._store.has(info.symbol) else None
            if stored is None or stored.info != info or not same_rows(stored, data):
                self._store.write(replace(data, info=info))
        return groups

    def _put(self, symbol: str, staged: Staged) -> str:
        new = replace(staged.data, info=staged.data.info.model_copy(update={"symbol": symbol}))
        key, status = symbol.upper(), "new"
        if self._exists(symbol):
            old = self.current(symbol)
            key = old.info.symbol.upper()
            if self._options.replace and key not in self._origins:
                kept = {"symbol": old.info.symbol, "groups": old.info.groups}
                new, status = replace(new, info=new.info.model_copy(update=kept)), "replaced"
            else:
                new, status = self._joined(key, old, new, staged), "updated"
            if same_rows(old, new) and old.info.kind == new.info.kind:
                kept = {"source": old.info.source}
                new = replace(new, info=new.info.model_copy(update=kept))
                status = "unchanged" if new.info.timing == old.info.timing else status
        self._datasets[key] = new
        self._origins[key] = staged.origin
        return status

    def _joined(self, key: str, old: Dataset, new: Dataset, staged: Staged) -> Dataset:
        joined = join(old, new)
        if key in self._origins and joined.revised is not None:
            if self._options.duplicates is None:
                raise DataError(
                    f"{self._origins[key]} and {staged.origin} have different values for "
                    f"{new.info.symbol} on {joined.revised}.",
                    "Say which file counts with --duplicates first or --duplicates last.",
                )
            if self._options.duplicates == "first":
                return join(new, old).data
        staged.notes.extend(joined.notes)
        return joined.data

    def _refusal(self, symbol: str, staged: Staged, clash: Clash) -> DataError:
        other = self._origins.get(symbol.upper())
        source = other or f"the store, from {self.current(symbol).info.source}"
        return DataError(
            f"{staged.origin}: {symbol} does not match the {symbol} in {source}: {clash.cause}.",
            "Import it by itself under another name with --symbol"
            + ("." if other else ", or in place of the stored one with --replace."),
        )

    def _exists(self, symbol: str) -> bool:
        return symbol.upper() in self._datasets or self._store.has(symbol)

    def current(self, symbol: str) -> Dataset:
        data = self._datasets.get(symbol.upper()) or self._store.read(symbol)
        return self._datasets.get(data.info.symbol.upper(), data)  # ^GSPC may be stored as GSPC


def _qualified(group: str, symbol: str) -> str:
    room = MAX_SYMBOL_BYTES - len(symbol.encode()) - 1
    return f"{group.encode()[: max(room, 0)].decode(errors='ignore')}:{symbol}"[:MAX_SYMBOL_BYTES]


def _is_symbol(word: str) -> bool:
    try:
        return bool(checked_symbol(word))
    except DataError:
        return False
