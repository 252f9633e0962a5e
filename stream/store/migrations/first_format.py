"""What format 0001 kept by position: the order of a summary's parts, and of a plan's alerts.

It reads a plan's JSON as 0.1.0 did, and must not follow later changes to plans or metrics.
"""

from collections.abc import Iterator
from math import comb
from typing import Any

import numpy as np

Key = tuple[str, str, str]
_SUMS = (
    "rows squared_weight target squared_residual scored error squared_error clipped_error fourth_power high"
)


class FirstFormatPlan:
    """Names for the positions in one stored plan's summaries, verdicts and detector states."""

    def __init__(self, plan: dict[str, Any]) -> None:
        self._plan, self._config, self._labelling = plan, plan["config"], plan["labelling"]
        self._bins = {
            field["name"]: len(field["edges"]) + 1
            if field["type"] == "numeric"
            else min(len(field["categories"]), 201) + 1
            for field in plan["fields"]
        }
        self._groups = {
            attribute["name"]: [
                *attribute["named"],
                "other (new)" if "other" in attribute["named"] else "other",
                "unknown",
            ]
            for attribute in plan["attributes"]
        }
        self.part_sizes = dict(self._parts())
        self.limits = [
            ("impact_ratio", attribute["name"], group)
            for attribute in plan["attributes"]
            for at, group in enumerate(self._groups[attribute["name"]])
            if at != attribute["baseline"]
        ]

    def decision_watches(self) -> dict[Key, int]:
        """How many channels each has."""
        fields = self._plan["fields"]
        watches = {("psi", field["name"], ""): self._channels(field) for field in fields}
        for field in fields:
            metrics = ["missing_rate"] + ["unseen_rate"] * (field["type"] == "categorical")
            watches |= {(metric, field["name"], ""): 1 for metric in metrics}
        if self._plan["centred_ranks"]:
            watches["joint_drift", "", ""] = self.part_sizes["rank_products"]
        if self._plan["favourable"]:
            watches["favourable_rate", "", ""] = 1
        for attribute in self._plan["attributes"]:
            watches |= self._gaps(attribute, "parity_gap")
            if not attribute["parts"] and (name := attribute["name"]) not in self._bins:
                groups = self._groups[name][-1 if attribute["cuts"] else -2 :]
                watches |= {("share", name, group): 1 for group in groups}
        return watches

    def label_watches(self, channels: int) -> dict[Key, int]:
        """The concept's has all the channels that the others leave."""
        task, fields = self._config["task"], self._config["fields"]
        later = ((self._config["labels"] or {}).get("fields") or {}).get("label")
        has_rate = task == "binary" or (
            task == "multiclass" and any(label and label["positive"] for label in (fields["label"], later))
        )
        metrics = {
            "label_rate": has_rate,
            "accuracy": fields["decision"] and task != "regression",
            **dict.fromkeys(("precision", "recall"), fields["decision"] and task == "binary"),
            "macro_f1": task == "multiclass",
            **dict.fromkeys(("mae", "bias"), task == "regression"),
            "auc": fields["score"] and task == "binary",
            "brier": self._labelling["is_probability"] and task == "binary",
        }
        sizes = {"macro_f1": len(self._labelling["classes"])}
        watches = {(metric, "", ""): sizes.get(metric, 1) for metric, exists in metrics.items() if exists}
        for attribute in self._plan["attributes"]:
            for metric in ["label_rate_gap"] * has_rate + ["tpr_gap", "fpr_gap"] * (task == "binary"):
                watches |= self._gaps(attribute, metric)
        return {("concept_shift_absolute", "", ""): channels - sum(watches.values()), **watches}

    def _parts(self) -> Iterator[tuple[str, int]]:
        cells = {"": 5} | {name: 5 * len(groups) for name, groups in self._groups.items()}
        yield "events", 1
        yield from ((f"counts:{name}", bins + 2) for name, bins in self._bins.items())
        yield from (
            (f"sum:{field['name']}", 1) for field in self._plan["fields"] if field["type"] == "numeric"
        )
        yield "rank_products", comb(len(self._plan["centred_ranks"]), 2)
        yield from ((f"decided:{name}", size) for name, size in cells.items())
        yield "eligible", 1
        if self._labelling:
            axes, classes = self._labelling["axes"], len(self._labelling["classes"])
            yield from ((f"labels.{name}", 1) for name in _SUMS.split())
            yield from ((f"labels.by_group:{name}", 2 * size) for name, size in cells.items())
            yield "labels.by_score", 2 * (self._bins["score"] + 2) if "score" in self._bins else 0
            yield "labels.confusion" if classes else "labels.miscoded", (classes + 1) ** 2
            for axis in axes:
                yield f"labels.rows:{axis['field']}", 2 * axis["size"]
                yield f"labels.residuals:{axis['field']}", 2 * axis["size"]
            yield from ((f"labels.{name}", axes[0]["size"]) for name in ("measured", "losses"))
            yield "labels.interactions", comb(min(sum(bool(axis["widths"]) for axis in axes), 8), 2)

    def _part(self, summary: list[float], name: str) -> Any:
        start = sum(list(self.part_sizes.values())[: list(self.part_sizes).index(name)])
        return np.array(summary[start : start + self.part_sizes[name]])

    def _channels(self, field: dict[str, Any]) -> int:
        if field["type"] == "categorical":
            return int(self._bins[field["name"]]) - 1
        key = ["psi", field["name"], ""]
        accepted = [change["summary"] for change in self._plan["accepted"] if key in change["keys"]]
        counts = self._part([self._plan["reference_summary"], *accepted][-1], f"counts:{field['name']}")[:-2]
        ranks = (np.cumsum(counts) - counts / 2) / counts.sum()
        rows, channels = counts.sum() + 1, len(field["psi_edges"]) + 3
        for scores in (ranks, (2 * ranks - 1) ** 4):
            low, high = scores[counts > 0].min(), scores[counts > 0].max()
            if high > low:
                weights = np.clip((scores - low) / (high - low), 0, 1)
                mean, square = (weights @ counts + 0.5) / rows, (weights**2 @ counts + 0.5) / rows
                channels += bool((square - mean**2) / (mean * (1 - mean)) >= 0.15)
        return channels

    def _gaps(self, attribute: dict[str, Any], metric: str) -> dict[Key, int]:
        name, baseline = attribute["name"], attribute["baseline"]
        decided = self._part(self._plan["reference_summary"], f"decided:{name}").reshape(-1, 5)
        if baseline is None:
            hits, events = decided[:, [2, 4]].sum(axis=1), decided[:, 1:].sum(axis=1)
            is_named = np.arange(len(events)) < len(attribute["named"])
            can_be = is_named & (events > 0) & (events >= 0.02 * events.sum())
            baseline = np.argmax(np.where(can_be, hits / np.maximum(events, 1), -1))
        return {
            (metric, name, self._groups[name][at]): 1
            for at in np.flatnonzero(decided.sum(axis=1))
            if at != baseline
        }
