"""No input is destroyed, no row or column dropped unseen, and no secret printed."""

import csv

import numpy as np
import pandas as pd
import pytest
import yaml

import stream
from stream.config.load import load_config
from stream.errors import ConfigError, DriftgaugeError, InputError
from stream.sources.registry import Registry
from stream.store.database import Store
from tests.support.frames import assert_same_results, values
from tests.support.loans import loans
from tests.support.processes import driftgauge

MODEL = {
    "window": "100 rows",
    "reference": "reference.csv",
    "features": {"income": "numeric", "sex": "categorical"},
}


@pytest.fixture
def folder(tmp_path):
    frame = loans(300)[["income", "sex", "age"]]
    frame.to_parquet(tmp_path / "events.parquet")
    frame.to_csv(tmp_path / "reference.csv", index=False)
    (tmp_path / "driftgauge.yaml").write_text(yaml.safe_dump({"models": {"m": MODEL}}))
    (tmp_path / "link.csv").symlink_to("reference.csv")
    (tmp_path / "twin.parquet").hardlink_to(tmp_path / "events.parquet")
    (tmp_path / "parts").mkdir()
    frame.to_parquet(tmp_path / "parts/0.parquet")
    return tmp_path


@pytest.mark.parametrize(
    "command",
    [
        "replay events.parquet -o events.parquet",
        "replay events.parquet -o parts/../twin.parquet",
        "replay events.parquet -o link.csv",
        "replay parts -o parts/0.parquet",
        "replay events.parquet --labels parts/0.parquet -o parts/0.parquet",
        "compare events.parquet reference.csv -o ./reference.csv",
        "history -o reference.csv",
        "incidents -o reference.csv",
        "init reference.csv -c link.csv --force",
    ],
)
def test_no_command_writes_over_what_it_reads(folder, command):
    before = {path: path.read_bytes() for path in folder.rglob("*.*")}
    assert "which is an input" in driftgauge(*command.split(), cwd=folder, expect=2).stderr
    assert {path: path.read_bytes() for path in folder.rglob("*.*")} == before


def test_a_report_is_not_saved_over_its_reference(folder):
    report = stream.replay(pd.read_parquet(folder / "events.parquet"), folder / "driftgauge.yaml")
    with pytest.raises(ConfigError, match="which is an input"):
        report.pooled("all").save(folder / "reference.csv")


def test_the_demo_does_not_replace_a_reference_that_is_not_its_own(folder):
    (folder / "events.parquet").rename(folder / "reference.parquet")
    done = driftgauge(
        "demo", "--produce-only", ".", "--bootstrap-servers", "127.0.0.1:1", cwd=folder, expect=1
    )
    assert "not the demo's own" in done.stderr and len(pd.read_parquet(folder / "reference.parquet")) == 300


@pytest.mark.parametrize(
    "setting",
    [
        *(
            f"kafka:\n  sasl.password: {each}"
            for each in (
                "*hunter2",
                "!hunter2",
                "!!int hunter2",
                "!hunter2!x y",
                "!<hunter2> y",
                "&hunter2",
                "[hunter2]",
                "{hunter2}",
                "a: hunter2",
                "|hunter2",
            )
        ),
        "kafka: {sasl.password: a,hunter2}",
        "kafka: {sasl.password: hunter2,hunter2,hunter2}",
        "kafka: {sasl.password:hunter2}",
        "schema_registry: {url: 'http://127.0.0.1:1', password: a,hunter2}",
        "schema_registry: http://user:1/hunter2@127.0.0.1:1",
        "store: postgresql://user:a@hunter2@127.0.0.1:1/db",
    ],
)
def test_a_secret_that_breaks_the_config_is_not_printed(tmp_path, setting):
    (tmp_path / "c.yaml").write_text(f"{setting}\n{yaml.safe_dump({'models': {'m': MODEL}})}")
    with pytest.raises(ConfigError) as error:
        config = load_config(tmp_path / "c.yaml")
        Registry(config.schema_registry) if config.schema_registry else Store(config.store)
    assert "hunter2" not in str(error.value)


def test_missing_and_new_columns_are_findings_in_every_output(tmp_path):
    report = stream.compare(loans(), loans().drop(columns=["zip", "notes"]).assign(extra=1))
    expected = {("missing_column", "zip"), ("missing_column", "notes"), ("new_column", "extra")}
    assert report.differs and "has 3 columns of its own" in report.verdict
    for found in (report.incidents, report.results.query("alert != ''")):
        assert set(found[["metric", "field"]].itertuples(False)) == expected
    assert set(report.tests.query("differs")["field"]) == {"zip", "notes", "extra"}
    report.save(tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text(encoding="utf-8")
    assert '"status":"differs"' in page and "Not compared (a time): decided_at" in page
    assert all("zip has values only in the first table" in each for each in (page, str(report)))


def test_when_nothing_can_be_compared_the_real_reason_is_given():
    with pytest.raises(InputError, match="decided_at: a time") as error:
        stream.compare(loans()[["decided_at"]], loans()[["decided_at"]])
    assert "headers" not in str(error.value)


@pytest.mark.parametrize("ending", ["csv", "parquet"])
@pytest.mark.parametrize("name", [None, "applicant"])
def test_a_saved_index_does_not_drift(tmp_path, name, ending):
    frame = loans(2000)[["income", "sex"]].rename_axis(name)
    for file, part in (("a", frame[:1000]), ("b", frame[1000:])):
        getattr(part.sample(frac=0.6, random_state=0), f"to_{ending}")(tmp_path / f"{file}.{ending}")
    printed = driftgauge("compare", f"a.{ending}", f"b.{ending}", cwd=tmp_path).stdout
    assert "No difference beyond chance in 2 fields" in printed


def replayed(folder, events, reference):
    for name, text in (("events.csv", events), ("reference.csv", reference)):
        (folder / name).write_text(text)
    driftgauge("replay", "events.csv", "-o", "out.parquet", cwd=folder)
    return pd.read_parquet(folder / "out.parquet")


CLEAN = "income,sex\n" + "1.5,f\n2,\n3,m\n" * 5
SAVED_BY = {
    "R's write.csv": '"","income","sex"\n' + '"1",1.5,"f"\n"2",2,NA\n"3",3,"m"\n' * 5,
    "R's write.table": '"income"\t"sex"\n' + '"1"\t1.5\t"f"\n"2"\t2\tNA\n"3"\t3\t"m"\n' * 5,
    "Spark": "income,sex,note\n" + '1.5,f,"a \\"b, c\\" d"\n2,"",e\n3,m,f\n' * 5,
}


@pytest.mark.parametrize("tool", SAVED_BY)
def test_a_table_as_other_tools_save_it_is_the_clean_table(folder, tool):
    clean = replayed(folder, CLEAN, CLEAN)
    assert_same_results(replayed(folder, SAVED_BY[tool], CLEAN), clean)
    assert_same_results(replayed(folder, CLEAN, SAVED_BY[tool]), clean)


def test_na_is_missing_unless_the_reference_has_that_category():
    config = {"models": {"m": {"window": "9 rows", "features": {"region": "categorical"}}}}
    events = pd.DataFrame({"region": ["EU", "NA"]})
    for known, missing in ((["EU", None], 0.5), (["EU", "NA"], 0)):
        report = stream.replay(events, config, reference=pd.DataFrame({"region": known}))
        assert values(report, "psi", "region") + values(report, "missing_rate", "region") == [0, missing]


@pytest.mark.parametrize(
    "command", ["init bare.csv -c new.yaml", "replay bare.csv", "compare bare.csv bare.csv"]
)
def test_a_csv_with_no_header_is_named_as_such(folder, command):
    loans(300)[["income", "sex"]].to_csv(folder / "bare.csv", index=False, header=False)
    assert "no header row" in driftgauge(*command.split(), cwd=folder, expect=1).stderr


@pytest.mark.parametrize("name", ["loan_amount", "betrag"])
def test_a_sorted_whole_number_amount_is_no_id(random, name):
    first, second = (
        pd.DataFrame({name: np.unique(random.integers(low, low + 90_000, 500))}) for low in (0, 40_000)
    )
    assert stream.compare(first, second).incidents["field"].tolist() == [name]


def test_rows_of_units_and_totals_are_counted_and_reported(folder):
    (folder / "events.csv").write_text(
        "sex,income,age\n,EUR,years\n" + "f,1,30\nm,2,40\n" * 5 + "Total,15,350\n"
    )
    printed = driftgauge("replay", "events.csv", cwd=folder).stdout
    assert "10 events" in printed and "Refused 2 as margin_row" in printed


def test_a_folder_of_json_parts_gives_its_partition_columns(folder):
    for sex, part in pd.read_parquet(folder / "events.parquet").groupby("sex"):
        (folder / f"out/sex={sex}").mkdir(parents=True)
        part.drop(columns="sex").to_json(folder / f"out/sex={sex}/part-0.json", orient="records", lines=True)
    report = stream.replay(folder / "out", folder / "driftgauge.yaml").pooled("all")
    assert values(report, "psi", "sex") + values(report, "psi", "income") == [0, 0]
    with pytest.raises(DriftgaugeError, match="several kinds"):
        stream.compare(folder, folder)


def test_round_numbers_as_r_writes_them_are_the_same_categories():
    limits = pd.DataFrame({"limit": [100000, 200000, 15000000, 50000] * 50})
    assert not stream.compare(
        limits, pd.DataFrame({"limit": ["1e+05", "2e+05", "1.5e+07", "50000"] * 50})
    ).differs


@pytest.mark.parametrize("ending", ["csv", "jsonl"])
def test_durations_as_pandas_saves_them_are_seconds(tmp_path, random, ending):
    frame = pd.DataFrame({"wait": pd.to_timedelta(random.integers(-(10**8), 10**9, 300), unit="ms"), "n": 1})
    frame.to_csv(tmp_path / "saved.csv", index=False)
    frame.to_json(tmp_path / "saved.jsonl", orient="records", lines=True, date_format="iso")
    config = {"models": {"m": {"window": "300 rows", "features": {"wait": "numeric"}}}}
    report = stream.replay(tmp_path / f"saved.{ending}", config, reference=frame)
    assert values(report, "mean", "wait") == pytest.approx(
        [frame["wait"].dt.total_seconds().mean()], rel=1e-9
    )


def test_a_repeated_header_is_no_event_and_spaces_may_separate_as_in_r(tmp_path):
    frame = loans(300)[["income", "sex"]]
    for half in (frame[:100], frame[100:]):
        half.to_csv(tmp_path / "appended.csv", mode="a")
    frame.to_csv(tmp_path / "spaced.txt", sep=" ", index_label=False, quoting=csv.QUOTE_NONNUMERIC)
    for name, refused in (("appended.csv", True), ("spaced.txt", False)):
        found = stream.compare(frame, tmp_path / name)
        assert not found.differs and "300 rows against 300" in found.verdict
        assert ("Refused 1 as margin_row" in str(found)) == refused


def test_an_alert_on_missing_values_says_when_the_reference_has_na_as_a_category():
    found = stream.compare(*(pd.DataFrame({"region": ["EU", blank] * 100}) for blank in ("NA", None)))
    assert "In the reference NA is a category" in str(found)


def test_the_part_of_a_folder_that_lacks_a_column_is_named(tmp_path):
    frame = loans(300)[["income", "sex"]]
    frame.drop(columns="income").to_parquet(tmp_path / "p0.parquet")
    frame.to_parquet(tmp_path / "p1.parquet")
    with pytest.raises(ConfigError, match=r"the part p0\.parquet of"):
        stream.compare(frame, tmp_path)
