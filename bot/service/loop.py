"""Running the service: once for cron, or on APScheduler until a signal stops it."""

import logging
import signal
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime

from bot.service.child import ChildError, Stop, StoppedError
from bot.service.service import Ran, Service
from config.errors import KetfolioError
from config.home import Home
from config.service import ServiceSettings
from config.settings import Settings, load_settings
from market.clock import Clock

_SIGNALS = (signal.SIGINT, signal.SIGTERM)


@contextmanager
def stopping_on_signals(stop: Stop) -> Iterator[None]:
    previous = [signal.signal(number, lambda *_: stop.request()) for number in _SIGNALS]
    try:
        with suppress(StoppedError):
            yield
    finally:
        for number, handler in zip(_SIGNALS, previous, strict=True):
            signal.signal(number, handler)


def settings_to_start_with(home: Home, clock: Clock) -> Settings:
    """A slip in ketfolio.toml may first stop the service at a reboot, when nobody is watching."""
    with _telling_of_failure(Service(home, ServiceSettings(), clock)):
        return load_settings(home)


def run_once(service: Service) -> list[Ran]:
    """Whatever is due, including what is waiting for a retry."""
    with _telling_of_failure(service), service.new_child() as child:
        service.start(child)
        ran = service.run_due(child, wait_to_retry=False)
    service.messenger.tell()
    return ran


def run_until_stopped(service: Service, on_started: Callable[[], None]) -> None:
    """The scheduler only ticks, and the ledger says what is due.

    So a tick that comes late, after a suspend or a change of the clock, loses nothing.
    """
    from apscheduler.schedulers.background import BackgroundScheduler

    with _telling_of_failure(service), service.new_child() as child:
        service.start(child)
    on_started()
    # It would warn of each tick that it skips while a phase is running.
    logging.getLogger("apscheduler.scheduler").setLevel(logging.ERROR)
    scheduler = BackgroundScheduler(timezone=UTC)
    # Two jobs, so that a notification that hangs cannot hold up a trade.
    for job in (service.tick, service.messenger.tell):
        scheduler.add_job(
            _until_stopped,
            "interval",
            args=[job],
            seconds=service.settings.check_seconds,
            next_run_time=datetime.now(UTC),
            misfire_grace_time=None,
        )
    scheduler.start()
    try:
        while not service.stop.requested:
            before = time.time()
            time.sleep(0.5)
            if not 0 <= time.time() - before < 60:  # the scheduler would sit out a clock set back
                for scheduled in scheduler.get_jobs():
                    scheduled.modify(next_run_time=datetime.now(UTC))
    finally:
        service.stop.request()
        scheduler.shutdown()


def _until_stopped(job: Callable[[], object]) -> None:
    with suppress(StoppedError):
        job()


@contextmanager
def _telling_of_failure(service: Service) -> Iterator[None]:
    try:
        yield
    except ChildError:  # the ledger has it
        service.messenger.tell(ping=False)
        raise
    except (KetfolioError, OSError) as error:
        service.messenger.trouble = str(error)
        service.messenger.tell()
        raise
