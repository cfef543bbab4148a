"""The search for settings, with Optuna, judged by walk-forward on validation weeks."""

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING

from config.errors import SettingsError
from config.progress import OnProgress
from training.study.trials import Trial
from training.study.variants import Base, Recipe, split_values

if TYPE_CHECKING:
    from optuna.distributions import BaseDistribution

DEFAULT_SEARCH = {
    "timing": (
        "a3c.learning_rate=0.0005:0.02:log",
        "a3c.entropy_bonus=0.001:0.1:log",
        "reward.risk_aversion=0.0:8.0",
    ),
    "rotation": (
        "ppo.actor_rate=0.0003:0.01:log",
        "ppo.entropy_bonus=0.001:0.1:log",
        "ppo.weight_decay=0.001:1:log",
    ),
}


def tune(
    base: Base,
    search: Sequence[str],
    n_trials: int,
    judge: Callable[[Recipe], Trial],
    on_progress: OnProgress,
) -> list[Trial]:
    """The preset as it stands is the first trial. The same arguments try the same settings."""
    try:
        import optuna
    except ImportError:
        raise SettingsError(
            "Tuning needs Optuna.", "Install it from the clone: pip install '.[tune]'."
        ) from None
    unchanged = base.recipe("", ())
    space = dict(
        _distribution(base, text) for text in search or DEFAULT_SEARCH[unchanged.preset.task]
    )
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    sampler = optuna.samplers.TPESampler(seed=0, n_startup_trials=5)
    study = optuna.create_study(direction="maximize", sampler=sampler)
    trials = [judge(unchanged)]
    for n_done in range(1, n_trials):
        on_progress("Trials", n_done, n_trials)
        asked = study.ask(space)
        overrides = _overrides(asked.params)
        trials.append(judge(base.recipe(" ".join(overrides), overrides)))
        study.tell(asked, trials[-1].sharpe)
    return trials


def _distribution(base: Base, text: str) -> tuple[str, "BaseDistribution"]:
    """`KEY=a,b,c` is a choice, `KEY=LOW:HIGH` a range, and `KEY=LOW:HIGH:log` one of ratios."""
    from optuna.distributions import CategoricalDistribution, FloatDistribution, IntDistribution

    distribution: BaseDistribution
    if ":" not in text:
        key, values = split_values(text)
        distribution = CategoricalDistribution(values)
    else:
        key, _, bounds = text.partition("=")
        values, log = bounds.removesuffix(":log").split(":"), bounds.endswith(":log")
        try:
            low, high = map(float, values)
            if all(value.isdecimal() for value in values):
                distribution = IntDistribution(int(low), int(high), log)
            else:
                distribution = FloatDistribution(low, high, log)
        except ValueError:
            raise SettingsError(
                f"{text!r} is not a range.",
                "Write KEY=LOW:HIGH with the lower first; add :log if both are above zero.",
            ) from None
    for value in values:  # a wrong key or bound is refused now, not an hour in
        base.recipe("", [f"{key}={value}"])
    return key, distribution


def _overrides(values: Mapping[str, object]) -> list[str]:
    return [f"{key}={f'{v:.3g}' if isinstance(v, float) else v}" for key, v in values.items()]
