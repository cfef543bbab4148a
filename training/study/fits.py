"""One fit of a study: train up to a cut-off, then decide the weeks after it."""

import time
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from pydantic import ValidationError

from config.base import Frozen
from config.files import replacing
from config.preset import AnyPreset
from config.trading import Costs
from market.view import Market
from portfolio.backtest import decide_days
from portfolio.policy import Blocked, Decision, Reasons, Weights
from training.forecasting import Forecasts, fit_forecasts
from training.pipeline import fit
from training.study.folds import Fold


@dataclass(frozen=True)
class FitJob:
    key: str  # of all that decides the result
    forecasts_key: str  # equal for jobs that can share forecasts; empty if none is wanted
    preset: AnyPreset
    market: Market  # to the fold's last decision
    fold: Fold
    costs: Costs
    seed: int

    @property
    def training_market(self) -> Market:
        return self.market.until(self.fold.train_until)


class FitResult(Frozen):
    key: str
    targets: dict[date, Weights | str]  # text says why no decision could be made
    training_reward: float | None
    seconds: float

    def decisions(self) -> list[Decision | Blocked]:
        return [
            Blocked(day, target) if isinstance(target, str) else Decision(day, target, Reasons(""))
            for day, target in self.targets.items()
        ]


def run_forecasts(job: FitJob) -> tuple[str, Forecasts | None]:
    return job.forecasts_key, fit_forecasts(job.preset, job.training_market)


def run_fit(prepared: tuple[FitJob, Forecasts | None]) -> FitResult:
    job, forecasts = prepared
    started = time.perf_counter()
    fitted = fit(job.preset, job.training_market, forecasts, job.costs, job.seed, job.preset.name)
    decided = decide_days(fitted.policy, job.market, job.fold.decision_days)
    return FitResult(
        key=job.key,
        targets={d.day: d.reason if isinstance(d, Blocked) else d.weights for d in decided},
        training_reward=fitted.card.record.final_reward,
        seconds=time.perf_counter() - started,
    )


@dataclass(frozen=True)
class KeptFits:
    """Finished fits by key, so that a study resumes, or grows by a seed, without redoing them."""

    folder: Path

    def get(self, key: str) -> FitResult | None:
        try:
            return FitResult.model_validate_json((self.folder / f"{key}.json").read_bytes())
        except (FileNotFoundError, ValidationError):
            return None

    def keep(self, result: FitResult) -> None:
        with replacing(self.folder / f"{result.key}.json") as scratch:
            scratch.write_text(result.model_dump_json(), encoding="utf-8")
