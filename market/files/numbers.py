"""Numbers as files spell them. The decimal mark comes from the cells that leave no doubt."""

import contextlib
import re
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from market.files.cells import Cells
from market.files.options import DecimalMark
from market.files.vocabulary import CURRENCIES
from market.store import Floats

_MISSING = r"^(|\.|-{1,3}|[\x{2013}\x{2014}]|#?n/?a|#n/a n/a|n\.a\.|<na>|nan|null|none|nd|#nv)$"
_MONEY = rf"(us|nt|hk|ca?|au?|r)?\p{{Sc}}|{CURRENCIES}|[kf]r\.?|zł|kč"
_DECORATION = rf"{_MONEY}|[\s\p{{Z}}\p{{Cf}}'\x{{2019}}\"=%*元]"
_SUFFIXES = {"k": 1e3, "m": 1e6, "b": 1e9, "t": 1e12, "萬": 1e4, "万": 1e4, "億": 1e8, "亿": 1e8}
_MARKS: dict[DecimalMark, tuple[str, str]] = {"point": (r"\.", ","), "comma": (",", r"\.")}
# A mark is the decimal one if it cannot be for thousands, or if the other one must be.
_PROOF = {
    name: re.compile(
        rf"\d{mark}(\d{{1,2}}|\d{{4,}})(?![\d.,])|(\d{{4}}|(?<![\d.,])0){mark}\d"
        rf"|{other}\d{{3}}{mark}\d|\d{other}\d{{2,3}}{other}\d"
    )
    for name, (mark, other) in _MARKS.items()
}
_SAMPLE = 200


def looks_like_number(cell: str) -> bool:
    return bool(re.fullmatch(r"\W*([A-Za-z]{0,3}\W*)\d[\d\W]*([A-Za-z]{0,3}|[eE].\d+)\W*", cell))


def has_numbers(cells: Cells) -> bool:
    values = cells.values
    if not cells.is_text:
        return not (pa.types.is_boolean(values.type) or pa.types.is_temporal(values.type))
    ends = values[:2].to_pylist() + values[-2:].to_pylist()  # which nearly always settle it
    return any(map(looks_like_number, filter(None, ends))) or any(
        map(looks_like_number, cells.distinct()[0])
    )


def decimal_mark(columns: Sequence[Cells]) -> DecimalMark | None:
    """The mark that these columns prove, looking at a sample first."""
    texts = [cells.values for cells in columns if cells.is_text]
    for limit in (_SAMPLE, None):
        for values in texts:
            if limit is None:
                values = values.filter(pc.match_substring_regex(values, "[.,]"))
            if mark := _proven(values[:limit]):
                return mark
    return None


def check_points_kept(cells: Cells) -> None:
    """A spreadsheet that expects decimal commas takes 145.437500 for 145.437.500."""
    if cells.is_text:
        lost = pc.match_substring_regex(cells.values, r"^\s*\d{1,3}(\.\d{3}){2,}\s*$")
        if (row := pc.index(lost, True).as_py()) >= 0:
            raise cells.error(
                row,
                "looks like a number whose decimal point a spreadsheet took for a thousands mark",
                "Import the original download, or if it is right use --decimal comma.",
            )


def read_numbers(cells: Cells, mark: DecimalMark | None) -> Floats:
    """NaN where a cell is empty or says that it has no value. Anything else must be a number."""
    values = cells.values
    if not cells.is_text:
        try:
            return _finite(cells, values.cast(pa.float64(), safe=False))
        except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
            raise cells.error(0, "is not a number", "Remove that column.") from None
    if mark:
        # Most columns need no more than this, which is much quicker than the general way.
        text = pc.ascii_trim(values, " $")
        if mark == "comma":
            text = pc.replace_substring(pc.replace_substring(text, ".", "thousands"), ",", ".")
        with contextlib.suppress(pa.ArrowInvalid):
            return _finite(cells, _nulled(text, pc.equal(text, "")).cast(pa.float64()))
    return _read_decorated(cells, mark)


def _read_decorated(cells: Cells, mark: DecimalMark | None) -> Floats:
    text = pc.utf8_lower(pc.utf8_normalize(cells.values.fill_null(""), "NFKC"))
    text = pc.utf8_trim_whitespace(text)
    missing = pc.match_substring_regex(text, _MISSING)
    text = pc.replace_substring_regex(text, _DECORATION, "")
    text = _nulled(text, pc.or_(missing, pc.match_substring_regex(text, "^-?$")))
    if pc.any(pc.match_substring_regex(text, r"[()\x{2212}]|-$")).as_py():
        text = pc.replace_substring_regex(text, r"^\((.*)\)$|^(.*)-$|^\x{2212}(.*)", r"-\1\2\3")
    if mark is None:
        if (row := pc.index(pc.match_substring_regex(text, "[.,]"), True).as_py()) >= 0:
            raise cells.error(
                row,
                "could have a decimal mark or a thousands mark",
                "Say which mark is the decimal one with --decimal point or --decimal comma.",
            )
        mark = "point"
    point, group = _MARKS[mark]
    whole = rf"(\d+|[1-9]\d{{0,2}}({group}\d\d)*({group}\d{{3}})+)"
    pattern = rf"^[-+]?({whole}({point}\d*)?|{point}\d+)(e[-+]?\d+|[{''.join(_SUFFIXES)}])?$"
    if (row := pc.index(pc.match_substring_regex(text, pattern), False).as_py()) >= 0:
        raise cells.error(
            row, f"is not a number with a decimal {mark}", "Correct that cell, or empty it."
        )
    scale = np.ones(len(text))
    for suffix, factor in _SUFFIXES.items():
        scale[pc.ends_with(text, suffix).fill_null(False).to_numpy(zero_copy_only=False)] = factor
    text = pc.replace_substring(pc.utf8_rtrim(text, "".join(_SUFFIXES)), group[-1], "")
    return _finite(cells, pc.replace_substring(text, ",", ".").cast(pa.float64())) * scale


def _proven(values: pa.Array) -> DecimalMark | None:
    text = "\n".join(values.drop_null().to_pylist())
    counts = {mark: len(proof.findall(text)) for mark, proof in _PROOF.items()}
    return max(counts, key=counts.__getitem__) if any(counts.values()) else None


def _nulled(values: pa.Array, where: pa.Array) -> pa.Array:
    return pc.if_else(where, None, values) if pc.any(where).as_py() else values


def _finite(cells: Cells, values: pa.Array) -> Floats:
    numbers: Floats = values.to_numpy(zero_copy_only=False)
    if (infinite := np.isinf(numbers)).any():
        raise cells.error(int(infinite.argmax()), "is infinite", "Correct that cell, or empty it.")
    return numbers
