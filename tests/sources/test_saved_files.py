"""More ways of saving than test_files.py has: encodings, JSON documents and spreadsheet habits."""

import gzip
import io
import json

import pandas as pd
import pytest

from stream.config.load import load_config
from stream.config.parts import Column
from stream.errors import ConfigError, InputError
from stream.sources.files import json_rows, read_columns
from tests.sources.test_files import csv, results
from tests.support.frames import assert_same_results

ROWS = json.loads(pd.read_csv(io.StringIO(csv())).to_json(orient="records"))
HEAD, BODY = csv().split("\n", 1)


def lines(rows=ROWS, end="\n"):
    return "".join(json.dumps(row, ensure_ascii=False) + end for row in rows)


def serial(at):
    return (pd.Timestamp(at) - pd.Timestamp("1899-12-30")) / pd.Timedelta("1D")


SAVED_AS = {
    "utf-16.csv": csv("\t").encode("utf-16"),
    "utf-16.csv.gz": gzip.compress(csv().encode("utf-16")),
    "cp1252.csv": csv().encode("cp1252"),
    "old mac.csv": csv(end="\r"),
    "totals.csv": csv() + "Total,1243.75,\n",
    "units.csv": f"{HEAD}\nUTC,EUR,\n{BODY}",
    "currency.csv": csv(number=lambda x: x and f"${x}".replace("1234", "1,234")),
    "euros.csv": csv(";", number=lambda x: x and f"{x} €".replace(".", ",")),
    "spaced.csv": csv().replace(",", ", ").replace(",  city", ", city"),
    "serial dates.csv": pd.DataFrame(ROWS)
    .assign(decided_at=lambda frame: frame["decided_at"].map(serial))
    .to_csv(index=False),
    "array.json": json.dumps(ROWS),
    "indented.json": json.dumps(ROWS, indent=2),
    "utf-16.json": json.dumps(ROWS, ensure_ascii=False).encode("utf-16"),
    "objects.json": "\n".join(json.dumps(row, indent=2) for row in ROWS),
    "cp1252.jsonl": lines().encode("cp1252"),
    "old mac.jsonl": lines(end="\r"),
    "other keys.jsonl": lines().replace("credit_amount", "Credit Amount").replace("region", "REGION"),
    "day first.jsonl": lines().replace("2026-04-03", "03/04/2026").replace("2026-04-25", "25/04/2026"),
}


@pytest.mark.parametrize("name", SAVED_AS)
def test_it_gives_the_clean_result(tmp_path, name):
    report = results(tmp_path, SAVED_AS[name], name)
    assert_same_results(report.results, results(tmp_path, csv()).results)
    assert ["Refused 1 as margin_row" in each for each in report.caveats()] == [True] * (
        name in ("totals.csv", "units.csv")
    )


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_accents_survive_in_data_and_in_the_config(tmp_path, encoding):
    (tmp_path / "a.csv").write_bytes("région,x\nZürich,1\nBesançon,2\n".encode(encoding))
    text = "models:\r\n  m:\r\n    window:\xa01h\r\n    features: {région: categorical}  # côté\r\n"
    (tmp_path / "c.yaml").write_bytes(text.encode(encoding))
    columns = load_config(tmp_path / "c.yaml").models["m"].columns
    (raw,) = read_columns(tmp_path / "a.csv", columns)
    assert raw.columns[columns[0]].to_pylist() == ["Zürich", "Besançon"]


def test_an_accent_after_a_long_plain_start_is_utf8(tmp_path):
    (tmp_path / "a.csv").write_bytes(("town\n" + "Bern\n" * 100_000 + "Zürich\n").encode())
    column = Column("town", "town", "categorical", "")
    (raw,) = read_columns(tmp_path / "a.csv", [column])
    assert raw.columns[column][-1].as_py() == "Zürich"


@pytest.mark.parametrize("content", [json.dumps(ROWS, ensure_ascii=False, indent=1), lines(end="\r\n")])
def test_rows_that_straddle_blocks_are_whole(monkeypatch, content):
    for size in range(8, 90):
        monkeypatch.setattr(json_rows, "_BLOCK_BYTES", size)
        batches = json_rows.split_objects(io.BytesIO(content.encode()))
        assert [json.loads(row) for batch in batches for row in batch.to_pylist()] == ROWS


@pytest.mark.parametrize(
    "content, message",
    [(json.dumps(ROWS)[:-9], "row 4 is not well-formed"), (json.dumps({"rows": ROWS}), "the whole table")],
)
def test_a_json_document_that_is_not_rows_is_explained(tmp_path, content, message):
    with pytest.raises((InputError, ConfigError), match=message):
        results(tmp_path, content, "a.json")
