"""An embedding or a text is one field, with one alert."""

import numpy as np
import pandas as pd
import pytest

import stream
from stream.outputs.page.document import report_page
from tests.support.frames import assert_same_results, in_windows, replay, replay_weekly, values

CENTRES = np.random.default_rng(0).normal(size=(6, 48)) / 2
WORDS = np.random.default_rng(0).choice(list("abcdefghijklmnopqrstuvwxyz"), (3000, 7)).view("U7").ravel()


def vectors(random, rows, new=0.0):
    topics = np.where(random.random(rows) < new, 5, random.integers(5, size=rows))
    return list((CENTRES[topics] + random.normal(size=(rows, 48))).astype(np.float32) / 8)


def texts(random, rows, new=0.0):
    numbers = random.zipf(1.3, (rows, 15)) % 2000 + 1000 * (random.random((rows, 1)) < new)
    return [
        " ".join(own[:size]) for own, size in zip(WORDS[numbers], random.integers(4, 16, rows), strict=True)
    ]


DRAW = {"vector": vectors, "text": texts}


def watched(kind, random, shares, rows=200):
    windows = ({"x": DRAW[kind](random, rows, share)} for share in shares)
    return replay_weekly(windows, {"x": DRAW[kind](random, 1500)}, {"x": kind})


@pytest.mark.parametrize("kind", DRAW)
def test_a_stable_stream_keeps_the_budget(kind):
    alerts = sum(
        len(watched(kind, np.random.default_rng(seed), [0] * 250, 100).changes) for seed in range(12)
    )
    assert alerts <= 7  # 3 at most are expected; the rest is Poisson slack


@pytest.mark.parametrize("kind, words", [("vector", "x (lies|is less)"), ("text", "x (has|is worded)")])
def test_a_new_topic_is_one_incident_in_words(kind, words):
    found = [watched(kind, np.random.default_rng(seed), [0] * 10 + [0.2] * 15).incidents for seed in range(8)]
    assert sum(len(own) == 1 and own["what"].str.match(words).all() for own in found) >= 7


def test_a_vector_is_the_same_however_it_is_saved(random, tmp_path):
    frame, reference = (
        in_windows(*({"x": vectors(random, 100)} for _ in range(3))),
        {"x": vectors(random, 500)},
    )
    expected = replay(frame, reference, {"x": "vector"}).results
    lists = frame.assign(x=[own.tolist() for own in frame["x"]])
    lists.to_csv(tmp_path / "a.csv", index=False)
    lists.to_json(tmp_path / "a.jsonl", orient="records", lines=True, double_precision=15)
    for name in ("a.csv", "a.jsonl"):
        assert_same_results(replay(tmp_path / name, reference, {"x": "vector"}).results, expected)

    def split(own):
        return pd.DataFrame(np.stack(own["x"])).add_prefix("emb_")

    (model,) = stream.init(wide := split(frame).assign(timestamp=frame["timestamp"]))["models"].values()
    assert model["features"] == {"emb": {"type": "vector", "from": "emb_{0..47}"}}
    assert_same_results(replay(wide, split(reference), {"x": model["features"]["emb"]}).results, expected)


def test_a_bad_vector_spoils_only_itself(random):
    rows = [*vectors(random, 6), None, [], [1.0, 2.0], [np.nan] * 48]
    report = replay(in_windows({"x": rows}), {"x": vectors(random, 500)}, {"x": "vector"})
    assert values(report, "missing_rate", "x") + values(report, "invalid_rate", "x") == [0.4, 0.2]


def test_no_word_is_stored_or_shown(drive, random, tmp_path):
    def secret(rows):
        return pd.DataFrame({"x": [f"{own} topsecret" for own in texts(random, rows)]})

    driver = drive(reference=secret(500), features={"x": "text"})
    driver.play(
        in_windows(*(secret(200) for _ in range(5)), *[{"x": ["topsecret " * 30] * 200}] * 5, every="1min")
    )
    assert driver.standing()
    shown = driver.scrape().text + repr(driver.report()) + report_page({"m": driver.findings()})
    stored = b"".join(path.read_bytes() for path in tmp_path.glob("driftgauge.db*"))
    assert "topsecret" not in shown and b"topsecret" not in stored


def test_the_service_gives_the_figures_of_replay(drive, random):
    def rows(count):
        return {"x": [own.tolist() for own in vectors(random, count)], "note": texts(random, count)}

    frame, features = (
        in_windows(*(rows(150) for _ in range(6)), every="1min"),
        {"x": "vector", "note": "text"},
    )
    model = {"features": features, "reference": {"first": "3m"}}
    driver = drive(fill=lambda own: own.produce_frame(frame), models={"m": model})
    driver.skip(200)
    driver.skip(200)
    config = {"models": {"m": model | {"window": "1m", "fields": {"timestamp": "timestamp"}}}}
    assert_same_results(driver.report().results, stream.replay(frame, config).results)
