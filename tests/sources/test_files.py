import gzip

import pandas as pd
import pytest

from stream.config.load import load_config
from stream.errors import DriftgaugeError
from stream.offline.replay import replay
from stream.outputs.report import Report
from stream.sources.files.as_json import read_as_json
from tests.support.frames import assert_same_results

ROWS = [
    ("2026-04-03 09:00", "1234.5", "north"),
    ("2026-04-03 15:30", "2.25", "Zürich, city"),
    ("2026-04-25 10:00", "", "south"),
    ("2026-04-25 11:00", "7", "north"),
]
HEADER = ("decided_at", "credit_amount", "region")


def csv(separator=",", header=HEADER, date=None, number=str, end="\n"):
    rows = [(pd.Timestamp(at).strftime(date) if date else at, number(x), name) for at, x, name in ROWS]
    cells = [[f'"{cell}"' if separator in cell else cell for cell in row] for row in (header, *rows)]
    return "".join(separator.join(row) + end for row in cells)


def results(folder, content, name="events.csv"):
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    model = {
        "window": "1h",
        "reference": {"file": str(folder / name)},
        "fields": {"timestamp": "decided_at"},
        "features": {"credit_amount": "numeric", "region": "categorical"},
    }
    return Report(replay([folder / name], load_config({"models": {"m": model}}).models))


SAVED_AS = {
    "semicolons": csv(";"),
    "tabs": csv("\t"),
    "decimal commas": csv(";", number=lambda x: x.replace(".", ",")),
    "grouped decimal commas": csv(";", number=lambda x: x.replace(".", ",").replace("1234", "1.234")),
    "grouped thousands": csv(number=lambda x: x.replace("1234", "1,234")),
    "NA": csv(number=lambda x: x or "NA"),
    "byte-order mark": "\ufeff" + csv(),
    "Windows line ends": csv(end="\r\n"),
    "no last line end": csv().rstrip(),
    "other headers": csv(header=("Decided At", " CREDIT_AMOUNT", "Region ")),
    "title": "Decisions, April,,\n\n" + csv(),
    "empty rows": csv(end="\n\n,,\n"),
    "day first": csv(date="%d/%m/%Y %H:%M"),
    "month first": csv(date="%m/%d/%y %I:%M %p"),
    "dotted dates": csv(date="%d.%m.%Y %H:%M:%S"),
    "month names": csv(date="%d %b %Y %H:%M"),
}


@pytest.mark.parametrize("way", SAVED_AS)
def test_a_file_as_people_save_it_gives_the_clean_result(tmp_path, way):
    report = results(tmp_path, SAVED_AS[way])
    assert_same_results(report.results, results(tmp_path, csv()).results)
    assert report.caveats() == []


def test_other_formats_give_the_same_result(tmp_path):
    clean = results(tmp_path, csv()).results
    frame = pd.read_csv(tmp_path / "events.csv")
    lines = frame.to_json(orient="records", lines=True)
    for name, content in {
        "a[1].parquet": frame.to_parquet(),
        "events.CSV.gz": gzip.compress(csv().encode()),
        "events.jsonl": "\ufeff" + lines.replace("\n", "\r\n\r\n"),
        "sent.jsonl.gz": gzip.compress(
            b"\n".join(next(read_as_json(tmp_path / "events.csv", lambda _: None)))
        ),
    }.items():
        assert_same_results(results(tmp_path, content, name).results, clean)


def test_a_ragged_row_is_counted(tmp_path):
    report = results(tmp_path, csv() + "2026-04-25 11:00,1,north,extra\n")
    assert report.caveats() == [
        "m: Refused 1 as malformed_row: the row has more or fewer cells than the header."
    ]


@pytest.mark.parametrize(
    "content, message",
    [
        (csv(date="03-04-2026 %H:%M"), "day first or month first. Set fields.timestamp.format"),
        (csv(";", number=lambda _: "1,234"), "could mark thousands or decimals"),
        (csv(header=("decided_at", "credit_amount", "credit_amount")), "no such column"),
        (csv(header=("decided_at", "Region", "REGION")).replace("\n", ",credit_amount\n"), "Rename one"),
        ("", "no header row"),
        (",".join(HEADER) + "\n", "no rows"),
    ],
)
def test_a_file_that_is_ambiguous_or_empty_is_explained(tmp_path, content, message):
    with pytest.raises(DriftgaugeError, match=message):
        results(tmp_path, content)


def test_a_field_may_lie_inside_an_object_of_its_own_name(tmp_path):
    (tmp_path / "reference.jsonl").write_text("".join(f'{{"score": {at}}}\n' for at in range(100)))
    (tmp_path / "events.jsonl").write_text('{"score": {"value": 4}}\n{"score": {"value": 6}}\n')
    model = {
        "window": "2 rows",
        "reference": str(tmp_path / "reference.jsonl"),
        "fields": {"score": "score.value"},
    }
    report = Report(replay([tmp_path / "events.jsonl"], load_config({"models": {"m": model}}).models))
    assert report.results.query("metric == 'mean'")["value"].tolist() == [5]


def test_a_key_in_another_case_is_found_though_it_starts_with_nulls(tmp_path):
    (tmp_path / "reference.jsonl").write_text("".join(f'{{"score": {at}}}\n' for at in range(100)))
    (tmp_path / "events.jsonl").write_text('{"Score": null}\n' * 300 + '{"Score": 5}\n')
    model = {
        "window": "301 rows",
        "reference": str(tmp_path / "reference.jsonl"),
        "fields": {"score": "score"},
    }
    report = Report(replay([tmp_path / "events.jsonl"], load_config({"models": {"m": model}}).models))
    assert report.results.query("metric == 'mean'")["value"].tolist() == [5]
