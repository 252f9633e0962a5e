import os
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import settings

from tests.support.driver import Driver
from tests.support.kafka import KafkaServer, UnavailableError

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    report = yield
    if report.skipped and os.environ.get("CI") == "true":
        report.outcome, report.longrepr = "failed", f"with CI=true a skip is a failure: {report.longrepr[2]}"
    return report


@pytest.fixture(scope="session")
def table():
    """Reads one of the public tables that docs/development.md describes."""
    folder = os.environ.get("DRIFTGAUGE_TEST_DATA")
    if not folder:
        pytest.skip("set DRIFTGAUGE_TEST_DATA to the folder of public tables")
    return lambda name: pd.read_parquet(Path(folder) / f"{name}.parquet")


@pytest.fixture(scope="session")
def kafka(tmp_path_factory):
    try:
        server = KafkaServer.named_or_started(tmp_path_factory.mktemp("kafka"))
    except UnavailableError as error:
        pytest.skip(str(error))
    yield server
    server.stop()


@pytest.fixture(params=["confluent", "kafka-python"])
def client(request):
    return request.param


@pytest.fixture
def drive(tmp_path):
    drivers = []

    def start(**options):
        drivers.append(Driver(tmp_path, **options))
        return drivers[-1]

    yield start
    for driver in drivers:
        driver.store.close()
