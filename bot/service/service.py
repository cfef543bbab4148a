"""The service's work: ask the ledger what is due, and have a child process do it."""

from datetime import datetime, timedelta
from functools import partial
from typing import NamedTuple

from bot.ledger.books import live_books
from bot.ledger.database import open_ledger
from bot.ledger.events import record_event
from bot.ledger.timetable import PHASES, Phase, due_phases, record_failure
from bot.service import jobs
from bot.service.child import Child, ChildError, Stop
from bot.service.messenger import Messenger
from config.errors import KetfolioError
from config.home import Home
from config.logs import get_logger
from config.service import ServiceSettings
from market.clock import Clock

# The ledger holds the time of each retry. This is the wait when it cannot be written.
PAUSE = timedelta(minutes=5)


class Ran(NamedTuple):
    """One try at a phase."""

    phase: Phase
    failed: bool
    problems: list[str]  # why it has not finished for some book; waiting for data is no failure


class Service:
    def __init__(
        self, home: Home, settings: ServiceSettings, clock: Clock, start_method: str = "spawn"
    ) -> None:
        self.home, self.settings, self.clock = home, settings, clock
        self.stop = Stop()
        self.new_child = partial(Child, home, self.stop, start_method)
        self.messenger = Messenger(
            home, clock, self.new_child, timedelta(minutes=settings.ping_minutes)
        )
        self._deadline_seconds = 60 * settings.deadline_minutes
        self._troubled_at: datetime | None = None

    def start(self, child: Child) -> None:
        """Refuse a policy that does not fit, and reconcile with the broker if it can be reached."""
        with open_ledger(self.home, create=False) as ledger, ledger.read() as db:
            if not live_books(db):
                return
        try:
            child.run(partial(jobs.check_policies, self.home, self.clock), self._deadline_seconds)
        except ChildError as error:
            self._announce_refusal(str(error))
            raise
        try:
            work = partial(jobs.reconcile, self.home, self.clock)
            problems = child.run(work, self._deadline_seconds)
        except ChildError as error:
            problems = [str(error)]  # `execute` reconciles again before it trades
        for problem in problems:
            get_logger().warning("not_reconciled", problem=problem)

    def run_due(self, child: Child, *, wait_to_retry: bool = True) -> list[Ran]:
        """The ledger is asked before each phase, because one can make the next one due."""
        return [self._run(child, phase) for phase in PHASES if self._is_due(phase, wait_to_retry)]

    def tick(self) -> list[Ran]:
        """`run_due` for a service that must outlive a full disk or a locked ledger."""
        if self._troubled_at and abs(self.clock.now() - self._troubled_at) < PAUSE:
            return []
        try:
            with self.new_child() as child:
                ran = self.run_due(child)
        except (KetfolioError, OSError) as error:
            self._troubled_at, self.messenger.trouble = self.clock.now(), str(error)
            get_logger().error("paused", problem=str(error), minutes=PAUSE.seconds // 60)
            return []
        self._troubled_at = self.messenger.trouble = None
        return ran

    def _is_due(self, phase: Phase, wait_to_retry: bool) -> bool:
        with open_ledger(self.home, create=False) as ledger, ledger.read() as db:
            return phase in due_phases(db, self.clock.now(), wait_to_retry=wait_to_retry)

    def _run(self, child: Child, phase: Phase) -> Ran:
        log = get_logger().bind(phase=phase)
        log.info("starting")
        try:
            work = partial(jobs.run_phase, self.home, self.clock, phase)
            unfinished = child.run(work, self._deadline_seconds)
        except ChildError as error:
            log.error("failed", problem=str(error))
            with open_ledger(self.home) as ledger, ledger.write() as db:
                record_failure(db, phase, self.clock.now(), str(error))
            return Ran(phase, True, [str(error)])
        problems = [f"{task.book}: {task.problem}" for task in unfinished]
        return Ran(phase, any(task.failed for task in unfinished), problems)

    def _announce_refusal(self, problem: str) -> None:
        """Once a day, however often cron or Docker starts us again."""
        now, message = self.clock.now(), f"The service refused to start. {problem}"
        with open_ledger(self.home) as ledger, ledger.write() as db:
            record_event(db, now, "", "failed", message, key=f"start/{now.date()}", urgent=True)
