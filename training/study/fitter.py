"""Getting a study's fits done: reuse those that are kept, share forecasts, run the rest."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from config.home import Home
from config.progress import OnProgress
from training.forecasting import Forecasts
from training.study.fits import FitJob, FitResult, KeptFits, run_fit, run_forecasts
from training.study.workers import Workers


@dataclass
class Fitter:
    workers: Workers
    home: Home
    fresh: bool = False  # fit again even what is kept
    on_progress: OnProgress = lambda what, done, total: None
    tell: Callable[[str], None] = lambda sentence: None
    _forecasts: dict[str, Forecasts | None] = field(default_factory=dict)

    def results(self, jobs: Sequence[FitJob]) -> dict[str, FitResult]:
        """By key."""
        kept = KeptFits(self.home.studies / "_fits")
        unique = {job.key: job for job in jobs}
        found = {} if self.fresh else {key: kept.get(key) for key in unique}
        results = {key: result for key, result in found.items() if result}
        waiting = [job for key, job in unique.items() if key not in results]
        self.tell(
            f"Fits to run: {len(waiting)}, on {self.workers.count} workers. "
            f"Kept from before: {len(results)}."
        )
        prepared = zip(waiting, self._forecasts_for(waiting), strict=True)
        # The very first fit also pays for loading kernels, so it would overstate the rest.
        estimate_after = min(self.workers.count + 1, len(waiting) - 1)
        for n_done, result in enumerate(self.workers.run(run_fit, prepared), start=1):
            kept.keep(result)
            results[result.key] = result
            self.on_progress("Fits", len(results), len(unique))
            if n_done == estimate_after:
                turns = math.ceil((len(waiting) - n_done) / self.workers.count)
                self.tell(f"Estimated time left: {_duration(turns * result.seconds)}.")
        return results

    def _forecasts_for(self, jobs: Sequence[FitJob]) -> list[Forecasts | None]:
        """Made once for each cut-off, and shared by its variants and seeds."""
        wanted = {job.forecasts_key: job for job in jobs if job.forecasts_key}
        new = [job for key, job in wanted.items() if key not in self._forecasts]
        for n_done, (key, made) in enumerate(self.workers.run(run_forecasts, new), start=1):
            self._forecasts[key] = made
            self.on_progress("Forecasts", n_done, len(new))
        return [self._forecasts.get(job.forecasts_key) for job in jobs]


def _duration(seconds: float) -> str:
    if seconds < 100:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 6000 else f"{seconds / 3600:.1f} h"
