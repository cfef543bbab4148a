"""The part of a decision's explanation that needs the policy itself: attribution and replay."""

from typing import NamedTuple

from bot.review.explanation import Case
from bot.review.replay import Replay, replay_decisions, stored_observation, stored_policy
from config.home import Home
from config.settings import Settings
from reports.document import Block, Cell, Section, Table, Text
from reports.wording import number

_FEATURES_SHOWN = 8


class Analysis(NamedTuple):
    replay: Replay
    attribution: dict[str, float]  # largest first; empty for a rule, or without a confirmed replay

    def sections(self) -> list[Section]:
        replay = self.replay
        if replay.result == "no decision":
            return []
        said: list[Block] = [
            Text(f"{replay.result.capitalize()}. {replay.remark}", "good" if replay.ok else "bad")
        ]
        if replay.data_remark:
            said.append(Text(replay.data_remark, "quiet" if replay.data == "unchanged" else "note"))
        moved = [Section("What moved it most", self._pulls())] if self.attribution else []
        return [*moved, Section("Replay", said)]

    def _pulls(self) -> list[Block]:
        shown = list(self.attribution.items())[:_FEATURES_SHOWN]
        widest = abs(shown[0][1]) or 1
        rows: list[list[Cell]] = [
            [name, Text(number(pull, 4, "+"), bar=pull / widest)] for name, pull in shown
        ]
        remark = (
            "Integrated gradients, from an average training week to this one. "
            "A pull above zero is toward the choice that was made."
        )
        return [Table(["Input", "Pull"], rows, right=1), Text(remark, "quiet")]


def analyse(home: Home, settings: Settings, case: Case) -> Analysis:
    decision, details = case.decision, case.details
    (replay,) = replay_decisions(home, settings, [(decision, details)])
    if details is None or replay.result != "confirmed":
        return Analysis(replay, {})
    observation = stored_observation(decision, details)
    pulls = stored_policy(home, details).attribute(observation, details.prior_state)
    return Analysis(replay, dict(sorted(pulls.items(), key=lambda pair: -abs(pair[1]))))
