import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from stream.config.load import load_config
from stream.config.root import Config
from stream.errors import ConfigError
from stream.sources.kafka import connect
from stream.sources.kafka.interface import Wanted

GOOD = """
kafka: {bootstrap.servers: "localhost:9092"}
models:
  credit:
    window: 1h
    reference: {file: reference.parquet}
    fields: {decision: decision}
    features: {age: numeric}
"""


def load(folder, text):
    (folder / "driftgauge.yaml").write_text(text)
    return load_config(folder / "driftgauge.yaml")


@pytest.mark.parametrize(
    "old, new, message",
    [
        ("window:", "windw:", 'models.credit.windw: unknown key. Did you mean "window"?'),
        ("    window: 1h\n", "", "models.credit.window: this key is required"),
        ("1h", "hourly", 'models.credit.window: "hourly" is not a window. Write'),
        ("1h", "1h\n    grace: 5", 'models.credit.grace: "5" is not a duration'),
        ("1h", "1h\n    timezone: Europe/Berln", 'Did you mean "Europe/Berlin"?'),
        ("1h", "1h\n    window: 2h", 'line 6: "window" is given twice'),
        ("numeric", "number", "features.age.type: this should be 'numeric', 'categorical', "),
        ("numeric", "{type: numeric, edges: [2, 1]}", "features.age.edges: each number must be larger"),
        ("numeric", "{type: categorical, edges: [1]}", "features.age.edges: only a numeric feature"),
        ("{age: numeric}", "[age]", "models.credit.features: this must be a mapping"),
        ("age:", "decision:", "features.decision: fields.decision has this name"),
        ("localhost:9092", "${NO_SUCH_VARIABLE}", "kafka.bootstrap.servers: ${NO_SUCH_VARIABLE} is not in"),
        ("models:", "listen: 9090\nmodels:", 'listen: "9090" is not an address'),
        ("{age: numeric}", "{age: numeric", "line 9"),
    ],
)
def test_an_error_names_the_key_and_the_cause(tmp_path, old, new, message):
    with pytest.raises(ConfigError) as error:
        load(tmp_path, GOOD.replace(old, new))
    assert message in str(error.value)


def test_paths_are_relative_to_the_file(tmp_path):
    config = load(tmp_path, GOOD)
    assert config.models["credit"].reference.path == tmp_path / "reference.parquet"
    assert config.store == f"sqlite:///{tmp_path / 'driftgauge.db'}"


@pytest.mark.parametrize("value", ["no", "010", "1.10", "2026-01-01", "12:30"])
def test_yaml_does_not_reinterpret_values(tmp_path, value):
    assert load(tmp_path, f"{GOOD}    favourable: {value}").models["credit"].favourable == (value,)


def test_secrets_come_from_the_environment_and_are_not_shown(tmp_path, monkeypatch):
    monkeypatch.setenv("PASSWORD", "hunter2")
    config = load(tmp_path, GOOD.replace("kafka: {", 'kafka: {sasl.password: "${PASSWORD}", '))
    assert config.kafka["sasl.password"] == "hunter2"
    assert "hunter2" not in repr(config)
    with pytest.raises(ConfigError) as error:
        load(tmp_path, 'kafka: {sasl.password: "hunter2" oops}')
    assert "hunter2" not in str(error.value)


@pytest.mark.parametrize("name", ["isolation.level", "no.such.property"])
def test_a_property_that_cannot_be_honoured_is_an_error(client, name):
    with pytest.raises(ConfigError, match=name):
        connect({"bootstrap.servers": "127.0.0.1:1", name: "x"}, client).consumer("group", Wanted())


def every_key(schema):
    return sorted({key for section in (schema, *schema["$defs"].values()) for key in section["properties"]})


KEYS = st.sampled_from([*every_key(Config.model_json_schema()), "age", "a.b", 7])
SCALARS = (
    st.sampled_from(["1h", "numeric", "age", "0 rows", "2026-01-01", "${", ""])
    | st.text(max_size=5)
    | st.none()
)
VALUES = st.recursive(
    SCALARS | st.floats() | st.integers() | st.booleans(),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner, max_size=2),
    max_leaves=4,
)


@settings(max_examples=600)
@given(st.dictionaries(KEYS, VALUES, max_size=2), st.booleans())
def test_any_config_loads_or_is_explained(changes, at_the_top):
    config = yaml.safe_load(GOOD)
    (config if at_the_top else config["models"]["credit"]).update(changes)
    try:
        assert load_config(config).models
    except ConfigError as error:
        assert ": " in str(error)
