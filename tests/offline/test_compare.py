import numpy as np
import pandas as pd
import pytest

import stream
from stream.errors import InputError
from tests.support.loans import loans
from tests.support.processes import driftgauge


def draw(random, rows=600, shift=0):
    return pd.DataFrame(
        {
            "moved": random.normal(shift, 1, rows),
            "gappy": np.where(random.random(rows) < 0.1, np.nan, random.normal(size=rows)),
            "tied": random.poisson(3, rows),
            "few": random.choice(list("abc"), rows),
            "long_tail": [f"c{each}" for each in random.zipf(1.5, rows)],
        }
    )


def test_false_findings_stay_within_five_percent():
    randoms = map(np.random.default_rng, range(150))
    assert (
        sum(stream.compare(draw(each), draw(each)).differs for each in randoms) <= 12
    )  # 7.5 at most expected


def test_a_shift_is_found_and_pinned_on_its_field():
    randoms = map(np.random.default_rng, range(30))
    found = [list(stream.compare(draw(each), draw(each, shift=0.35)).incidents["field"]) for each in randoms]
    assert sum(each == ["moved"] for each in found) >= 26


def test_alerts_incidents_and_words_agree():
    current = loans(seed=1).assign(extra=1).drop(columns="zip").replace({"sex": {"f": "female"}})
    current.loc[:600, "income"] = None
    current["score"] -= 30
    report = stream.compare(loans(), current)
    expected = {("psi", "sex", "data"), ("missing_rate", "income", "quality"), ("psi", "score", "prediction")}
    expected |= {("missing_column", "zip", "quality"), ("new_column", "extra", "quality")}
    assert (
        set(report.results.query("alert != ''")[["metric", "field", "alert"]].itertuples(False)) == expected
    )
    assert set(report.incidents[["metric", "field", "kind"]].itertuples(False)) == expected
    assert set(report.tests.query("differs")["field"]) == {"sex", "income", "score", "zip", "extra"}
    for words in (
        "3 of 7 fields differ",
        "sex is in a new category",
        "first table): zip",
        "second table): extra",
    ):
        assert words in str(report)


def test_a_column_that_went_empty_is_a_finding():
    report = stream.compare(loans(), loans().assign(income=None, sex=None))
    assert set(report.incidents["field"]) == {"income", "sex"}


def test_tables_with_nothing_in_common_are_explained():
    with pytest.raises(InputError, match="share no column"):
        stream.compare(loans()[["age"]], loans()[["income"]])


def test_the_command_reads_two_kinds_of_file(tmp_path):
    loans().to_parquet(tmp_path / "a.parquet")
    loans().rename(columns=str.upper).to_csv(tmp_path / "b.csv", sep=";", decimal=",", index=False)
    printed = driftgauge("compare", "a.parquet", "b.csv", "-o", "out.csv", cwd=tmp_path).stdout
    assert printed.startswith("No difference beyond chance in 8 fields")
    assert pd.read_csv(tmp_path / "out.csv").query("metric == 'psi'")["value"].max() == 0
