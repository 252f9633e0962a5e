import os
import re
import shutil

import pandas as pd
import pytest
import yaml

from tests.support.frames import assert_same_results
from tests.support.processes import driftgauge
from tests.support.tables import AGE_GROUPS, FIELDS, bank_reference, features_of

pytestmark = pytest.mark.long


@pytest.fixture
def on_loopback(tmp_path):
    if not shutil.which("java"):
        pytest.skip("install Java (apt-get install default-jre-headless)")
    return os.environ | {
        "SPARK_LOCAL_IP": "127.0.0.1",
        "SPARK_LOCAL_HOSTNAME": "localhost",
        "SPARK_WORKER_DIR": str(tmp_path),
    }


def test_a_plain_java_failure_is_one_line(tmp_path, random, on_loopback):
    pd.DataFrame({"x": random.random(500)}).to_parquet(tmp_path / "reference.parquet")
    model = {"window": "1d", "reference": "reference.parquet", "fields": {"timestamp": "at"}}
    config = {"models": {"m": model | {"features": {"x": "numeric"}}}}
    (tmp_path / "driftgauge.yaml").write_text(yaml.safe_dump(config))
    command = ["replay", "nofs:///events", "--spark", "local[1]"]
    done = driftgauge(*command, cwd=tmp_path, env=on_loopback, expect=1)
    assert "Traceback" not in done.stderr
    assert re.search('Spark failed: .*No FileSystem for scheme "nofs"', done.stderr.splitlines()[-1])


def test_spark_gives_the_figures_and_alerts_of_plain_replay(tmp_path, table, on_loopback):
    bank = table("bank_marketing")
    bank_reference(bank).to_parquet(tmp_path / "reference.parquet")
    shuffled = bank.sample(frac=1, random_state=0).astype({"timestamp": "datetime64[ns, UTC]"})
    files = [f"part{at}.parquet" for at in range(4)]
    for at, name in enumerate(files):
        shuffled[at::4].to_parquet(tmp_path / name, index=False)
    model = {
        "window": "1mo",
        "reference": "reference.parquet",
        "fields": FIELDS,
        "features": features_of(bank),
        **AGE_GROUPS,
    }
    (tmp_path / "driftgauge.yaml").write_text(yaml.safe_dump({"models": {"m": model}}))
    driftgauge("replay", *files, "-o", "plain.parquet", cwd=tmp_path)
    driftgauge(
        "replay",
        *files,
        "-o",
        "spark.parquet",
        "--spark",
        "local-cluster[2,1,1024]",
        cwd=tmp_path,
        env=on_loopback,
    )
    plain, spark = (pd.read_parquet(tmp_path / f"{name}.parquet") for name in ("plain", "spark"))
    assert_same_results(spark, plain)
    assert {"data", "concept"} <= set(spark["alert"])
