"""Real sentences by topic, embedded with all-MiniLM-L6-v2. It runs in an environment of its own.

The texts are from two Debian packages: `wordnet-base` (WordNet 3.0, Princeton University) and `fortunes`.
Into the folder that it is given, it writes a Parquet file for each. Nothing of them is committed.
"""

import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import onnxruntime
import pyarrow as pa
import pyarrow.parquet
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

MODEL = "Xenova/all-MiniLM-L6-v2"  # the same weights, as ONNX
MOST_A_TOPIC = 1000


def definitions(root: Path) -> Iterator[tuple[str, str]]:
    """A noun's topic is the number of its lexicographer file, such as 05 for animals."""
    for line in (root / "usr/share/wordnet/data.noun").read_text().splitlines():
        if not line.startswith(" "):
            yield line.split()[1], line.partition("| ")[2].split(";")[0].strip()


def quotations(root: Path) -> Iterator[tuple[str, str]]:
    for path in sorted((root / "usr/share/games/fortunes").iterdir()):
        if not path.suffix and "art" not in path.name.split("-")[1:]:
            for text in path.read_text(errors="ignore").split("\n%\n"):
                yield path.name, " ".join(text.split("\n\t\t--")[0].split())


def embedded(texts: list[str]) -> np.ndarray:
    tokenizer = Tokenizer.from_file(hf_hub_download(MODEL, "tokenizer.json"))
    tokenizer.enable_truncation(128)
    tokenizer.enable_padding()
    session, parts = onnxruntime.InferenceSession(hf_hub_download(MODEL, "onnx/model.onnx")), []
    for start in range(0, len(texts), 64):
        encoded = tokenizer.encode_batch(texts[start : start + 64])
        ids, mask = (
            np.array([getattr(each, part) for each in encoded]) for part in ("ids", "attention_mask")
        )
        tokens = session.run(None, {"input_ids": ids, "attention_mask": mask, "token_type_ids": 0 * ids})[0]
        parts.append(np.einsum("ijk,ij->ik", tokens, mask))
    sums = np.vstack(parts)
    return (sums / np.linalg.norm(sums, axis=1, keepdims=True)).astype(np.float32)


def write(path: Path, package: str, read) -> None:
    with TemporaryDirectory() as folder:
        subprocess.run(["apt-get", "download", "-qq", package], cwd=folder, check=True)
        subprocess.run(["dpkg", "-x", next(Path(folder).glob("*.deb")), folder], check=True)
        found = {text: topic for topic, text in read(Path(folder)) if 20 <= len(text) <= 300}
    by_topic: dict[str, list[str]] = {}
    for text in np.random.default_rng(0).permutation(list(found)).tolist():
        by_topic.setdefault(found[text], []).append(text)
    texts = sorted((text for own in by_topic.values() for text in own[:MOST_A_TOPIC]), key=len)
    vectors = pa.array(list(embedded(texts)))
    pyarrow.parquet.write_table(
        pa.table({"topic": [found[text] for text in texts], "text": texts, "embedding": vectors}), path
    )


if __name__ == "__main__":
    Path(sys.argv[1]).mkdir(parents=True, exist_ok=True)
    for name, package, read in (
        ("definitions", "wordnet-base", definitions),
        ("quotations", "fortunes", quotations),
    ):
        if not (path := Path(sys.argv[1]) / f"{name}.parquet").exists():
            write(path, package, read)
