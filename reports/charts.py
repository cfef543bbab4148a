"""Plotly figures as plain JSON values, so that making one imports nothing heavy.

Formats such as ".1%" and ",.0f" are d3's, which follow Python's.
"""

import html
import math
from collections.abc import Iterable, Mapping, Sequence
from datetime import date
from itertools import cycle
from typing import Any, NamedTuple, Protocol

from reports.document import Figure

# Mid tones, which read on light and dark pages. The subject comes first, then its main baseline.
COLOURS = ("#14968a", "#8a94a0", "#dba03c", "#8d7fd6", "#d9707f", "#4f97d9", "#86a845", "#b07d5b")
GAIN, LOSS = "#26966e", "#d45a42"


class Points(Protocol):
    """y by x: a dict, or a pandas Series."""

    def items(self) -> Iterable[tuple[Any, Any]]: ...


class Span(NamedTuple):
    """A labelled band behind the lines."""

    first: date
    last: date
    label: str


def lines(
    series: Mapping[str, Points],
    y_format: str = ",.2f",
    *,
    x_title: str = "",
    y_title: str = "",
    log: bool = False,
    fill_first: bool = False,
    steps: bool = False,
    spans: Sequence[Span] = (),
    height: int = 340,
) -> Figure:
    """A line for each name, with the first drawn heavier and on top."""
    traces = []
    for rank, ((name, points), colour) in enumerate(zip(series.items(), cycle(COLOURS))):
        line = {"color": colour, "width": 1.2 if rank else 2, "shape": "hv" if steps else "linear"}
        trace = _trace(name, points)
        trace |= {"mode": "lines", "line": line, "zorder": -rank}
        if len(trace["x"]) == 1:
            trace["mode"] = "markers"
        if fill_first and not rank:
            trace |= {"fill": "tozeroy", "fillcolor": f"{colour}22"}
        traces.append(trace)
    layout = _layout(x_title, y_title, y_format, height, legend=len(traces) > 1)
    layout |= {"hovermode": "x unified", "shapes": [_band(span) for span in spans]}
    layout["yaxis"] |= {"type": "log", "minorloglabels": "complete"} if log else {}
    return {"data": traces, "layout": layout}


def scatter(
    groups: Mapping[str, Iterable[tuple[Any, Any]]],
    y_format: str = ",.2f",
    *,
    x_title: str = "",
    y_title: str = "",
) -> Figure:
    """The (x, y) pairs of each name, in one colour."""
    traces = [
        _pairs(name, pairs) | {"mode": "markers", "marker": {"color": colour, "size": 8}}
        for (name, pairs), colour in zip(groups.items(), cycle(COLOURS))
    ]
    return {"data": traces, "layout": _layout(x_title, y_title, y_format, legend=len(traces) > 1)}


def trades_on_price(
    symbol: str, closes: Points, buys: Points, sells: Points, spans: Sequence[Span] = ()
) -> Figure:
    """A price, with a mark at the price of each fill."""
    figure = lines({symbol: closes}, spans=spans)
    figure["data"][0]["line"] |= {"color": COLOURS[1], "width": 1.4}
    for name, fills, colour, way in (("Buy", buys, GAIN, "up"), ("Sell", sells, LOSS, "down")):
        trace = _trace(name, fills)
        size = 10 if len(trace["x"]) < 80 else 6
        marker = {"color": colour, "symbol": f"triangle-{way}", "size": size}
        figure["data"].append(trace | {"mode": "markers", "marker": marker})
    figure["layout"] |= {"showlegend": True, "hovermode": "closest"}
    return figure


def heatmap(
    x: Iterable[Any],
    rows: Mapping[str, Iterable[float]],
    z_format: str = ".1%",
    spans: Sequence[Span] = (),
) -> Figure:
    """A strip for each name, top down, darker where its value is larger and blank where zero."""
    trace: dict[str, Any] = {
        "type": "heatmap",
        "x": [_plain(value) for value in x],
        "y": [_inert(name) for name in rows],
        "z": [[_plain(value) or None for value in values] for values in rows.values()],
        "colorscale": [[0, f"{COLOURS[0]}22"], [1, COLOURS[0]]],
        "showscale": False,
        "hoverongaps": False,
        "hovertemplate": f"%{{y}}, %{{x}}: %{{z:{z_format}}}<extra></extra>",
        "ygap": 2,
    }
    peak = max((value for values in trace["z"] for value in values if value), default=1)
    layout = _layout("", "", "", height=max(160, 50 + 15 * len(rows)), legend=False)
    layout["yaxis"] |= {"type": "category", "autorange": "reversed", "showgrid": False, "dtick": 1}
    layout["shapes"] = [_band(span) for span in spans]
    return {"data": [trace | {"zmin": 0, "zmax": peak}], "layout": layout}


def _trace(name: str, points: Points) -> dict[str, Any]:
    return _pairs(name, points.items())


def _pairs(name: str, pairs: Iterable[tuple[Any, Any]]) -> dict[str, Any]:
    plain = [(_plain(x), _plain(y)) for x, y in pairs]
    return {"name": _inert(name), "x": [x for x, _ in plain], "y": [y for _, y in plain]}


def _layout(
    x_title: str, y_title: str, y_format: str, height: int = 340, *, legend: bool
) -> dict[str, Any]:
    ticks = y_format.replace("f", "~f").replace("%", "~%")  # without trailing zeros
    return {
        "height": height,
        "showlegend": legend,
        "xaxis": {"title": {"text": _inert(x_title)}},
        "yaxis": {"title": {"text": _inert(y_title)}, "tickformat": ticks, "hoverformat": y_format},
    }


def _band(span: Span) -> dict[str, Any]:
    return {
        "type": "rect",
        "x0": _plain(span.first),
        "x1": _plain(span.last),
        "yref": "paper",
        "y0": 0,
        "y1": 1,
        "fillcolor": f"{COLOURS[2]}22",
        "line": {"width": 0},
        "layer": "below",
        "label": {"text": _inert(span.label), "textposition": "top left", "padding": 6},
    }


def _plain(value: Any) -> str | float | None:
    if isinstance(value, date):
        return value.isoformat()[:10]
    if isinstance(value, str):
        return _inert(value)
    return float(f"{value:.8g}") if math.isfinite(value) else None


def _inert(text: str) -> str:
    """Plotly reads links and other tags in labels."""
    return html.escape(text, quote=False)
