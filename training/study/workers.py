"""Where jobs run: on this machine's cores or on a Dask cluster, through the same joblib call."""

import threading
import warnings
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeVar

import joblib

from config.errors import SettingsError, TrainingError

if TYPE_CHECKING:
    from distributed import Client

Job = TypeVar("Job")
Result = TypeVar("Result")

CONNECT_TIMEOUT_S = 10
# torch has one random state for a process, so a Dask worker with threads takes jobs in turn.
_ONE_JOB_AT_A_TIME = threading.Lock()


@dataclass(frozen=True)
class Workers:
    """Jobs carry all that they need and return all that they make, so no disk is shared."""

    count: int
    _parallel: joblib.Parallel

    def run(self, work: Callable[[Job], Result], jobs: Iterable[Job]) -> Iterator[Result]:
        """Results as they finish, in any order."""
        try:
            yield from self._parallel(joblib.delayed(_alone)(work, job) for job in jobs)
        except BrokenExecutor:
            raise TrainingError(
                "A worker process died, perhaps for want of memory.",
                "Finished fits are kept. Run the same command again, with fewer --jobs.",
            ) from None


@contextmanager
def start_workers(n_jobs: int | None = None, cluster: str | None = None) -> Iterator[Workers]:
    """`n_jobs` local processes, one for each core by default, or the Dask cluster at an address."""
    with ExitStack() as stack:
        if cluster:
            count = len(stack.enter_context(_connect(cluster)).nthreads())
            stack.enter_context(joblib.parallel_config(backend="dask"))
        else:
            count = n_jobs or joblib.cpu_count()
            # joblib takes a library that loads late for a leak, and renews that worker. No harm.
            warnings.filterwarnings("ignore", "A worker stopped while some jobs")
            stack.enter_context(joblib.parallel_config(backend="loky", inner_max_num_threads=1))
        parallel = joblib.Parallel(
            -1 if cluster else count, return_as="generator_unordered", batch_size=1, max_nbytes=None
        )
        yield Workers(max(count, 1), parallel)


def _connect(address: str) -> "Client":
    try:
        from distributed import Client
    except ImportError:
        raise SettingsError(
            "A cluster needs Dask.", "Install it from the clone: pip install '.[cluster]'."
        ) from None
    try:
        return Client(address, timeout=CONNECT_TIMEOUT_S)
    except (OSError, ValueError) as error:
        raise TrainingError(
            f"No Dask scheduler answered at {address}: {error}.",
            "Give the address that `dask scheduler` printed, such as tcp://10.0.0.5:8786.",
        ) from None


def _alone(work: Callable[[Job], Result], job: Job) -> Result:
    """One thread as well, since sums come out differently when they are split among several."""
    import torch

    with _ONE_JOB_AT_A_TIME:
        torch.set_num_threads(1)
        return work(job)
