"""What a study leaves in its folder: the page, the findings, and every run's weekly returns."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from config.files import replacing
from config.home import Home
from reports.html import write_page
from reports.study.findings import Findings, findings_of
from reports.study.outcomes import Outcomes
from reports.study.page import study_page
from reports.study.sentences import degeneracy_flags, quantum_verdicts, result_sentence
from training.study.evaluation import Evaluated
from training.study.trials import looks_at, read_trials


@dataclass(frozen=True)
class Published:
    outcomes: Outcomes
    findings: Findings
    report: Path

    def as_json(self) -> dict[str, Any]:
        return {
            "name": self.outcomes.name,
            "result": result_sentence(self.findings),
            "verdicts": quantum_verdicts(self.findings),
            "flags": degeneracy_flags(self.findings),
            "notes": self.outcomes.notes,
            "design": self.outcomes.design,
            **asdict(self.findings),
            "report": str(self.report),
        }


def publish(home: Home, evaluated: Evaluated) -> Published:
    """Deflate by every logged look at the same weeks, and write the study's folder."""
    outcomes = evaluated.outcomes
    looks = looks_at(read_trials(home), evaluated.trials[0])
    findings = findings_of(outcomes, [trial.sharpe for trial in looks])
    folder = home.studies / outcomes.name
    report = write_page(study_page(outcomes, findings), folder / "report.html")
    published = Published(outcomes, findings, report)
    with replacing(folder / "findings.json") as scratch:
        scratch.write_text(json.dumps(published.as_json(), indent=2), encoding="utf-8")
    with replacing(folder / "weekly_returns.csv") as scratch:
        outcomes.weekly_table().to_csv(scratch, index=False)
    return published
