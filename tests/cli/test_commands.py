import json
import os
import re

import pandas as pd
import pytest
import yaml

from tests.support.driver import MODEL
from tests.support.frames import in_windows
from tests.support.processes import driftgauge


@pytest.fixture
def folder(tmp_path):
    frame = in_windows({"=1+1": range(300)}, {"=1+1": range(300, 600)})
    frame.to_csv(tmp_path / "events.csv", index=False)
    frame[:300].to_parquet(tmp_path / "reference.parquet")
    model = MODEL | {"window": "1h", "features": {"=1+1": "numeric"}}
    (tmp_path / "driftgauge.yaml").write_text(yaml.safe_dump({"models": {"m": model}}))
    return tmp_path


def test_replay_prints_what_moved_and_touches_no_store(folder):
    printed = driftgauge("replay", "events.csv", cwd=folder).stdout
    assert "600 events in 2 windows" in printed and "1 change, 1 still open" in printed
    assert not (folder / "driftgauge.db").exists()


def test_replay_writes_the_results_table_and_no_formula(folder):
    driftgauge("replay", "events.csv", "-o", "out.csv", cwd=folder)
    driftgauge("replay", "events.csv", "-o", "out.jsonl", cwd=folder)
    as_csv, as_json = pd.read_csv(folder / "out.csv"), pd.read_json(folder / "out.jsonl", lines=True)
    columns = "model, segment, start, end, events, metric, field, group, count, value, low, high, alert"
    assert ", ".join(as_csv) == ", ".join(as_json) == columns
    assert (as_csv["field"][0], as_json["field"][0]) == ("'=1+1", "=1+1")
    assert as_csv["start"][0] == "2026-01-01T00:00:00Z"
    pd.testing.assert_series_equal(as_csv["value"], as_json["value"])


@pytest.mark.parametrize(
    "arguments, code, message",
    [
        (["replay", "nothing.csv"], 1, "nothing.csv: there is no such file"),
        (["replay", "events.csv", "-o", "out.xlsx"], 2, "must end in one of"),
        (["replay", "events.csv", "--model", "n"], 2, "Choose from: m"),
        (["history"], 1, "there is no store"),
        (["run"], 2, "kafka.bootstrap.servers: this key is required"),
        (["run", "-c", "nothing.yaml"], 2, "nothing.yaml: No such file"),
    ],
)
def test_a_mistake_gets_one_line_and_its_exit_code(folder, arguments, code, message):
    (line,) = driftgauge(*arguments, cwd=folder, expect=code).stderr.splitlines()
    assert message in line


def test_history_takes_a_period(drive, tmp_path):
    driver = drive()
    for minute in range(4):
        driver.send(60 * minute)
    driver.skip(120)
    printed = driftgauge(
        "history", "--from", "2026-01-01 00:01", "--to", "2026-01-01 00:03", cwd=tmp_path
    ).stdout
    assert "2 events in 2 windows from 2026-01-01 00:01 UTC" in printed


def test_incidents_lists_what_moved(drive, tmp_path):
    driver = drive()
    for minute, x in enumerate((9, None, None)):
        driver.send(60 * minute, count=300, x=x)
    driver.skip(120)
    assert "data        x 1.2" in driftgauge("incidents", cwd=tmp_path).stdout
    driftgauge("incidents", "--active", "--kind", "quality", "-o", "open.csv", cwd=tmp_path)
    repeated, row = pd.read_csv(tmp_path / "open.csv").to_dict("records")
    assert repeated["metric"] == "repeated_value_rate"
    assert (row["id"], row["metric"], row["field"], row["direction"]) == (3, "missing_rate", "x", "up")
    assert (row["began"], row["raised"]) == ("2026-01-01T00:01:00Z", "2026-01-01T00:02:00Z")


def test_the_demo_tells_its_story(tmp_path):
    printed = driftgauge("demo", "--exit", "--listen", "127.0.0.1:0", cwd=tmp_path).stdout
    _, stable, incomes, concept, fairness = re.split(r"\n\d\. ", printed)
    assert "CHANGE" not in stable
    assert re.findall(r"Diagnosis: (.*?)\.", printed) == [
        "No drift",
        "Data drift",
        "Concept drift",
        "Data drift and concept drift",
    ]
    told = [
        re.findall(r"(?:CHANGE|update) +#(\d+) (\w+), (\w+): (.*)", each)
        for each in (incomes, concept, fairness)
    ]
    assert [len({change for change, *_ in each}) for each in told] == [1, 1, 1]
    assert [each[-1][1:3] for each in told] == [
        ("critical", cause) for cause in ("inputs", "concept", "inputs")
    ]
    assert told[0][-1][3].startswith("income under") and "clear " in concept
    assert re.match(
        r"history_years .* mostly where sex is f\..* Harm: parity gap, sex f against m", told[2][-1][3]
    )


def test_a_pipe_gets_nothing_but_json_lines(folder):
    (folder / "towns.csv").write_text("town\n" + "Bern\nBasel\n" * 100)
    for command in (["replay", "events.csv"], ["compare", "towns.csv", "towns.csv"]):
        lines = driftgauge(*command, "-o", "-", cwd=folder).stdout.splitlines()
        assert "psi" in {json.loads(line)["metric"] for line in lines}


def test_a_terminal_that_is_not_utf8_gets_escapes(tmp_path):
    (tmp_path / "a.csv").write_text("town\n" + "Bern\nZürich\n" * 100, "utf-8")
    (tmp_path / "b.csv").write_text("town\n" + "Bern\nZürich\nZürich\nZürich\n" * 100, "utf-8")
    environment = os.environ | {"PYTHONIOENCODING": "ascii"}
    assert (
        "Z\\xfcrich: 50% \\u2192 75%"
        in driftgauge("compare", "a.csv", "b.csv", cwd=tmp_path, env=environment).stdout
    )


def test_version(tmp_path):
    assert re.fullmatch(r"driftgauge \d+\.\d+\.\d+\n", driftgauge("--version", cwd=tmp_path).stdout)
