"""A study's findings in plain words."""

from itertools import groupby

from reports.study.findings import Contrast, Findings, VariantFinding
from reports.uncertainty import CONFIDENCE, span, with_span
from reports.wording import count, number, percent

# With fewer, resampling the seeds cannot show how much they differ.
MIN_SEEDS_FOR_VERDICT = 3


def result_sentence(findings: Findings) -> str:
    """The first variant, not the best, since picking the best would be a choice on test weeks."""
    own, main = findings.variants[0], findings.baselines[0]
    gap = own.against_baseline
    if gap.excludes_zero:
        stood = "beat" if gap.estimate > 0 else "did worse than"
    else:
        stood = "was not detectably different from"
    return (
        f"Out of sample and after costs, {own.name} {stood} {main.name}: Sharpe "
        f"{number(own.sharpe.estimate)} against {number(main.sharpe.estimate)} (difference "
        f"{number(gap.estimate, sign='+')}, {CONFIDENCE:.0%} interval {span(gap)}), with a worst "
        f"fall of {percent(-own.figures.max_drawdown)} against "
        f"{percent(-main.figures.max_drawdown)}."
    )


def other_baselines(findings: Findings) -> list[str]:
    """A sentence on the first variant against the rest of the baselines, if there are any."""
    leads = [f"{with_span(one.lead_over_it)} against {one.name}" for one in findings.baselines[1:]]
    return [f"The difference was {'; '.join(leads)}."] if leads else []


def quantum_verdicts(findings: Findings) -> list[str]:
    """One sentence for each circuit that was set against controls."""
    n_seeds = len(findings.variants[0].sharpe_by_seed)
    by_circuit = groupby(findings.contrasts, key=lambda contrast: contrast.circuit)
    return [_verdict(circuit, list(contrasts), n_seeds) for circuit, contrasts in by_circuit]


def degeneracy_flags(findings: Findings) -> list[str]:
    return [_flag(variant) for variant in findings.variants if variant.degenerate_fits]


def _verdict(circuit: str, contrasts: list[Contrast], n_seeds: int) -> str:
    clear = [contrast for contrast in contrasts if contrast.difference.excludes_zero]
    if n_seeds < MIN_SEEDS_FOR_VERDICT:
        answer = f"no verdict on {circuit}, which needs {MIN_SEEDS_FOR_VERDICT} seeds or more"
    elif clear:
        answer = f"{circuit} did " + " and ".join(
            f"{'better' if one.difference.estimate > 0 else 'worse'} than {one.control}"
            for one in clear
        )
    else:
        answer = f"no detectable difference between {circuit} and its controls"
    gaps = "; ".join(f"{with_span(one.difference)} against {one.control}" for one in contrasts)
    return (
        f"Quantum verdict: {answer}. On {count(n_seeds, 'paired seed')} its Sharpe ratio differed "
        f"by {gaps}, with intervals that together hold at {CONFIDENCE:.0%}."
    )


def _flag(variant: VariantFinding) -> str:
    kinds = " and ".join(f"{n} {kind}" for kind, n in variant.degenerate_fits.items())
    return f"Of the {count(variant.n_fits, 'fit')} of {variant.name}, in their test weeks: {kinds}."
