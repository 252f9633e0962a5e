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
from tests.support.identity import CLIENT, SECRET, identity_provider
from tests.support.page import blocks
from tests.support.processes import free_port
from tests.support.programs import run_program
from tests.support.registry import StandInRegistry, guid_of, prefixed


@pytest.fixture
def server():
    with closing(StandInRegistry()) as started:
        yield started


def failure(url, kind="AVRO", **settings):
    with pytest.raises(RegistryError) as caught:
        Registry(SchemaRegistry(url=url, **settings)).schema(1, kind)
    assert "\n" not in str(caught.value) and "s3cret" not in str(caught.value)
    return str(caught.value)


def test_bearer_tokens_are_given_or_fetched(server):
    server.tokens, number = ["right-s3cret"], server.register("long")
    assert Registry(SchemaRegistry(url=server.url, token="right-s3cret")).schema(number).text == '"long"'
    assert "refused the login" in failure(server.url, token="wrong-s3cret")
    with identity_provider(life_s=0.001) as (url, server.tokens):
        client = {"token_url": url, "client_id": CLIENT, "client_secret": SECRET}
        registry = Registry(SchemaRegistry(url=server.url, oauth=client))
        assert registry.schema(number) and registry.schema(server.register("int")) and len(server.tokens) > 1
        assert "HTTP 401" in failure(server.url, oauth=client | {"client_secret": "wrong-s3cret"})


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


def test_an_authority_with_no_key_usage_is_trusted_under_strict_defaults(tmp_path, monkeypatch):
    def strict(*arguments, default=ssl.create_default_context, **options):
        context = default(*arguments, **options)
        context.verify_flags |= ssl.VERIFY_X509_STRICT
        return context

    new = ["req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes"]
    for name in ("ca", "other"):
        files = ["-keyout", f"{name}.key", "-out", f"{name}.pem"]
        run_program("openssl", *new, "-subj", f"/CN={name}", *files, cwd=tmp_path)
    authority = trustme.CA.from_pem(*((tmp_path / name).read_bytes() for name in ("ca.pem", "ca.key")))
    authority.issue_cert("127.0.0.1").configure_cert(tls := ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER))
    monkeypatch.setattr(ssl, "create_default_context", strict)
    with closing(StandInRegistry(tls=tls)) as server:
        registry = Registry(SchemaRegistry(url=server.url, ca_file=tmp_path / "ca.pem"))
        assert registry.schema(server.register("long")).text == '"long"'
        assert "not trusted" in failure(server.url, ca_file=tmp_path / "other.pem")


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
    assert "format=serialized" in failure(server.url, "PROTOBUF")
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


def test_a_context_in_the_url_serves_subjects_that_are_not_named_after_the_topic(server):
    server.register("long")
    number = server.register("int", subject="shop.Payment", context=":.eu:")
    registry = Registry(SchemaRegistry(url=f"{server.url}/contexts/.eu"))
    assert registry.schema(number, topic="payments").text == '"int"'


def test_a_forbidden_id_is_unknown_while_the_topics_own_schemas_can_be_read(server):
    server.unknown_id = 403, 403  # as Redpanda answers
    server.register("long", subject="loans-value")
    by_record_name = server.register("int", subject="shop.Payment")
    registry = Registry(SchemaRegistry(url=server.url))
    assert registry.schema(99, topic="loans") is None
    with pytest.raises(RegistryError, match="HTTP 403"):
        registry.schema(99, topic="payments")
    assert registry.schema(by_record_name, topic="payments")
    assert registry.schema(99, topic="payments") is None


def test_a_login_that_may_not_read_the_topics_schemas_pauses_reading(server):
    server.unknown_id = 403, 403
    first, second = (server.register(kind, subject="loans-value") for kind in ("long", "int"))
    running, starting = (Registry(SchemaRegistry(url=server.url)) for _ in range(2))
    assert running.schema(first, topic="loans")
    server.forbidden = {"loans-value"}
    for registry in (running, starting):
        with pytest.raises(RegistryError, match="may read schemas"):
            registry.schema(second, topic="loans")
    server.forbidden = set()
    assert running.schema(second, topic="loans").text == '"int"'


def test_a_denial_that_cannot_mean_an_unknown_id_pauses_reading(server):
    server.unknown_id, server.forbidden = (403, 40301), {"shop.Refund"}
    server.register("long", subject="loans-value")
    with pytest.raises(RegistryError, match="HTTP 403"):
        Registry(SchemaRegistry(url=server.url)).schema(
            server.register("int", subject="shop.Refund"), topic="loans"
        )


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
        driver.wait(6)
        assert (driver.scrape().status, driver.scrape()("events_total")) == ("failed", 10)
    assert not driver.service.is_ready()
    server.status = None
    driver.wait(30)
    scrape = driver.scrape()
    refused = {
        each.labels["reason"]: each.value for each in scrape.find("rejected_events_total") if each.value
    }
    assert (scrape("events_total"), refused) == (30, {"unknown_schema": 1}) and driver.service.is_ready()
