"""The registry client and the service around it, against a stand-in."""

import ssl
from contextlib import closing

import pytest
import trustme
import yaml

from stream.config.load import load_config
from stream.config.root import SchemaRegistry
from stream.errors import ConfigError, RegistryError
from stream.service.service import Service
from stream.sources.registry import UNKNOWN_FOR_S, Registry
from tests.support.driver import MODEL, START_MS
from tests.support.encoding import register_like
from tests.support.page import blocks
from tests.support.processes import free_port
from tests.support.registry import StandInRegistry, guid_of, prefixed


@pytest.fixture
def server():
    with closing(StandInRegistry()) as started:
        yield started


def failure(url, **settings):
    with pytest.raises(RegistryError) as caught:
        Registry(SchemaRegistry(url=url, **settings)).schema(1)
    assert "\n" not in str(caught.value) and "s3cret" not in str(caught.value)
    return str(caught.value)


def test_the_settings_on_the_page_log_in_over_tls(tmp_path, monkeypatch):
    authority, tls = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    monkeypatch.setenv("REGISTRY_USER", "monitor")
    monkeypatch.setenv("REGISTRY_PASSWORD", "s3cret")
    with closing(StandInRegistry("monitor:s3cret", tls)) as server:
        given = yaml.safe_load(blocks("The registry")[0].replace("/etc/kafka", str(tmp_path)))
        given["schema_registry"]["url"] = server.url
        settings = load_config(given | {"models": {"m": MODEL}}).schema_registry
        assert Registry(settings).schema(server.register("long")).text == '"long"'
        assert "not trusted" in failure(server.url)
        wrong = {"username": "monitor", "password": "wrong-s3cret", "ca_file": settings.ca_file}
        assert "refused the login" in failure(server.url, **wrong)


def test_a_login_in_the_url_is_used_and_never_shown(server):
    server.login, url = "monitor:s3cret/", server.url.replace("//", "//monitor:s3cret%2F@")
    assert Registry(SchemaRegistry(url=url)).schema(server.register("long")).kind == "AVRO"
    assert "did not answer" in failure(f"http://monitor:s3cret@127.0.0.1:{free_port()}")
    with pytest.raises(ConfigError) as caught:
        Registry(SchemaRegistry(url=url.replace("%2F", "/")))
    assert "s3cret" not in str(caught.value)


def test_only_the_registrys_own_word_makes_a_schema_unknown(server):
    assert "schema_registry.url" in failure(f"{server.url}/wrong/path")
    server.serializes = server.has_guids = False
    register_like(server, "protobuf", {"x": 1})
    assert "format=serialized" in failure(server.url)
    registry = Registry(SchemaRegistry(url=server.url))
    assert registry.schema(2) is None and registry.schema(guid_of(2)) is None
    server.status = 500
    assert "HTTP 500" in failure(server.url)


def test_a_schema_is_kept_for_good_and_an_unknown_id_briefly(server):
    now_s = 0
    registry = Registry(SchemaRegistry(url=server.url), lambda: now_s)
    assert registry.schema(1) is None
    assert registry.schema(server.register("long")) is None
    for _ in range(2):
        now_s += UNKNOWN_FOR_S
        assert registry.schema(1).text == '"long"'
    assert len(server.requests) == 2


def with_registry(driver, server, **model):
    model = MODEL | {"format": "avro", "reference": {"file": driver.folder / "reference.parquet"}} | model
    driver.config = load_config({"schema_registry": server.url, "models": {"m": model}})
    driver.service = Service(driver.config, driver.store, driver.broker, driver.clock)


def send(driver, server, times_s):
    rows = [{"timestamp": START_MS + at_s * 1000, "x": float(at_s % 7)} for at_s in times_s]
    number, _, write = register_like(server, "avro", rows[0])
    driver.broker.send("events", [prefixed(number, body) for body in write(rows)])


def test_a_registry_that_is_down_pauses_reading_and_loses_nothing(drive, server):
    with_registry(driver := drive(), server)
    send(driver, server, range(10))
    driver.wait(2)
    send(driver, server, range(10, 30))
    driver.broker.send("events", [prefixed(99, b"\0")])
    server.status = 503
    for _ in range(3):
        with pytest.raises(RegistryError):
            driver.wait(2)
    assert driver.scrape()("events_total") == 10 and not driver.service.is_ready()
    server.status = None
    driver.wait(2)
    scrape = driver.scrape()
    refused = {
        each.labels["reason"]: each.value for each in scrape.find("rejected_events_total") if each.value
    }
    assert (scrape("events_total"), refused) == (30, {"unknown_schema": 1}) and driver.service.is_ready()
