"""A reproduction of the sector paper as a page, which the terminal prints without its charts."""

import pandas as pd

from reports import charts
from reports.comparison import HEADLINE_COLUMNS, headline_cells
from reports.document import Block, Chart, Facts, Page, Section, Table, Text, notes
from reports.performance import headline
from reports.sector_paper.outcomes import CONSTANT, PUBLISHED, Reproduction
from reports.study.sentences import MIN_SEEDS_FOR_VERDICT
from reports.uncertainty import CONFIDENCE, span, with_span
from reports.wording import count, listed, number


def page(result: Reproduction) -> Page:
    rows = result.rows
    without_costs = [
        [name, number(row.final_reward, 0), *headline_cells(row.without_costs)]
        for name, row in rows.items()
    ]
    published = [
        [name, number(reward, 0), *headline_cells(figures)]
        for name, (reward, figures) in PUBLISHED.items()
    ]
    after_costs = [
        [
            name,
            *headline_cells(row.after_costs),
            number(row.turnover, 1),
            " ".join(map(number, row.sharpe_by_seed)),
            with_span(row.against_equal_weight) if row.against_equal_weight else "",
        ]
        for name, row in rows.items()
    ]
    header = ["", "Final reward", *HEADLINE_COLUMNS]
    more = ["Turnover a year", "Sharpe by seed", "Sharpe less equal-weight's"]
    return Page(
        "The sector-rotation paper, reproduced",
        [
            Section(
                "", [*(Text(one, "lead") for one in findings(result)), *notes(caveats(result))]
            ),
            Section("Ours, without costs", [Table(header, without_costs, right=1)]),
            Section("The paper's table I, without costs", [Table(header, published, right=1)]),
            Section(
                f"Ours, after costs of {result.cost_bps:g} basis points",
                [Table(["", *HEADLINE_COLUMNS, *more], after_costs, right=1)],
            ),
            Section("Reward and return", _charts(result)),
            Section("Method", [_method(result)]),
        ],
    )


def findings(result: Reproduction) -> list[str]:
    rows, gap = result.rows, result.quantum_less_classical
    best = max(result.runs, key=lambda name: rows[name].final_reward or 0.0)
    gaps = {name: one for name in result.runs if (one := rows[name].against_equal_weight)}
    apart = {
        "beat": [name for name, one in gaps.items() if one.low > 0],
        "trailed": [name for name, one in gaps.items() if one.high < 0],
    }
    stood = [f"{listed(names)} {verb} equal weights" for verb, names in apart.items() if names]
    if not gap.excludes_zero:
        verdict = "there was no detectable difference between quantum and classical backbones"
    else:
        verdict = f"the quantum backbones did {'better' if gap.low > 0 else 'worse'}"
    return [
        f"Without costs, {verdict}: quantum less classical is {number(gap.estimate, sign='+')} "
        f"in Sharpe ratio ({CONFIDENCE:.0%} interval {span(gap)}).",
        f"After costs, {' and '.join(stood) or 'no backbone could be told from equal weights'}.",
        f"Naming the same sector every day earns a training reward of "
        f"{number(rows[CONSTANT].final_reward, 0)}, of a possible "
        f"{number(result.baseline_rewards['perfect foresight'], 0)}. "
        f"The best backbone, {best}, earned {number(rows[best].final_reward, 0)}.",
    ]


def caveats(result: Reproduction) -> list[str]:
    """The levels differ for reasons of data, which a reader must know before comparing tables."""
    first, last = result.tested
    sentences = [
        f"These are {result.n_sectors} sectors, tested from {first} to {last} after "
        f"{count(result.epochs, 'epoch')}. The paper reports 47, tested to June 2025 after 100, "
        "and its Sharpe ratio is CAGR over volatility. The levels are not comparable.",
        *(note for runs in result.groups.values() for run in runs for note in run.notes),
    ]
    if len(result.runs["qnn"]) < MIN_SEEDS_FOR_VERDICT:
        sentences.append("With so few seeds, the intervals miss how much one seed differs by luck.")
    if result.quick:
        sentences.append("This was a --quick run, which trains too little to conclude anything.")
    if result.changes:
        sentences.append(f"Changed from the paper: {', '.join(result.changes)}.")
    return list(dict.fromkeys(sentences))


def _charts(result: Reproduction) -> list[Block]:
    curves = {
        name: pd.DataFrame([run.rewards for run in runs]).mean().to_dict()
        for name, runs in result.runs.items()
    }
    for name in ("constant choice", "random choice"):
        curves[name] = dict.fromkeys((1, result.epochs), result.baseline_rewards[name])
    points = {
        name: [(run.final_reward, headline(run.without_costs).total_return) for run in runs]
        for name, runs in result.runs.items()
    }
    growth = {
        name: pd.concat([run.after_costs["growth"] for run in runs], axis=1).mean(axis=1)
        for name, runs in result.groups.items()
    }
    return [
        Chart(charts.lines(curves, ",.0f", x_title="Epoch"), "Training reward, mean of seeds"),
        Chart(
            charts.scatter(points, ".0%", x_title="Final training reward", y_title="Test return"),
            "Training reward against test return without costs, a point for each run",
        ),
        Chart(charts.lines(growth), "Growth of 1 after costs, mean of seeds"),
    ]


def _method(result: Reproduction) -> Facts:
    return Facts(
        {
            "Trained on": "{} to {}".format(*result.trained),
            "Seeds": f"{len(result.runs['qnn'])} for each backbone; the tables give their means",
            "Constant policy": ", ".join(result.constant_basket),
            "Sharpe and drawdown": "On weekly values",
        }
    )
