from reports.comparison import Comparison, periods_of, verdict
from tests.reports.records import noisy, weekly


def said(daily, baselines, trained_weeks=0):
    trained_on = [(day.date(), week < trained_weeks) for week, day in enumerate(daily.index[:-1])]
    comparison = Comparison("mine", daily, baselines, periods_of(trained_on, daily))
    return verdict(comparison, comparison.judged().interval())


def test_a_loss_to_the_baseline_is_in_the_first_line():
    first, *rest = said(weekly([0.01, -0.02]), {"hold": weekly([0.01, 0.01])})
    assert first.startswith("After costs, mine trailed hold over 2 weeks: -1.02% against +2.01%")
    assert "shows only that the machinery works" in rest[-1]


def test_beating_the_main_baseline_does_not_hide_losing_to_another():
    baselines = {"equal": weekly([0.0]), "index": weekly([0.02])}
    first, second, _ = said(weekly([0.01]), baselines)
    assert "beat equal" in first
    assert second == "It trailed index (+2.00%)."


def test_gains_in_training_weeks_do_not_count():
    sentences = said(weekly([0.05] * 10 + [-0.01] * 4), {"hold": weekly([0.0] * 14)}, 10)
    assert "trailed hold over 4 weeks since its training ended: -3.94%" in sentences[0]


def test_a_record_of_training_weeks_alone_says_nothing_about_skill():
    sentences = said(noisy(60), {"hold": noisy(60, seed=1)}, 60)
    assert "say nothing about skill" in sentences[-1]
    assert not any("Sharpe" in sentence for sentence in sentences)


def test_a_year_of_noise_is_within_luck_and_a_planted_edge_is_not():
    _, difference, caution = said(noisy(52), {"hold": noisy(52, seed=1)})
    assert difference.endswith("within luck.")
    assert "2.0 either way, so this tests the bot's operation, not its edge" in caution
    _, difference, _ = said(noisy(300, mean=0.012), {"hold": noisy(300, seed=1)})
    assert "more than luck" in difference


def test_one_close_is_no_result():
    assert said(weekly([]), {}) == ["mine has no result yet: it needs two closes to show a change."]
