"""A figure is scipy's or scikit-learn's, or it has no value."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from sklearn import metrics

from detectors import population_stability_index
from stream.errors import ConfigError
from tests.support.frames import in_windows, replay, values
from tests.support.scored import OUTPUTS, X, scored, with_ids

SEEDS = st.integers(0, 10**6).map(np.random.default_rng)
KS_BOUND, AUC_BOUND = 0.05, 0.01  # as docs/metrics.md states them


def assert_right_or_absent(report, metric, truth, bound=1e-9, field=""):
    (found,) = values(report, metric, field)
    assert np.isnan(found) or found == pytest.approx(truth, abs=bound), metric


def tied(random, rows):
    """Smooth values, with a few that repeat: sentinels, a floor or a cap."""
    spikes = np.array([-999, 0, 0.5, 1, 2, 3, 999_999])
    shares = random.dirichlet(np.full(len(spikes) + 1, 0.3))
    kind = random.choice(len(shares), rows, p=shares)
    return np.where(kind < len(spikes), spikes.take(kind, mode="clip"), random.normal(1, 2, rows))


@given(SEEDS)
def test_figures_of_tied_values(random):
    reference, current = tied(random, 1500), tied(random, 500)
    report = replay(in_windows({"x": current}), {"x": reference}, {"x": "numeric"})
    assert values(report, "ks", "x") == pytest.approx(
        [stats.ks_2samp(reference, current).statistic], abs=KS_BOUND
    )
    assert values(report, "mean", "x") == pytest.approx([current.mean()])
    assert values(report, "psi", "x") == pytest.approx([population_stability_index(reference, current)])


def test_a_move_among_a_few_counts_shows_in_psi_and_ks():
    reference, current = (np.repeat(range(4), each) for each in ([450, 460, 60, 30], [450, 150, 250, 150]))
    report = replay(in_windows({"x": current}), {"x": reference}, {"x": "numeric"})
    assert values(report, "psi", "x") == pytest.approx([0.81], abs=0.005)
    assert population_stability_index(reference, current) == pytest.approx(0.81, abs=0.005)
    assert values(report, "ks", "x") == pytest.approx([0.31])


@pytest.mark.parametrize(
    "value, share, step", [(0, 0.15, 0.01), (10, 0.15, 5), (5, 0.3, 0.01), (5, 0.3, -0.01)]
)
def test_a_tied_value_that_moves_shows_at_either_end_and_in_the_middle(random, value, share, step):
    reference = np.where(random.random(4000) < share, value, random.uniform(0.1, 9.9, 4000))
    current = np.where(reference == value, value + step, reference)
    report = replay(in_windows({"x": current}), {"x": reference}, {"x": "numeric"})
    assert values(report, "psi", "x")[0] > 0.5
    assert values(report, "ks", "x") == pytest.approx(
        [stats.ks_2samp(reference, current).statistic], abs=0.01
    )


CODINGS = st.sampled_from([(0, 1), (False, True), (-1, 1), (2, 1), (1, 2), ("no", "yes"), (0, 2)])
SCALES = st.sampled_from(
    [lambda s: s, lambda s: 100 * s, lambda s: s / 1000, lambda s: s.round(1), lambda s: s + 0.3, np.log]
)


def recoded(frame, labels, decisions):
    return frame.assign(label=np.take(labels, frame["label"]), decision=np.take(decisions, frame["decision"]))


@settings(max_examples=100)
@given(SEEDS, CODINGS, CODINGS, SCALES, st.booleans(), st.booleans())
def test_binary_figures_under_odd_codings_and_scales(random, labels, decisions, scale, coarse, later):
    reference, truth = scored(random, 1500, base=1), scored(random, 600, base=1)
    if coarse:
        reference, truth = (
            each.assign(score=each["score"].round(1).clip(0.1)) for each in (reference, truth)
        )
    frame = with_ids(in_windows(recoded(truth, labels, decisions).assign(score=scale(truth["score"]))))
    if later:
        fields = {"id": "id", **OUTPUTS}
        try:
            report = replay(frame.drop(columns="label"), reference, X, fields, frame, labels={"wait": "1m"})
        except Exception as error:
            assert labels == ("no", "yes") and "positive" in str(error)
            return
    else:
        report = replay(frame, reference, X, OUTPUTS)
    label, decision = truth["label"], truth["decision"]
    assert_right_or_absent(report, "label_rate", label.mean())
    assert_right_or_absent(report, "accuracy", metrics.accuracy_score(label, decision))
    assert_right_or_absent(report, "precision", metrics.precision_score(label, decision))
    assert_right_or_absent(report, "recall", metrics.recall_score(label, decision))
    assert_right_or_absent(report, "auc", metrics.roc_auc_score(label, frame["score"]), AUC_BOUND)
    assert_right_or_absent(report, "brier", np.mean((frame["score"] - label) ** 2))
    if {*labels, *decisions} == {0, 1} and frame["score"].equals(truth["score"]):
        assert report.results.query("metric in ('accuracy', 'auc', 'brier')")["value"].notna().all()


@pytest.mark.parametrize("coding", [(-1, 1), (2, 1)])
def test_other_codings_are_refused_until_positive_is_named(random, coding):
    truth = scored(random, 3000, base=1.5)
    frame = in_windows(recoded(truth, coding, coding))
    with pytest.raises(ConfigError, match="positive"):
        replay(frame, frame, X, OUTPUTS)
    report = replay(frame, frame, X, OUTPUTS | {"label": {"from": "label", "positive": 1}})
    assert values(report, "label_rate") == pytest.approx([truth["label"].mean()])
    assert values(report, "accuracy") == pytest.approx([np.mean(truth["label"] == truth["decision"])])


def test_a_number_for_not_known_yet_and_the_word_na_are_no_labels(random):
    truth = scored(random, 3000)
    known = truth[truth.index % 4 > 0]
    for blank, label in ((-1, "label"), ("NA", {"from": "label", "positive": 1})):
        frame = in_windows(
            truth.assign(label=known["label"].astype(object).reindex(truth.index, fill_value=blank))
        )
        report = replay(frame, frame, X, OUTPUTS | {"label": label})
        assert values(report, "label_rate") == pytest.approx([known["label"].mean()])


def test_scores_in_percent_raise_no_alert_on_what_rests_on_their_scale(random):
    frame = in_windows(*(scored(random, 2000) for _ in range(5)))
    report = replay(frame.assign(score=100 * frame["score"]), scored(random, 5000), X, OUTPUTS)
    resting = "metric in ('auc', 'brier', 'estimated_accuracy', 'concept_shift_directional')"
    assert report.results.query(resting)["value"].isna().all()
    assert report.incidents[["metric", "field"]].to_numpy().tolist() == [
        ["psi", "score"],
        ["out_of_range_rate", "score"],
    ]
    assert "scores lie far outside" in str(report)


@given(
    SEEDS, st.sampled_from(["abc", "abcd", "abcde", "ab"]), st.sampled_from(["abc", "abcd", "abce", "abcde"])
)
def test_multiclass_figures_with_classes_that_the_reference_lacks(random, decided, occurred):
    def table(decisions, labels):
        label = random.choice(list(labels), 400)
        is_right = (random.random(400) < 0.5) & np.isin(label, list(decisions))
        return pd.DataFrame(
            {"decision": np.where(is_right, label, random.choice(list(decisions), 400)), "label": label}
        )

    frame = table(decided, occurred)
    reference = table(random.choice(["ab", "abc"]), "abc")
    report = replay(in_windows(frame), reference, None, {name: name for name in frame}, task="multiclass")
    assert_right_or_absent(report, "accuracy", metrics.accuracy_score(frame["label"], frame["decision"]))
    assert_right_or_absent(
        report, "macro_f1", metrics.f1_score(frame["label"], frame["decision"], average="macro")
    )
    assert decided != "ab" or np.isfinite(values(report, "accuracy")).all()


def quantities(random, rows, error=1):
    prediction = random.normal(50, 10, rows)
    other = random.normal(650, 50, rows)
    return pd.DataFrame({"p": prediction, "y": prediction + random.normal(0, error, rows), "other": other})


@pytest.mark.parametrize("name", ["score", "id", "other"])
@given(random=SEEDS)
@settings(max_examples=5)
def test_regression_figures_with_a_sentinel_whatever_a_feature_is_called(random, name):
    reference, frame = (quantities(random, 500).rename(columns={"other": name}) for _ in range(2))
    frame.loc[: random.integers(-1, 2), "y"] = 999_999
    report = replay(
        in_windows(frame), reference, {name: "numeric"}, {"decision": "p", "label": "y"}, task="regression"
    )
    assert values(report, "mae") == pytest.approx([metrics.mean_absolute_error(frame["y"], frame["p"])])
    assert values(report, "rmse") == pytest.approx([metrics.root_mean_squared_error(frame["y"], frame["p"])])
    assert values(report, "bias") == pytest.approx([np.mean(frame["p"] - frame["y"])])


def test_a_role_is_read_from_its_own_column_though_another_has_its_name(random):
    truth = scored(random, 2000)
    frame = in_windows(
        truth.rename(columns={"score": "p", "label": "outcome"}).assign(score=650, label="retail")
    )
    fields = {"score": "p", "decision": "decision", "label": "outcome"}
    features = {"bureau": {"type": "numeric", "from": "score"}}
    report = replay(frame, frame, features, fields, favourable=1, groups={"label": {"from": "label"}})
    assert values(report, "psi", "score") == [0] and values(report, "share", "label", "retail") == [1]
    assert values(report, "label_rate") == pytest.approx([truth["label"].mean()])


def test_one_wild_label_in_the_reference_delays_no_alert(random):
    clean, frame = quantities(random, 20_000), in_windows(*(quantities(random, 200, 3) for _ in range(20)))
    wild = clean.assign(y=clean["y"].mask(clean.index == 7, 999_999))
    first, second = (
        replay(frame, each, None, {"decision": "p", "label": "y"}, task="regression").incidents.query(
            "metric == 'mae'"
        )
        for each in (clean, wild)
    )
    assert len(first) == 1 and first["raised"].tolist() == second["raised"].tolist()


@pytest.mark.parametrize("spelt", [("No", "Yes"), (0, 1), ("pending", "yes")])
@pytest.mark.parametrize("later", [False, True])
def test_labels_that_the_reference_lacks_are_not_negatives(random, spelt, later):
    reference, truth = recoded(scored(random, 3000), ("no", "yes"), (0, 1)), scored(random, 3000)
    frame = with_ids(in_windows(recoded(truth, spelt, (0, 1))))
    fields = OUTPUTS | {"id": "id", "label": {"from": "label", "positive": "yes"}}
    if later:
        report = replay(frame.drop(columns="label"), reference, X, fields, frame, labels={"wait": "1m"})
    else:
        report = replay(frame, reference, X, fields)
    assert np.isnan(values(report, "label_rate") + values(report, "accuracy")).all()
    assert report.incidents.empty and "not spelt as the reference's" in str(report)


def test_later_labels_with_a_positive_of_their_own_are_read_by_it(random):
    reference, truth = recoded(scored(random, 3000), ("no", "yes"), (0, 1)), scored(random, 3000)
    frame = with_ids(in_windows(recoded(truth, ("repaid", "default"), (0, 1))))
    fields = OUTPUTS | {"id": "id", "label": {"from": "label", "positive": "yes"}}
    labels = {"wait": "1m", "fields": {"label": {"from": "label", "positive": "default"}}}
    report = replay(frame.drop(columns="label"), reference, X, fields, frame, labels=labels)
    assert values(report, "label_rate") == pytest.approx([truth["label"].mean()])


@pytest.mark.parametrize("before, now", [((0, 1), (1, 2)), (("deny", "approve"), ("DENY", "APPROVE"))])
def test_recoded_decisions_give_no_rate_but_one_more_kind_does(random, before, now):
    reference, truth = recoded(scored(random, 3000), (0, 1), before), scored(random, 3000)
    fields = OUTPUTS | {"decision": {"from": "decision", "positive": before[1]}}
    more = recoded(truth, (0, 1), before).astype({"decision": str})
    more.loc[:299, "decision"] = "review"
    frame = in_windows(recoded(truth, (0, 1), now).astype({"decision": str}), more)
    report = replay(frame, reference, X, fields, favourable=before[1])
    rate = truth["decision"][300:].sum() / 3000
    assert values(report, "favourable_rate") == pytest.approx([np.nan, rate], nan_ok=True)
    assert np.isnan(values(report, "accuracy")).tolist() == [True, False]


@pytest.mark.parametrize("shift, figure", [(5, 5), (100, np.nan)])
def test_a_regressions_concept_shift_is_never_given_as_its_cap(random, shift, figure):
    def rows(shift):
        x = random.normal(size=3000)
        return pd.DataFrame({"x": x, "score": 10 * x, "label": 10 * x + random.normal(shift, 1, 3000)})

    fields = {"score": "score", "label": "label"}
    report = replay(in_windows(rows(shift)), rows(0), {"x": "numeric"}, fields, task="regression")
    assert values(report, "concept_shift_directional") == pytest.approx([figure], abs=0.1, nan_ok=True)
    (sentence,) = report.incidents.query("kind == 'concept'")["what"]
    assert ("or beyond" in sentence) == (shift == 100)
