"""However a table is spelled, it gives the same rows or a refusal that says what to do."""

import csv
import io
import tempfile
from datetime import date, timedelta
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from config.errors import DataError
from config.settings import Settings
from market.files.importing import import_files
from market.files.limits import MAX_FILE_BYTES
from market.files.options import ImportOptions
from market.store import Store
from tests.market.files.conftest import NOW

DATE_FORMATS = ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%y", "%m/%d/%y", "%d-%b-%y", "%Y%m%d"]
MARKS = [(".", ""), (".", ","), (".", "'"), (",", ""), (",", "."), (",", "\u202f")]


def imported(content):
    with tempfile.TemporaryDirectory() as folder:
        path, store = Path(folder, "ABC.csv"), Store(Path(folder, "data"))
        path.write_bytes(content)
        import_files(store, Settings(), [path], ImportOptions(), NOW)
        return store.read(store.infos()[0].symbol)


@settings(max_examples=150)
@given(
    first=st.dates(date(1995, 1, 1), date(2025, 1, 1)),
    cents=st.lists(st.integers(90_000, 110_000), min_size=20, max_size=30),
    separator=st.sampled_from(",;\t|"),
    date_format=st.sampled_from(DATE_FORMATS),
    marks=st.sampled_from(MARKS),
    money=st.sampled_from(["{}", "${}", "{} €", " {} ", "NT${}"]),
    case=st.sampled_from([str.upper, str.lower, str.title]),
    title=st.sampled_from([[], [["My prices, to date"], []]]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    shuffle=st.randoms(),
)
def test_spelling_changes_nothing(
    first, cents, separator, date_format, marks, money, case, title, encoding, shuffle
):
    days = [first + timedelta(n) for n in range(len(cents))]
    signs = str.maketrans({".": marks[0], ",": marks[1]})
    rows = [
        [day.strftime(date_format), money.format(f"{cent / 100:,.2f}".translate(signs))]
        for day, cent in zip(days, cents, strict=True)
    ] + [[], ["", ""]]
    shuffle.shuffle(rows)
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows(
        [*title, [case("date "), case(" close")], *rows]
    )
    stored = imported(text.getvalue().encode(encoding))
    assert stored.days.tolist() == days
    assert stored.columns["close"].tolist() == [cent / 100 for cent in cents]


@settings(max_examples=300)
@given(
    st.lists(st.tuples(st.integers(0, 120), st.sampled_from(b'\0\xff\n\r",;-.e9 {')), max_size=5)
)
def test_damage_never_gives_a_traceback(edits):
    content = bytearray(
        b"Date,Symbol,Open,Close,Volume\n01/12/2024,A,10.5,10.75,100\n01/16/2024,A,10.5,10.25,200\n"
        b"01/16/2024,B,20.5,20.25,300\n01/17/2024,B,20.5,20.75,400\n"
    )
    for position, byte in edits:
        content[position] = byte
    try:
        assert imported(bytes(content)).days.size
    except DataError as error:
        assert "ABC.csv" in str(error) and error.remedy


AMBIGUOUS = [
    ("01/02/2024;5\n02/02/2024;6", "row 2.*--date-order", {"date_order": "dmy"}, ("2024-02-01", 5)),
    ("2024-01-12;1.234", "row 2.*--decimal", {"decimal": "comma"}, ("2024-01-12", 1234)),
    ("2024-01-12;1.437.500", "row 2.*--decimal", {"decimal": "comma"}, ("2024-01-12", 1437500)),
    ("2024-01-12;1,234", "row 2.*--decimal", {"decimal": "comma"}, ("2024-01-12", 1.234)),
    (
        "2024-01-12;5\n\n2024-01-12;6",
        "rows 2 and 4.*--duplicates",
        {"duplicates": "last"},
        ("2024-01-12", 6),
    ),
    ("2024-01-12;100\n2024-01-16;50.5", "row 3.*--jumps", {"jumps": "splits"}, ("2024-01-12", 50)),
    ("2024-01-12;100\n2024-01-16;50.5", "row 3.*--jumps", {"jumps": "real"}, ("2024-01-12", 100)),
    (
        "2024-01-12;-1.5\n2024-01-16;2",
        "row 2.*--kind series",
        {"kind": "series"},
        ("2024-01-12", -1.5),
    ),
]


@pytest.mark.parametrize(("rows", "message", "option", "first_row"), AMBIGUOUS)
def test_the_refusal_names_the_option_that_settles_it(
    take, closes, store, rows, message, option, first_row
):
    with pytest.raises(DataError, match=f"ABC.csv, {message}"):
        take(f"Date;Close\n{rows}\n")
    assert store.infos() == []
    take(f"Date;Close\n{rows}\n", **option)
    assert next(iter(closes().items())) == first_row


BROKEN = {
    "Date,Close\n2024-01-12,5\n2024-02-30,6\n": "row 3.*not a date",
    "Date,Close\noops,5.5\n2024-01-16,6\n": "row 2.*not a date",
    ",A,B\noops,1.5,-2.5\n20240116,-1.5,2.5\n": "row 2.*not a date",
    "Date,Close\n13/01/2024,5\n14/01/2024,5\n01/16/2024,6\n": "row 4.*not a date",
    "Date,Close\n2024-01-12,5.5\n2024-01-16,#VALUE!\n": "row 3.*not a number",
    "Date,Close\n2024-01-12,5.5\n2024-01-16,inf\n": "row 3.*infinite",
    "Date,Close\n2024-01-12,1,234.5\n2024-01-16,1,240.5\n": "row 2 has 3 cells",
    "Date,Open,Close,Volume\n2024-01-12,105,106,9\n2024-01-16,105,10": "row 3.*cut short",
    "Date,Open,High,Low\n2024-01-12,5,6,4\n": "--close-column",
    "Date,A,Date,B\n2024-01-12,5,2024-01-12,7\n2024-01-16,6,2024-01-17,8\n": "row 3.*second date",
    "A,,,B,\nDate,Close,,Date,Close\n2024-01-12,5,,2024-01-16,7\n": "row 3.*second date",
    "Date,abc,ABC\n2024-01-12,5,6\n": "two columns",
    'Date,Close\n2024-01-12,"3,992.93"\n2024-01-16,"3,956': "row 3 is cut short",
    "Date,Close\nJan-20,1.5\nFeb-20,1.6\n": "row 2: 'Jan-20'.*whole dates",
    '[{"date": "2024-01-12", "close": 1' + "0" * 400 + "}]": "damaged",
    "Date,Close,Close\n2024-01-12,5,6\n": "two columns",
    "Date,Symbol,Close\n2024-01-12,A,5\n2024-01-12,B,5\n2024-01-16,,6\n": "row 4.*not a symbol",
    "Date,Close\n2024-01-12,\n": "no rows with a value",
    'Date,Close,Note\n2024-01-12,5.5,"x\n2024-01-16,5.6,\n': "row 2 opens a quote",
    "Date,O,H,L,C\n2024-01-12,101,103,99,102\n2024-01-16,102,103,100,101\n": "--close",
    "Date,Close\n": "no table",
    "": "no table",
    "2024-01-12,5.5\n2024-01-16,6.5\n": "column names",
    "<!DOCTYPE html><html>Too many requests</html>": "web page",
    "PK\x03\x04 cut short": "damaged",
    "PAR1 cut short": "damaged",
    "Date,Close\n2030-01-14,5\n": "has not closed",
    "Date,Close\n2024-01-02,5\n2024-02-02,5\n2024-03-02,5\n13/02/2024,5\n": "swapped",
}


@pytest.mark.parametrize("text", BROKEN)
def test_a_broken_file_is_refused_with_its_cause(take, text):
    with pytest.raises(DataError, match=f"ABC.csv.*{BROKEN[text]}"):
        take(text)


def test_the_close_can_be_named(take, closes):
    take("Date,Bid,Ask,Close\n2024-01-12,5.5,5.75,9\n", close_column="bid")
    assert closes() == {"2024-01-12": 5.5}


def test_a_file_past_the_limit_is_refused_unread(take, tmp_path):
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(MAX_FILE_BYTES + 1)
    with pytest.raises(DataError, match="limit of 500 MB"):
        take(tmp_path / "huge.csv")


def test_a_folder_past_the_limit_is_refused_unread(take, tmp_path):
    for number in range(7):
        with (tmp_path / f"{number}.csv").open("wb") as file:
            file.truncate(MAX_FILE_BYTES)
    with pytest.raises(DataError, match="This import holds more than the limit of 3,000 MB"):
        take(tmp_path)


def test_too_many_rows_are_refused_before_their_numbers_are_read(take):
    names = ",".join(f"S{number}" for number in range(5_000))
    with pytest.raises(DataError, match="limit of 40,000,000 rows"):
        take(f"Date,{names}\n" + f"2024-01-12,5.5{',' * 4_999}\n" * 8_001)
