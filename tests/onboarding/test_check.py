import json
import re
from contextlib import closing

import pytest

from stream.clock import wall_clock_ms
from stream.config.load import load_config
from stream.errors import BrokerError
from stream.onboarding.check import Check
from stream.service.preparing import adopt
from stream.sources.memory import MemoryBroker
from stream.sources.reference import fit_rows
from stream.store.database import Store
from tests.support.loans import loans

FIELDS = {
    "id": "application_id",
    "timestamp": "decided_at",
    "score": {"from": "score", "higher": "negative"},
    "label": {"from": "outcome", "positive": ["default"]},
}


def config_in(folder, settings=None, **changes):
    loans(seed=1).to_parquet(folder / "reference.parquet")
    model = {
        "topic": "loans",
        "window": "1d",
        "reference": str(folder / "reference.parquet"),
        "fields": FIELDS,
        "features": {"income": "numeric", "sex": "categorical"},
    }
    return load_config(
        {"store": f"sqlite:///{folder}/s.db", "models": {"m": model | changes}, **(settings or {})}
    )


def checked(config, frame=None, more=(), connect=None):
    broker = MemoryBroker({"loans": 1, "outcomes": 1}, wall_clock_ms)
    rows = (loans() if frame is None else frame).to_json(orient="records", lines=True)
    broker.send("loans", [*rows.encode().splitlines(), *more])
    broker.send("outcomes", [json.dumps({"loan": "a1", "outcome": "default"}).encode()])
    remarks = [each for _, each in Check(config, connect or (lambda _: broker), wall_clock_ms).remarks()]
    return max(each.exit_code for each in remarks), "\n".join(f"{each.level} {each.text}" for each in remarks)


def test_a_sound_setup_passes_and_makes_no_store(tmp_path):
    code, text = checked(config_in(tmp_path))
    assert code == 0 and all(line.startswith("ok") for line in text.splitlines())
    assert "0.03 false alerts a month, or one in 33 months" in text
    assert [each.name for each in tmp_path.iterdir()] == ["reference.parquet"]


@pytest.mark.parametrize(
    "changes, code, words",
    [
        ({"fields": FIELDS | {"score": "score"}}, 2, "inverted.* Set higher: negative"),
        ({"window": "1h"}, 0, "warning window: 1h holds about 12 events.* Try 1d"),
        ({"window": "200 rows"}, 2, "row windows are for files"),
        ({"topic": "lons"}, 1, 'no topic "lons"'),
        ({"reference": "nowhere.csv"}, 2, "no such file"),
        ({"reference": {"from": "2020-01-01", "to": "2020-02-01"}}, 2, "holds 0 events"),
        ({"features": {"income": {"type": "numeric", "from": "incme"}}}, 1, 'Did you mean "income"'),
        ({"fields": FIELDS | {"timestamp": "when"}}, 1, "3,000 of 3,000 are refused as missing_timestamp"),
        ({"where": {"sex": "x"}, "reference": {"first": "2d"}}, 0, "no event matches .sex is"),
        ({"labels": {"topic": "outcomes", "wait": "1d"}}, 1, 'labels.fields.id: none .* "application_id"'),
        ({"segments": ["zpi"]}, 2, "the reference has no value of zpi"),
        ({"segments": ["zip"]}, 0, "warning zip=10115: window: 1d holds"),
    ],
)
def test_a_mistake_in_the_config_is_explained(tmp_path, changes, code, words):
    found, text = checked(config_in(tmp_path, **changes))
    assert found == code and re.search(words, text), text


def test_every_fault_in_the_messages_is_told_at_once(tmp_path):
    frame = loans().assign(
        application_id=lambda each: each.index // 2, sex="W", income=lambda each: each.income * 100
    )
    _, text = checked(config_in(tmp_path), frame.sample(frac=1, random_state=0), [b"{broken"])
    for words in (
        "1,500 of 3,000 events repeat",
        "out of order",
        "spell them alike",
        "same units",
        "offset 3000",
    ):
        assert words in text


def fit(config, store):
    with store.write("m") as transaction:
        adopt(transaction, fit_rows(config.models["m"], config.models["m"].reference.file, 1), 1)


def test_a_reference_file_that_was_overwritten_is_not_the_one_in_force(tmp_path):
    config = config_in(tmp_path)
    edited = config_in(tmp_path, features={"income": "numeric", "zip": "categorical"})
    with closing(Store(config.store)) as store:
        fit(config, store)
    assert "in force" not in checked(config)[1] and checked(edited)[0] == 0
    loans(seed=2).to_parquet(tmp_path / "reference.parquet")
    assert re.search("warning .* other rows, and is not the reference in force", checked(config)[1])
    assert re.search("problem .*features.zip: this edit needs the reference's rows", checked(edited)[1])
    (tmp_path / "reference.parquet").unlink()
    assert re.search("warning .* can no longer be read", checked(config)[1])


def test_a_store_is_read_and_left_as_it_was(tmp_path):
    config = config_in(tmp_path)
    with closing(Store(config.store)) as store:
        fit(config, store)
        assert "the stored one stays" in checked(config)[1]
    changed = config_in(tmp_path, reference={"first": "1d"})
    before = {each: each.read_bytes() for each in tmp_path.iterdir()}
    assert "will replace the reference" in checked(changed)[1]
    assert {each: each.read_bytes() for each in tmp_path.iterdir()} == before


def test_a_broken_store_and_broker_hide_nothing_else_and_no_secret_shows(tmp_path):
    def refuse(config):
        raise BrokerError(f"bad setting: {config.kafka['sasl.password']}")

    (tmp_path / "s.db").write_text("not a database " * 100)
    config = config_in(tmp_path, {"kafka": {"sasl.password": "hunter2"}}, fields=FIELDS | {"score": "score"})
    _, text = checked(config, connect=refuse)
    assert "not a database" in text and "bad setting: ***" in text and "inverted" in text
