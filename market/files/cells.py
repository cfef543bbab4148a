"""A column of cells, and the error that points at one of them."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from config.errors import DataError

Rows = NDArray[np.int64]


@dataclass(frozen=True)
class Cells:
    origin: str  # the file, and the sheet if it has several
    name: str
    values: pa.Array
    rows: Rows  # the number that an editor shows beside each cell

    @property
    def is_text(self) -> bool:
        return bool(pa.types.is_string(self.values.type))

    def only(self, keep: NDArray[np.bool_]) -> "Cells":
        if keep.all():
            return self
        return Cells(self.origin, self.name, self.values.filter(keep), self.rows[keep])

    def distinct(self) -> tuple[list[str], NDArray[np.int32]]:
        """Each different cell as text, and which of them each row holds."""
        encoded = self.values.dictionary_encode(null_encoding="encode")
        texts = encoded.dictionary.cast(pa.string()).fill_null("").to_pylist()
        return texts, encoded.indices.to_numpy()

    def error(self, position: int, problem: str, remedy: str) -> DataError:
        cell = str(self.values[int(position)].as_py() or "").strip()[:60]
        column = f" under {self.name.strip()[:60]!r}" if self.name.strip() else ""
        return DataError(
            f"{self.origin}, row {self.rows[position]}: {cell!r}{column} {problem}.", remedy
        )
