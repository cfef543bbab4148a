"""What a column's name says about it, in the spellings and languages that downloads use."""

import functools
import re
import unicodedata

CURRENCIES = "usd|eur|gbp|gbx|jpy|chf|cad|aud|twd|ntd|hkd|cny|inr|krw|sek|nok|dkk|pln|brl"

# Without case, accents, spaces and punctuation. Where a table has two, the earlier one is used.
_NAMES = {
    "date": "date observationdate tradedate tradingdate pricedate asofdate effectivedate datadate "
    "exchangedate datetime timestamp dates day time period month datum fecha data dato tarih "
    "日期 交易日期 資料日期 年月日 日付 날짜",
    "symbol": "symbol ticker tic tickersymbol stockid code stockcode ric seriesid symbole "
    "證券代號 股票代號 代號 代码",
    "label": "sector industry instrument security asset stock fund name series variable id",
    "close": "close closelast closeprice closingprice closing pxlast closeindex lastclose "
    "closingindex "
    "schluss schlusskurs zuletzt cloture dernier cierre ultimo chiusura fechamento slot slotkoers "
    "laatste zamkniecie ostatnio 收盤價 收盤指數 收盤 收市 收盘 收盘价 終値 종가",
    "price": "price last lastprice level indexlevel indexvalue settle settlement nav "
    "kurs cours precio prezzo preco",
    "value": "value obsvalue rate yield wert valeur valor",
    "adj_close": "adjclose adjustedclose closeadj closeadjusted adjusted adjcloseprice "
    "adjustedcloseprice adjustedprice adjprice adjschluss clotureajustee cierreajustado "
    "還原收盤價 調整後終値",
    "open": "open openingindex "
    "openprice openingprice pxopen eroffnung eroffn erster ouverture ouv apertura "
    "abertura otwarcie 開盤價 開盤指數 開盤 開市 开盘 开盘价 始値 시가",
    "high": "high highest highestprice highestindex "
    "highprice pxhigh max hoch haut plushaut maximo massimo maxima hoog najwyzszy "
    "最高價 最高指數 最高 高 最高价 高値 고가",
    "low": "low lowest lowestprice lowestindex "
    "lowprice pxlow min tief bas plusbas minimo minima laag najnizszy "
    "最低價 最低指數 最低 低 最低价 安値 저가",
    "volume": "volume vol tradevolume tradingvolume pxvolume sharestraded volumen wolumen stucke "
    "成交股數 成交量 交易量 出来高 거래량",
    "dividend": "dividend dividends dividendamount divcash exdividend cashdividend",
    "capital_gain": "capitalgains",
    "split": "split splits stocksplits splitcoefficient splitfactor splitratio",
    "traded_value": "tradedvalue tradevalue "
    "valuetraded tradingmoney tradingvalue dollarvolume 成交金額",
    "market_cap": "marketcap marketcapitalization marketcapitalisation marketvalue mktcap 市值",
    "return": "return returns ret dailyreturn totalreturn",
    "ignored": "unnamed unnamed0 index indexlevel0 change chg changepercent var year weekday",
}
_MEANINGS = {
    name: (role, rank) for role, names in _NAMES.items() for rank, name in enumerate(names.split())
}
BAR_ROLES = {"open", "high", "low", "volume"}  # what comes with a close
# What may stand for the close, best first.
CLOSE_ROLES = ("close", "price", "value", "adj_close", "return")


def role_of(name: str) -> str | None:
    return _meaning(name)[0]


def rank_of(name: str) -> int:
    return _meaning(name)[1]


def split_name(name: str) -> tuple[str, str] | None:
    """The symbol and role in a name such as `SPY.Close`, `Close_SPY` or `('Close', 'SPY')`."""
    name = name.strip()
    breaks = list(re.finditer(r"[\s_.,:'\"()/|-]+", name))
    # The longest field name first, so that `Adj Close SPY` is not the close of `Adj`.
    candidates = [(name[: cut.start()], name[cut.end() :]) for cut in breaks]
    candidates += [(name[cut.end() :], name[: cut.start()]) for cut in reversed(breaks)]
    for symbol, field in sorted(candidates, key=lambda pair: -len(pair[1])):
        symbol, role = symbol.strip(" ('\",)"), role_of(field.strip(" ('\",)"))
        if symbol and role and role not in ("date", "symbol", "label", "ignored"):
            return symbol, role
    return None


@functools.lru_cache(maxsize=4096)
def _meaning(name: str) -> tuple[str | None, int]:
    text = unicodedata.normalize("NFKD", name[:100]).casefold()
    # A unit in brackets, a currency, and Alpha Vantage's numbering say nothing about the role.
    text = re.sub(rf"\([^()']*\)|\[.*?\]|\b(in )?({CURRENCIES})\b|^\s*\d\. ", "", text)
    # A table copied from Yahoo's page brings its tooltips along.
    text = re.sub(r"(adjusted )?clos\w+ price adjusted for splits.*", "", text, flags=re.DOTALL)
    letters = "".join(character for character in text if character.isalnum())
    return _MEANINGS.get(unicodedata.normalize("NFC", letters), (None, 0))
