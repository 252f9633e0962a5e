"""What each model server logs for the same calls.

The bodies are written here from the servers' documents. `make test-servers` has the servers' own packages
write them instead, through `tests/support/own_packages.py`.
"""

import base64
import json
import os
import pickle
import subprocess
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from tests.support.encoding import message, proto_bodies, proto_file
from tests.support.frames import START_MS

FEATURES = {"age": "numeric", "income": "numeric", "purpose": "categorical"}
FLAT = {"features": FEATURES, "fields": {"id": "id", "timestamp": "time", "score": "score"}}
KINDS = {
    "kserve v1": "kserve",
    "kserve v2": "kserve",
    "seldon": "seldon",
    "mlflow split": "mlflow",
    "mlflow records": "mlflow",
    "sagemaker csv": "sagemaker",
    "sagemaker json": "sagemaker",
}
SELDON_TOPICS = ["seldon.default.model.m.inputs", "seldon.default.model.m.outputs"]


class Record(NamedTuple):
    value: bytes
    key: bytes | None = None
    headers: dict = {}
    is_response: bool = False


def rows_of(calls, each=3, seed=0, shift=0.0, every_s=2):
    """The rows of so many calls, each with one row up to `each`."""
    random = np.random.default_rng(seed)
    sizes = random.integers(1, each + 1, calls)
    call, rows = np.repeat(np.arange(calls), sizes), sizes.sum()
    place = np.arange(rows) - np.repeat(sizes.cumsum() - sizes, sizes)
    names = [f"c{seed}-{number}" for number in call]
    return pd.DataFrame(
        {
            "call": names,
            "id": [
                f"{name}:{at}" if sizes[own] > 1 else name
                for name, own, at in zip(names, call, place, strict=True)
            ],
            "time": pd.to_datetime(START_MS + 1000 * every_s * call, unit="ms").strftime(
                "%Y-%m-%dT%H:%M:%SZ"
            ),
            "age": random.integers(18, 80, rows),
            "income": random.lognormal(10 + shift, 0.5, rows).round(1),
            "purpose": random.choice(["car", "home", 'a "b", c'], rows),
            "score": random.beta(2, 3, rows).round(4),
        }
    )


def model_for(kind):
    fields = {"id": "id", "timestamp": "time", "score": "output.1"}
    return {"payload": KINDS[kind], "features": FEATURES, "fields": fields}


def records_of(kind, frame):
    """In the order of the calls."""
    groups = [(name, rows) for name, rows in frame.groupby("call", sort=False)]
    calls = [
        (name, rows[list(FEATURES)].to_dict("list"), [[round(1 - own, 4), own] for own in rows["score"]])
        for name, rows in groups
    ]
    records = []
    for (name, rows), (request, response) in zip(groups, _bodies(kind, calls), strict=True):
        records += _logged(kind, name, rows["time"].iloc[0], request, response)
    return records


def _logged(kind, name, time, request, response):
    if KINDS[kind] == "kserve":
        cloud = {"ce_id": name.encode(), "ce_time": time.encode(), "ce_inferenceservicename": b"m"}
        return [
            Record(body, None, cloud | {"ce_type": f"org.kubeflow.serving.inference.{side}".encode()})
            for side, body in (("request", request), ("response", response))
        ]
    if kind == "seldon":  # its time is the record's
        return [Record(request, name.encode()), Record(response, name.encode(), is_response=True)]
    if KINDS[kind] == "mlflow":
        return [Record(_json({"id": name, "time": time} | json.loads(request) | json.loads(response)))]
    is_csv = kind == "sagemaker csv"
    sides = {
        side: {"mode": mode, "encoding": "CSV" if is_csv else "BASE64"}
        | {"data": (body if is_csv else base64.b64encode(body)).decode()}
        for side, mode, body in (("endpointInput", "INPUT", request), ("endpointOutput", "OUTPUT", response))
    }
    about = {"eventId": name, "inferenceTime": time}
    return [Record(_json({"captureData": sides, "eventMetadata": about, "eventVersion": "0"}))]


def _bodies(kind, calls):
    if (folder := os.environ.get("DRIFTGAUGE_TEST_SERVERS")) and KINDS[kind] != "sagemaker":
        python = Path(folder, "mlserver" if kind == "seldon" else "kserve", "bin/python")
        command = [python, "-P", Path(__file__).with_name("own_packages.py"), kind.replace(" ", "_")]
        return pickle.loads(subprocess.check_output(command, input=pickle.dumps(calls)))
    if kind == "seldon":
        return zip(*_protobuf(calls), strict=True)
    return [_written(kind, *call) for call in calls]


def _written(kind, name, columns, scores):
    rows = [list(row) for row in zip(*columns.values(), strict=True)]
    objects = [dict(zip(columns, row, strict=True)) for row in rows]
    if kind == "sagemaker csv":
        return [pd.DataFrame(own).to_csv(header=False, index=False).encode() for own in (rows, scores)]
    if kind == "kserve v2":
        inputs = [_tensor(own, [len(rows)], _TYPES[own]) | {"data": columns[own]} for own in columns]
        outputs = [_tensor("predict_proba", [len(rows), 2], "FP64") | {"data": np.ravel(scores).tolist()}]
        return _json({"id": name, "inputs": inputs}), _json(
            {"model_name": "m", "id": name, "outputs": outputs}
        )
    request = {
        "kserve v1": {"instances": rows},
        "mlflow split": {"dataframe_split": {"columns": list(columns), "data": rows}},
        "mlflow records": {"dataframe_records": objects},
        "sagemaker json": {"instances": objects},
    }[kind]
    return _json(request), _json({"predictions": scores})


_TYPES = {"age": "INT64", "income": "FP64", "purpose": "BYTES"}


def _tensor(name, shape, datatype):
    return {"name": name, "shape": shape, "datatype": datatype}


def _protobuf(calls):
    """Raw contents: little-endian numbers, and each string after its length."""

    def raw(name, values):
        if name == "purpose":
            return base64.b64encode(b"".join(len(own).to_bytes(4, "little") + own.encode() for own in values))
        return base64.b64encode(np.array(values, "<i8" if name == "age" else "<f8").tobytes())

    def side(raw_number, tables):
        call = message("Event", id="string", tensors="repeated Tensor", raw="repeated bytes")
        for field, number in zip(call.field, (3, 5, raw_number), strict=True):
            field.number = number
        tensor = message("Tensor", name="string", datatype="string", shape="repeated int64")
        file = proto_file(call, tensor)
        rows = [
            {
                "tensors": [
                    _tensor(own, list(np.shape(table[own])), _TYPES.get(own, "FP64")) for own in table
                ],
                "raw": [raw(own, values).decode() for own, values in table.items()],
            }
            for table in tables
        ]
        return proto_bodies(file, rows)

    return side(7, [call[1] for call in calls]), side(6, [{"predict_proba": call[2]} for call in calls])


def _json(value):
    return json.dumps(value).encode()
