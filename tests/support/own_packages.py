"""Requests and responses, written by the servers' own packages. It runs in their environments."""

import io
import json
import pickle
import sys

import numpy as np
import pandas as pd


def kserve_v1(name, columns, scores):
    from kserve.utils.utils import get_predict_response

    request = {"instances": pd.DataFrame(columns).to_numpy().tolist()}
    return json.dumps(request), json.dumps(get_predict_response(request, np.array(scores), "m"))


def kserve_v2(name, columns, scores):
    from kserve import InferInput, InferRequest
    from kserve.utils.utils import get_predict_response

    types = {"age": "INT64", "income": "FP64", "purpose": "BYTES"}
    inputs = [InferInput(own, [len(values)], types[own], values) for own, values in columns.items()]
    request = InferRequest("m", inputs, name)
    response = get_predict_response(request, np.array(scores), "m")
    return json.dumps(request.to_rest()[0]), json.dumps(response.to_rest()[0])


def seldon(name, columns, scores):
    from mlserver.codecs import NumpyCodec, PandasCodec
    from mlserver.grpc.converters import ModelInferRequestConverter, ModelInferResponseConverter
    from mlserver.types import InferenceResponse

    request = PandasCodec.encode_request(pd.DataFrame(columns))
    outputs = [NumpyCodec.encode_output("predict_proba", np.array(scores))]
    use_raw = len(scores) != 2  # both ways of holding a tensor's data
    return (
        ModelInferRequestConverter.from_types(request, "m", use_raw=use_raw).SerializeToString(),
        ModelInferResponseConverter.from_types(
            InferenceResponse(model_name="m", outputs=outputs), use_raw=use_raw
        ).SerializeToString(),
    )


def mlflow_split(name, columns, scores):
    from mlflow.utils.proto_json_utils import dump_input_data

    return dump_input_data(pd.DataFrame(columns)), _predictions(scores)


def mlflow_records(name, columns, scores):
    return json.dumps({"dataframe_records": pd.DataFrame(columns).to_dict("records")}), _predictions(scores)


def _predictions(scores):
    from mlflow.pyfunc.scoring_server import predictions_to_json

    predictions_to_json(np.array(scores), text := io.StringIO())
    return text.getvalue()


output, sys.stdout = sys.stdout.buffer, sys.stderr
pairs = [globals()[sys.argv[1]](*call) for call in pickle.load(sys.stdin.buffer)]
pickle.dump([[own.encode() if isinstance(own, str) else own for own in pair] for pair in pairs], output)
