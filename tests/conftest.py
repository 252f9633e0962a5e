import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import settings

from tests.support.driver import Driver
from tests.support.kafka import KafkaServer, UnavailableError
from tests.support.postgres import PostgresServer

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    report = yield
    if report.skipped and os.environ.get("CI") == "true":
        report.outcome, report.longrepr = "failed", f"with CI=true a skip is a failure: {report.longrepr[2]}"
    return report


@pytest.fixture
def random():
    """Each test has its own, so that its data does not depend on which tests ran before it."""
    return np.random.default_rng(0)


@pytest.fixture(scope="session")
def table():
    """Reads one of the public tables that CONTRIBUTING.md describes."""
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


@pytest.fixture(scope="session")
def postgres():
    try:
        server = PostgresServer()
    except UnavailableError as error:
        pytest.skip(str(error))
    yield server
    server.remove()


@pytest.fixture
def store_url(request, tmp_path):
    """SQLite, unless the test is marked with `on_each_store`."""
    if getattr(request, "param", "sqlite") == "postgresql":
        return request.getfixturevalue("postgres").database()
    return f"sqlite:///{tmp_path / 'driftgauge.db'}"


def pytest_generate_tests(metafunc):
    if "store_url" in metafunc.fixturenames and metafunc.definition.get_closest_marker("on_each_store"):
        metafunc.parametrize("store_url", ["sqlite", "postgresql"], indirect=True)


@pytest.fixture
def drive(tmp_path, store_url):
    drivers = []

    def start(**options):
        drivers.append(Driver(tmp_path, store_url, **options))
        return drivers[-1]

    yield start
    for driver in drivers:
        driver.store.close()
