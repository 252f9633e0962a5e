"""Folders, globs, hive partitions and object stores. S3 is played by moto, on loopback."""

from pathlib import Path

import boto3
import pytest
from moto.server import ThreadedMotoServer

import stream
from stream.errors import InputError
from tests.support.frames import assert_same_results
from tests.support.processes import free_port
from tests.support.servers import FLAT, rows_of

ROWS = rows_of(300).assign(purpose=lambda own: own["purpose"].str[:1])


def results(source, reference):
    model = FLAT | {"window": "1m", "reference": {"file": str(reference)}}
    return stream.replay(source, {"models": {"m": model}}).results


@pytest.fixture
def expected(tmp_path):
    ROWS.to_parquet(tmp_path / "whole.parquet")
    ROWS.to_parquet(tmp_path / "hive", partition_cols=["purpose"])
    for name, rows in ROWS.groupby("purpose"):
        (folder := tmp_path / f"mixed/2026/purpose={name}").mkdir(parents=True)
        rows.drop(columns="purpose").to_csv(folder / "part.csv.gz", index=False)
        rows.drop(columns="purpose").to_json(folder / "part.jsonl", orient="records", lines=True)
    return results(ROWS, tmp_path / "whole.parquet")


PLACES = ["hive", "hive/*/*.parquet", "mixed/**/*.csv.gz", "mixed/*/*/*.jsonl", "whole.parquet"]


@pytest.mark.parametrize("place", PLACES)
def test_parts_are_one_table(tmp_path, expected, place):
    assert_same_results(results(tmp_path / place, tmp_path / place), expected)


@pytest.mark.parametrize("place, words", [("mixed", "several kinds"), ("hive/*.csv", "no file matches")])
def test_what_is_no_table_is_explained(tmp_path, expected, place, words):
    with pytest.raises(InputError, match=words):
        results(tmp_path / place, tmp_path / "hive")


def test_s3(tmp_path, expected, monkeypatch, request):
    (server := ThreadedMotoServer("127.0.0.1", port := free_port(), verbose=False)).start()
    request.addfinalizer(server.stop)
    settings = {"ENDPOINT_URL": f"http://127.0.0.1:{port}", "EC2_METADATA_DISABLED": "true"}
    settings |= {"ACCESS_KEY_ID": "a", "SECRET_ACCESS_KEY": "b", "DEFAULT_REGION": "us-east-1"}
    for name, value in settings.items():
        monkeypatch.setenv(f"AWS_{name}", value)
    (s3 := boto3.client("s3")).create_bucket(Bucket="archive")
    for path in filter(Path.is_file, tmp_path.rglob("*")):
        s3.upload_file(str(path), "archive", str(path.relative_to(tmp_path)))
    for place in PLACES:
        assert_same_results(results(f"s3://archive/{place}", f"s3://archive/{place}"), expected)
    with pytest.raises(InputError, match="s3://archive/absent: there is no such file"):
        results("s3://archive/absent", tmp_path / "hive")
