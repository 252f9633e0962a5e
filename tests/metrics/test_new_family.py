"""A new metric with an alert is one new module, and stores that were written without it carry on."""

import pickle
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from tests.support.driver import Driver, normal_reference
from tests.support.frames import assert_same_results, in_windows
from tests.support.processes import ROOT

pytestmark = pytest.mark.on_each_store
# Families are found on import, so each run of the service needs a process of its own.
RUN = """
import pickle, sys
from pathlib import Path
from stream.metrics import families
folder, url, runs, added = sys.argv[1:]
families.__path__ += [added] if added else []
from tests.metrics.test_new_family import serve
pickle.dump(serve(Path(folder), url, int(runs)), sys.stdout.buffer)
"""
SHIFTED, SOME_MISSING, FAR = {"shift": 1}, {"shift": 1, "missing": 0.5}, {"shift": 3}
# For each run: its reference file, and its windows.
RUNS = [("old", [SHIFTED] * 2), ("old", [SOME_MISSING] * 2), ("old", [SHIFTED]), ("new", [FAR] * 2)]


def rows(random, shift, missing=0):
    return {"x": np.where(random.random(400) < missing, np.nan, random.normal(shift, 1, 400).round(4))}


def serve(folder, url, runs):
    random = np.random.default_rng(0)
    frame = in_windows(
        *(rows(random, **window) for _, windows in RUNS[:runs] for window in windows), every="1min"
    )
    normal_reference().to_parquet(folder / (file := f"{RUNS[runs - 1][0]}.parquet"))
    driver = Driver(
        folder,
        url,
        wall_s=86_400 * runs,
        fill=lambda driver: driver.produce_frame(frame),
        models={"m": {"reference": file}},
    )
    driver.wait(2)
    driver.skip(120)
    driver.report().save(folder / "page.html")
    return driver.report().results, driver.report().incidents, driver.scrape()("large_x_rate")


def test_a_metric_is_added_to_a_store_and_taken_away_again(tmp_path, store_url):
    def run(runs, has_family):
        added = Path(__file__).with_name("added") if has_family else ""
        done = subprocess.run(
            [sys.executable, "-c", RUN, tmp_path, store_url, str(runs), added],
            cwd=ROOT,
            stdout=subprocess.PIPE,
            check=True,
        )
        results, incidents, gauge = pickle.loads(done.stdout)
        return results, incidents.set_index("metric"), gauge

    before, raised, _ = run(1, has_family=False)
    results, incidents, gauge = run(2, has_family=True)
    assert_same_results(before, before[["start", "metric", "field"]].merge(results)[before.columns])
    assert_same_results(incidents.loc[["psi"]], raised)
    assert results.query("metric == 'no_x_rate'")["alert"].tolist() == ["", "", "quality", "quality"]
    assert re.fullmatch(r"no x: 0% → \d\d%", incidents.loc["no_x_rate", "what"])
    # Its own sums start now. Their alert must wait for a reference that has them.
    assert results.query("metric == 'large_x_rate'")["value"].notna().tolist() == [False, False, True, True]
    assert 0.04 < gauge < 0.12 and "large_x_rate" not in incidents.index

    results, incidents, _ = run(3, has_family=False)
    assert "no_x_rate" not in set(results["metric"]) and len(results.query("metric == 'psi'")) == 5
    assert incidents["cleared"].notna()[["psi", "no_x_rate"]].tolist() == [False, True]

    results, incidents, _ = run(4, has_family=True)
    assert results.query("metric == 'large_x_rate'")["value"].notna().tolist() == [0, 0, 1, 1, 0, 1, 1]
    assert re.fullmatch(r"large x: 2\.\d% → 8\d%", incidents.loc["large_x_rate", "what"])
