"""The shapes that vendors and libraries write, with made-up numbers."""

import csv
import gzip
import io
import json
import zipfile
from datetime import UTC, datetime

import numpy as np
import pandas as pd
import pytest

from config.errors import DataError

WANTED = {"2024-01-12": 1234.5, "2024-01-16": 1240.25}
DOWNLOADS = {
    "yahoo": "Date,Open,High,Low,Close,Adj Close,Volume\n2024-01-12,1230,1250,1220,1234.5,1200,9\n"
    "2024-01-15,null,null,null,null,null,null\n2024-01-16,1230,1250,1220,1240.25,1205.6,9\n",
    "yahoo page": "Date\tOpen\tHigh\tLow\tClose*\tAdj Close**\tVolume\n"
    "Jan 16, 2024\t1,230.00\t1,250.00\t1,220.00\t1,240.25\t1,240.25\t9,000\n"
    "Jan 16, 2024\t1.5 Dividend\n"
    "Jan 12, 2024\t1,230.00\t1,250.00\t1,220.00\t1,234.50\t1,233.00\t9,000\n"
    "*Close price adjusted for splits.\n",
    "yahoo page with tooltips": "Date\tOpen\tClose Close price adjusted for splits.\t"
    "Adj Close Adjusted close price adjusted for splits and dividend and/or capital gain "
    "distributions.\nJan 16, 2024\t1,230.00\t1,240.25\t1,205.60\n"
    "Jan 12, 2024\t1,230.00\t1,234.50\t1,200.00\n",
    "alpha vantage JSON": json.dumps(
        {
            "Meta Data": {"1. Information": "Daily Prices"},
            "Time Series (Daily)": {day: {"4. close": str(n)} for day, n in WANTED.items()},
        }
    ),
    "twse with a spaced name": '"日\u3000期","收盤指數"\n"113/01/12","1,234.50"\n'
    '"113/01/16","1,240.25"\n'.encode("cp950"),
    "excel in Danish": "Dato;Close\n12-01-2024;1.234,50 kr.\n16-01-2024;1.240,25 kr.\n",
    "yfinance, index reset": ",Date,Close,High,Low\n,,ABC,ABC,ABC\n0,2024-01-12,1234.5,1250,1220\n"
    "1,2024-01-16,1240.25,1250,1220\n",
    "yfinance by ticker": "Ticker,ABC,ABC\nPrice,Open,Close\nDate,,\n2024-01-12,1230,1234.5\n"
    "2024-01-16,1230,1240.25\n",
    "yfinance, closes only": "Ticker,ABC,XYZ\nDate,,\n2024-01-12,1234.5,1\n2024-01-16,1240.25,1\n",
    "yfinance, flattened": "Date,Adj Close_ABC,Close_ABC,Close_XYZ\n2024-01-12,1200,1234.5,1\n"
    "2024-01-16,1205.6,1240.25,1\n",
    "quantmod": '"Index","ABC.Open","ABC.Close"\n2024-01-12,1230,1234.5\n2024-01-16,1230,1240.25\n',
    "stooq in Polish": "Data,Otwarcie,Najwyzszy,Najnizszy,Zamkniecie,Wolumen\n"
    "2024-01-12,1230,1250,1220,1234.5,9\n2024-01-16,1230,1250,1220,1240.25,9\n",
    "stooq in bulk": "<TICKER>,<PER>,<DATE>,<TIME>,<OPEN>,<CLOSE>,<VOL>,<OPENINT>\n"
    "ABC,D,20240112,000000,1230,1234.5,9,0\nABC,D,20240116,000000,1230,1240.25,9,0\n",
    "nasdaq": "Date, Close/Last, Volume, Open\n01/16/2024, $1240.25, N/A, $1230\n"
    "01/12/2024, $1234.5, --, $1230\n",
    "investing": '\ufeff"Date","Price","Open","Vol.","Change %"\n'
    '"Jan 16, 2024","1,240.25","1,230.00","1.2M","0.47%"\n'
    '"Jan 12, 2024","1,234.50","1,230.00","-","-0.10%"\n'
    '"","Highest:1,250.00","Lowest:1,220.00","Average:1,237.38","Change %:0.47"\n',
    "investing in German": '"Datum","Zuletzt","Eröffn.","Hoch","Tief","Vol.","+/- %"\n'
    '"16.01.2024","1.240,25","1.230,00","1.250,00","1.220,00","1,20M","0,47%"\n'
    '"12.01.2024","1.234,50","1.230,00","1.250,00","1.220,00","","-0,10%"\n',
    "wsj": "Date, Open, Close\n01/16/24, 1230, 1240.25\n01/12/24, 1230, 1234.50\n",
    "alpha vantage frame": "date,1. open,4. close,5. volume\n2024-01-16,1230,1240.25,9\n"
    "2024-01-12,1230,1234.5,9\n",
    "alpaca frame": "symbol,timestamp,open,close,trade_count,vwap\n"
    "ABC,2024-01-12 05:00:00+00:00,1230,1234.5,3,1\n"
    "ABC,2024-01-16 05:00:00+00:00,1230,1240.25,3,1\n",
    "older cboe": "Cboe data is compiled for the convenience of site visitors,,\n"
    "Date,ABC Open,ABC Close\n1/12/2024,1230,1234.5\n1/16/2024,1230,1240.25\n",
    "tradingview": "time,open,close\n1705069800,1230,1234.5\n1705415400,1230,1240.25\n",
    "google sheets": "Date,Close\n1/12/2024 16:00:00,1234.5\n1/16/2024 16:00:00,1240.25\n",
    "twse": (
        '"113年01月 各日成交資訊"\n"日期","成交股數","收盤價","漲跌價差",\n'
        '"113/01/12","9,000","1,234.50","X0.00",\n"113/01/15","0","--"," 0.00",\n'
        '"113/01/16","9,000","1,240.25","+5.75",\n"說明:"\n"符號說明:+/-/X表示漲/跌/不比價"\n'
    ).encode("cp950"),
    "twse in English": '"Date","Opening Index","Highest Index","Lowest Index","Closing Index",\n'
    '"2024/01/12","1,230.00","1,250.00","1,220.00","1,234.50",\n'
    '"2024/01/16","1,230.00","1,250.00","1,220.00","1,240.25",\n',
    "excel, a line to a cell": 'Date,Close\n"01/12/2024,""1,234.50"""\n"01/16/2024,""1,240.25"""\n',
    "finmind": json.dumps(
        {
            "status": 200,
            "data": [
                {"date": day, "stock_id": "ABC", "max": close, "close": close}
                for day, close in (WANTED | {"2024-01-15": 0}).items()
            ],
        }
    ),
    "excel in French": (
        "sep=;\nDate;Ouverture;Clôture\n12 janv. 2024;1\xa0230,00 €;1\xa0234,50 €\n"
        "16 janv. 2024;1\xa0230,00 €;1\xa0240,25 €\n;;\n"
    ).encode("cp1252"),
    "excel in Swiss": "Datum;Schlusskurs (CHF)\n12.01.24;1'234.50\n16.01.24;1'240.25\n",
    "excel in Japanese": "日付,終値\n2024年1月12日,¥1234.5\n2024年1月16日,¥1240.25\n",
    "excel unicode text": "Date\tClose\r\n12-Jan-24\t1234.5\r\n16-Jan-24\t1240.25\r\n".encode(
        "utf-16"
    ),
    "excel serial dates": "Date,Close\r45303,1234.5\r45307,1240.25\r",
    "excel long dates": 'Date,Close\n"Friday, January 12, 2024",1234.5\n'
    '"Tuesday, January 16, 2024",1.24025E+03\n',
    "excel, half converted": "Date;Price;Vol.\n01-12-2024;1234,5;1.5K\n01/16/2024;1240,25;1.25K\n",
    "with details and a total": "Fund:,ABC\nDate,2024-02-01\n\nDate,NAV (USD),Note\n"
    '2024-01-12,1234.5,"two\nlines"\n\n2024-01-16,1240.25,\nTotal,2474.75,\n',
    "side by side": "Date,XYZ,Date,ABC\n2024-01-12,1,2024-01-12,1234.5\n"
    "2024-01-16,1,2024-01-16,1240.25\n",
    "two downloads pasted together": "Date,Close\n2024-01-12,1234.5\nDate,Close\n"
    "2024-01-12,1234.5\n2024-01-16,1240.25\n",
}
FRENCH = """This file was created using a made-up CRSP database.
It has returns, by value and equally weighted.

  Average Value Weighted Returns -- Daily
,Farm ,Mines,Later
20240112,   1.00,  -2.00, -99.99
20240116,  -0.50,   1.00, -999
20240117,   2.00,  -1.00,  10.00

  Average Equal Weighted Returns -- Daily
,Farm ,Mines,Later
20240112,   7.00,   7.00,   7.00

Copyright 2024, nobody
"""


@pytest.mark.parametrize("vendor", DOWNLOADS)
def test_downloads_need_no_options(take, closes, vendor):
    take(DOWNLOADS[vendor])
    assert closes() == WANTED


def several_tickers():
    columns = pd.MultiIndex.from_product(
        [["Close", "Open"], ["ABC", "0050"]], names=["Price", "Ticker"]
    )
    index = pd.DatetimeIndex(list(WANTED), name="Date")
    return pd.DataFrame([[close, 50.5, 1230, 50] for close in WANTED.values()], index, columns)


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "parquet"])
@pytest.mark.parametrize("shape", ["several tickers", "wide", "long", "zoned"])
def test_frames_are_read_in_every_format(take, closes, store, tmp_path, shape, suffix):
    frame = several_tickers()
    if shape == "zoned" and suffix != "xlsx":
        frame = frame.tz_localize("Asia/Taipei")
    frame = {"wide": frame["Close"], "long": frame.stack().reset_index()}.get(shape, frame)
    path = tmp_path / f"my funds.{suffix}"
    getattr(frame, "to_excel" if suffix == "xlsx" else f"to_{suffix}")(path)
    take(path)
    assert closes() == WANTED
    assert store.expand(["@my-funds"]) == ("0050", "ABC")


def test_a_workbook_gives_a_symbol_for_each_sheet_with_a_table(take, closes, store, tmp_path):
    with pd.ExcelWriter(tmp_path / "book.xlsx") as book:
        pd.DataFrame({"About": ["made up"]}).to_excel(book, sheet_name="README")
        for symbol in ("ABC", "0050"):
            bars = several_tickers().xs(symbol, axis=1, level="Ticker")
            bars.to_excel(book, sheet_name=symbol, startrow=3, startcol=2)
    take(tmp_path / "book.xlsx")
    assert (closes(), len(store.infos())) == (WANTED, 2)


def test_a_workbook_with_each_line_in_one_cell_is_read(take, closes, tmp_path):
    lines = pd.Series(DOWNLOADS["yahoo"].splitlines())
    lines.to_excel(tmp_path / "ABC.xlsx", header=False, index=False)
    take(tmp_path / "ABC.xlsx")
    assert closes() == WANTED


def test_packed_files_are_read(take, closes):
    take(gzip.compress(DOWNLOADS["yahoo"].encode()), "BRK.B.csv.gz")
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr("../../^GSPC.CSV", DOWNLOADS["yahoo"])
    take(packed.getvalue(), "download.zip")
    assert closes("BRK.B") == closes("^GSPC") == WANTED


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("resaved", [False, True])
def test_percent_returns_are_compounded_from_the_first_table(
    take, closes, store, line_end, resaved
):
    lines = FRENCH.splitlines()
    if resaved:
        rows = [[*row, "", "", "", ""][:4] for row in csv.reader(lines)]
        lines = [";".join(cell.strip().replace(".", ",") for cell in row) for row in rows]
    report = take(line_end.join(lines), "industries.csv")
    assert list(closes("Farm").values()) == pytest.approx(100 * np.cumprod([1.01, 0.995, 1.02]))
    assert closes("Later") == {"2024-01-17": pytest.approx(110)}
    assert store.expand(["@industries"]) == ("Farm", "Later", "Mines")
    assert "Only the first table" in report.notes[0]


def test_a_few_returns_of_one_sign_are_not_taken_for_prices(take, closes):
    take("Made from a CRSP database.\n\n,Farm,Mines\n20240112,1.00,2.00\n20240116,2.00,3.00\n")
    assert list(closes("Farm").values()) == pytest.approx([101, 103.02])


def test_a_months_return_is_dated_when_the_month_ends(take, closes):
    take(",A,B\n202401,1.5,-2.5\n202402,-1.5,2.5\n")
    assert list(closes("A")) == ["2024-01-31", "2024-02-29"]


def test_returns_that_could_be_fractions_or_percentages_are_refused(take, closes):
    text = "date,A,B\n2024-01-12,0.01,-0.02\n2024-01-16,-0.01,0.02\n"
    with pytest.raises(DataError, match="--kind fraction-returns"):
        take(text)
    take(text, kind="fraction-returns")
    assert closes("A")["2024-01-12"] == pytest.approx(101)


@pytest.mark.parametrize("header", ["DATE", "observation_date"])
def test_fred_files_are_series_named_in_the_file(take, closes, store, header):
    report = take(f"{header},T10Y2Y\n2024-01-12,-0.2\n2024-01-15,.\n2024-01-16,0\n2024-01-17,\n")
    assert closes("T10Y2Y") == {"2024-01-12": -0.2, "2024-01-16": 0}
    assert store.read("T10Y2Y").info.kind == "series"
    assert "--lag-days" in report.symbols[0].notes[0]


@pytest.mark.parametrize("spelling", ["%m/%d/%Y", "%d/%m/%Y", "%m/%d/%y", "%d/%m/%y"])
def test_a_monthly_series_saved_by_a_spreadsheet_shows_its_date_order(take, store, spelling):
    months = pd.date_range("2020-01-01", "2021-06-01", freq="MS")
    take("observation_date,FEDFUNDS\n" + "".join(f"{day:{spelling}},1.5\n" for day in months))
    assert store.read("FEDFUNDS").days.tolist() == months.date.tolist()


def test_an_older_fred_file_of_several_series_keeps_its_zeros(take, closes):
    take("DATE,BILL,NOTE\n2020-03-23,0.01,0.5\n2020-03-24,.,.\n2020-03-25,0.00,0.5\n")
    assert closes("BILL") == {"2020-03-23": 0.01, "2020-03-25": 0}


def test_columns_that_add_up_to_one_are_shares(take, store):
    take("date,Food,Chips,Ships\n2024-01-12,0.2,0.8,0\n2024-01-16,0.3,0.6,0.1\n")
    assert {info.kind for info in store.infos()} == {"share"}


def test_tickers_that_spell_a_field_stay_tickers_in_a_wide_table(take, store):
    names = ["LOW", "OPEN", "LAST", "DAY", *(f"T{n}" for n in range(20))]
    take(f"Date,{','.join(names)},Remark\n2024-01-12,{'5.5,' * len(names)}checked\n")
    assert {info.symbol for info in store.infos()} == set(names)


def test_helper_columns_of_a_wide_table_are_not_symbols(take, store):
    take("Date,Year,SPY,Volume\n2024-01-12,2024,5.5,900\n")
    assert [info.symbol for info in store.infos()] == ["SPY"]


def test_twses_english_title_names_the_stock(take, store):
    take('"2024/01 Daily Trading Value/Volume of 0050"\n"Date","Closing Price"\n2024/01/12,5.5\n')
    assert store.has("0050")


def test_dividends_already_in_yfinances_closes_do_not_count_twice(take, store):
    take(
        "Date,Close,Dividends,Stock Splits\n2024-01-12 00:00:00-05:00,100,0.0,0.0\n"
        "2024-01-16 00:00:00-05:00,101,1.5,0.0\n"
    )
    stored = store.read("ABC")
    assert (stored.info.adjusted, "dividend" in stored.columns) == ("splits and dividends", False)


def test_taiwans_midnight_written_in_utc_keeps_its_day(take, store):
    days = pd.bdate_range("2024-01-08", "2024-01-19", tz="Asia/Taipei", name="Date")
    take(pd.DataFrame({"Close": 5.5}, days.tz_convert("UTC")).to_csv())
    assert store.read("ABC").days.tolist() == list(days.date)


@pytest.mark.parametrize(
    ("zone", "days"),
    [
        ("Asia/Taipei", ["2024-01-15", "2024-01-16"]),
        ("Asia/Taipei", [*pd.bdate_range("2018-11-19", "2018-12-21"), "2018-12-22"]),
        ("Europe/London", pd.bdate_range("2024-03-18", "2024-04-12")),
    ],
)
def test_midnight_in_utc_keeps_its_day_in_part_weeks_and_summer_time(take, store, zone, days):
    days = pd.DatetimeIndex(days, name="Date")
    take(pd.DataFrame({"Close": 5.5}, days.tz_localize(zone).tz_convert("UTC")).to_csv())
    assert store.read("ABC").days.tolist() == days.date.tolist()


def test_real_downloads_have_the_rows_that_pandas_finds(take, store, reference_data):
    for path in sorted((reference_data / "user-files").iterdir()):
        (first, *_) = take(path, now=datetime.now(UTC), replace=True).symbols
        if path.name.startswith(("french", "twse")):
            assert first.rows == (20 if "twse" in path.name else 60)
            continue
        extra_header = [1, 2] if "multiheader" in path.name else None
        table = pd.read_csv(
            path, sep=";" if "semicolon" in path.name else ",", skiprows=extra_header, dtype=str
        )
        text = table[first.close_column].str.replace("[$,]", "", regex=True)
        values = pd.to_numeric(text, errors="coerce").set_axis(
            pd.to_datetime(table.iloc[:, 0].str[:10])
        )
        stored, expected = store.read(first.symbol), values.dropna().sort_index()
        assert stored.days.tolist() == list(expected.index.date), path.name
        assert stored.columns["close"] == pytest.approx(expected.to_numpy()), path.name
