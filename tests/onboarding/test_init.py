import os
import re
from pathlib import Path

import numpy as np
import pytest

import stream
from stream.clock import wall_clock_ms
from stream.config.load import load_config
from stream.errors import InputError
from stream.offline.replay import replay
from stream.onboarding import init
from stream.outputs.report import Report
from tests.support.loans import loans
from tests.support.processes import driftgauge


def tried(folder, frame=None, file="loans.csv", **options):
    """The config's text, its model, and the replay of the same file."""
    file = folder / file
    if frame is not None:
        frame.to_csv(file, index=False, **options)
    text = init.from_rows(file, folder, wall_clock_ms).text
    (folder / "c.yaml").write_text(text, encoding="utf-8")
    models = load_config(folder / "c.yaml").models
    return text, *models.values(), Report(replay([file], models))


def kinds(model):
    return {name: feature.type for name, feature in model.features.items()}


@pytest.mark.parametrize(
    "name, task, window, first, left_out, states",
    [
        ("german_credit", "binary", "1d", "1d", "event_id", {"no_drift"}),
        ("bank_marketing", "binary", "1mo", "3mo", "month", {"both"}),
        ("bike_sharing", "regression", "1w", "52w", "mnth", {"concept_drift", "both"}),
        ("nyc_flights", "multiclass", "1d", "11w", "score_late", {"undecided"}),
    ],
)
def test_the_public_tables_replay_unedited(table, tmp_path, name, task, window, first, left_out, states):
    _, model, report = tried(tmp_path, file=Path(os.environ["DRIFTGAUGE_TEST_DATA"]) / f"{name}.parquet")
    assert (model.task, model.window, model.reference.first) == (task, window, first)
    assert left_out in table(name) and left_out not in model.features
    assert report.diagnosis[name].state in states


@pytest.mark.parametrize("options", [{}, {"sep": ";", "decimal": ",", "encoding": "utf-16"}])
def test_a_lender_with_text_decisions_and_an_inverted_score(tmp_path, options):
    frame = loans()
    frame.loc[frame["decision"] == "DECLINE", "outcome"] = None
    _, model, report = tried(tmp_path, frame, **options)
    assert kinds(model) == {
        "income": "numeric",
        "age": "numeric",
        "zip": "categorical",
        "sex": "categorical",
        "notes": "text",
    }
    fields = model.fields
    assert (fields.id.path, fields.timestamp.path, fields.score.higher) == (
        "application_id",
        "decided_at",
        "negative",
    )
    assert (fields.decision.positive, fields.label.positive) == (("DECLINE",), ("default",))
    assert model.labels.where == {"decision": ("APPROVE",)}
    assert report.incidents.empty and report.caveats() == []


def test_groups_are_suggested_and_work_once_uncommented(tmp_path):
    text, model, _ = tried(tmp_path, loans())
    (tmp_path / "c.yaml").write_text(re.sub(r"# (favourable|groups|  age: \{|  sex: \{)", r"\1", text))
    edited = load_config(tmp_path / "c.yaml").models["loans"]
    assert not model.groups and set(edited.groups) == {"age", "sex"} and edited.favourable == ("APPROVE",)


@pytest.mark.parametrize("rows", [3, 59, 60, 130, 3000])
@pytest.mark.parametrize("time", [None, "2026-03-02", "03/04/2026"])
def test_without_usable_times_rows_are_counted(tmp_path, rows, time):
    _, model, report = tried(tmp_path, loans(rows).assign(decided_at=time))
    assert model.window_size.unit == "rows"
    assert report.results.groupby("start")["events"].first().sum() == rows


def test_a_nightly_batch_gets_daily_windows(tmp_path):
    _, model, _ = tried(tmp_path, loans().assign(decided_at=lambda each: each["decided_at"].str[:10]))
    assert model.window == "1d"


@pytest.mark.parametrize(
    "column, early, words",
    [
        ("score", None, "score: in the reference period"),
        ("income", "error", "income: in the reference period"),
        ("decision", "APPROVE", "no decision in the reference period is DECLINE"),
    ],
)
def test_what_the_reference_period_lacks_is_left_out(tmp_path, column, early, words):
    frame = loans().astype({column: object})
    frame.loc[: 250 if column == "income" else 1000, column] = early
    text, _, report = tried(tmp_path, frame)
    assert words in text and len(report.results)


def test_column_names_stay_text(tmp_path):
    names = [
        "no",
        "010",
        "a: b",
        "#x",
        "{y}",
        'say "hi"',
        "two\nlines",
        "${HOME}",
        "größe",
        "<<",
        "a\tb",
        "~",
    ]
    frame = loans(300).assign(**dict.fromkeys(names, loans(300)["income"]))
    _, model, _ = tried(tmp_path, frame.assign(**{"id\nstore: x": frame["application_id"]}))
    assert set(model.features) == {*names, "income", "age", "zip", "sex", "notes"}


def test_nested_json_is_read_by_path(tmp_path):
    frame = loans(600)
    frame["applicant"] = [{"income": each, "tags": ["a"]} for each in frame.pop("income")]
    frame.to_json(tmp_path / "loans.json", orient="records")
    _, model, report = tried(tmp_path, file="loans.json")
    assert model.features["income"].path == "applicant.income" and "tags" not in model.features
    assert report.results.query("metric == 'missing_rate'")["value"].max() == 0


def test_a_file_with_nothing_to_watch_is_explained(tmp_path):
    with pytest.raises(InputError, match=r"no column of numbers or categories.*user: an id"):
        tried(tmp_path, loans()[["application_id"]].assign(user=loans()["application_id"]))


def test_a_config_is_replaced_only_when_forced(tmp_path):
    loans(300).to_csv(tmp_path / "loans.csv", index=False)
    (config := tmp_path / "driftgauge.yaml").write_text("mine")
    assert "--force" in driftgauge("init", "loans.csv", cwd=tmp_path, expect=2).stderr
    assert config.read_text() == "mine"
    driftgauge("init", "loans.csv", "--force", cwd=tmp_path)
    assert "0 problems" in driftgauge("check", "loans.csv", cwd=tmp_path).stdout


@pytest.mark.parametrize(
    "label, values", [("is_canceled", [0, 1]), ("repaid", ["yes", "no"]), ("z", [True, False])]
)
def test_a_label_is_found_by_its_values(random, label, values):
    frame = loans().drop(columns=["score", "decision", "outcome"])
    chance = random.beta(1, 2, len(frame))
    frame["is_new"] = random.random(len(frame)) < 0.6 + chance / 3  # a feature that goes with the score
    frame["y_pred_proba"], frame[label] = chance, np.take(values, 1 * (random.random(len(frame)) < chance))
    (model,) = (config := stream.init(frame))["models"].values()
    assert "is_new" in model["features"] and label not in model["features"]
    assert "y_pred_proba" in str(model["fields"]["score"])
    assert stream.replay(frame, config).pooled("all").results.query("metric == 'auc'")["value"].item() > 0.75
    assert "label" not in stream.init(frame.drop(columns=label))["models"]["model"]["fields"]


def test_a_dotted_column_keeps_its_name_and_no_baseline_is_proposed(tmp_path):
    text, model, _ = tried(tmp_path, loans().rename(columns={"income": "emp.var.rate"}))
    assert model.features["emp.var.rate"].path is None and "baseline" not in text
