"""What the paper reports, and the way it appears to have annualised."""

from collections.abc import Mapping

from reports.performance import DAYS_A_YEAR, WEEKS_A_YEAR

Metrics = Mapping[str, float | None]

STRATEGIES = ("Classical", "Classical + LSTM", "Quantum", "Quantum + LSTM", "Random")
HEADLINE = "Quantum + LSTM"
PERIODS = 252
FORECAST = {"rmse": 2.02, "correlation": 0.595, "direction": 0.6538}

# Tables I and II, by the keys of reports.metrics.METRICS, in the order of STRATEGIES.
_ROWS = {
    "trades": (22, 10, 24, 54, 65),
    "total_return": (0.149, 0.115, 0.157, 0.3013, 0.0857),
    "cagr": (0.033, 0.0258, 0.0347, 0.0635, 0.0194),
    "volatility": (0.135, 0.1348, 0.1398, 0.1082, 0.1073),
    "sharpe": (1.74, 1.38, 1.77, 4.01, 1.30),
    "smart_sharpe": (1.61, 1.28, 1.67, 3.07, 1.28),
    "sortino": (2.85, 2.15, 2.87, 8.76, 1.86),
    "max_drawdown": (-0.0679, -0.0679, -0.0792, -0.0378, -0.0497),
    "longest_drawdown_days": (281, 281, 414, 85, 477),
    "calmar": (0.49, 0.38, 0.44, 1.68, 0.39),
    "recovery_factor": (2.13, 1.69, 1.92, 7.07, 1.72),
    "ulcer_index": (0.02, 0.02, 0.03, 0.01, 0.02),
    "serenity_index": (1.58, 1.12, 1.00, 22.44, 0.60),
    "gain_to_pain": (0.46, 0.32, 0.44, 2.05, 0.40),
    "profit_factor": (1.46, 1.32, 1.44, 3.05, 1.40),
    "omega": (1.46, 1.32, 1.44, 3.05, 1.40),
    "payoff_ratio": (1.26, 1.09, 1.21, 1.65, 0.93),
    "tail_ratio": (1.37, 1.18, 1.36, 2.61, 0.99),
    "win_months": (0.5366, 0.5464, 0.5444, 0.6491, 0.60),
    "time_in_market": (0.53, 0.63, 0.59, 0.37, 0.46),
}
TABLE: dict[str, Metrics] = {
    strategy: {key: values[column] for key, values in _ROWS.items()}
    for column, strategy in enumerate(STRATEGIES)
}


def with_252_periods(metrics: Metrics) -> Metrics:
    """Weekly figures annualised as if each week were a day, and each 252 days a year."""
    return _restated(metrics, PERIODS / WEEKS_A_YEAR, PERIODS / DAYS_A_YEAR)


def with_52_periods(metrics: Metrics) -> Metrics:
    """The reverse."""
    return _restated(metrics, WEEKS_A_YEAR / PERIODS, DAYS_A_YEAR / PERIODS)


def _restated(metrics: Metrics, periods_ratio: float, days_ratio: float) -> Metrics:
    result = dict(metrics)
    for key in ("volatility", "sharpe", "smart_sharpe", "sortino"):
        if (value := metrics[key]) is not None:
            result[key] = value * periods_ratio**0.5
    if (cagr := metrics["cagr"]) is not None:
        result["cagr"] = cagr = (1 + cagr) ** days_ratio - 1
        result["calmar"] = cagr / -fall if (fall := metrics["max_drawdown"]) else None
    return result
