"""Every Prometheus series, declared once: the catalogue's metrics, and the monitor's own."""

from typing import Literal, NamedTuple

from stream.metrics.catalogue import METRICS

PREFIX = "driftgauge_"


class Series(NamedTuple):
    """What a scrape says of a series in its HELP and TYPE lines."""

    help: str
    type: Literal["gauge", "counter"] = "gauge"


SERIES = {
    "status": Series("1 for the model's present state"),
    "diagnosis": Series("1 for the kind of drift that stands now"),
    "model_info": Series("1, with the model's alerts.labels"),
    "change_began_timestamp_seconds": Series("When an open change began, with the model's alerts.labels"),
    "change_info": Series("The same moment; its labels say in words what the change is"),
    "unpublished_events": Series("News of changes that is yet to be published"),
    "alert_active": Series("1 while the metric has an open alert"),
    "alerts_total": Series("Alerts raised, by kind", "counter"),
    "page_hinkley_ratio": Series("The Page-Hinkley sum over its threshold; 1 raises an alert"),
    "floor_sd": Series("The smallest shift that the baseline can reveal, in standard deviations"),
    "thresholds_provisional": Series("1 while daily and weekly cycles are still being learnt"),
    "incident_began_timestamp_seconds": Series("When an open incident began; its labels say what moved"),
    "open_window_psi": Series("PSI so far in the newest window that is still filling"),
    "open_window_events": Series("Events so far in the newest window that is still filling"),
    "window_events": Series("Events in the newest judged window"),
    "window_end_timestamp_seconds": Series("When the newest judged window ended"),
    "mature_window_end_timestamp_seconds": Series("When the newest window that was judged on labels ended"),
    "labels_total": Series("Labels read from the label topic", "counter"),
    "waiting_calls": Series("With a payload, requests and responses that wait for their partner"),
    "unmatched_labels": Series("Labels that wait for their decision"),
    "expired_labels_total": Series("Labels given up: their decision is unknown or past its wait", "counter"),
    "labels_overdue": Series("1 if decisions are past their wait and labels have stopped coming"),
    "min_impact_ratio": Series("The limit on impact ratios"),
    "events_total": Series("Events counted in a window, late ones included", "counter"),
    "late_events_total": Series("Events that came after their window was first judged", "counter"),
    "rejected_events_total": Series("Records refused, by reason", "counter"),
    "skipped_events_total": Series("Records that hold no event, by reason", "counter"),
    "lost_offsets_total": Series("Offsets that Kafka no longer held when their turn came", "counter"),
    "consumer_lag": Series("Offsets yet to be read, over all partitions"),
    "offsets_lost_timestamp_seconds": Series("When offsets were last found to be lost"),
    "unsegmented_events_total": Series("Events whose value of a field in segments has no model", "counter"),
    "failure_info": Series("1 while the model cannot run; a label says why"),
    "pending_edit_info": Series("1 while an edit of the model's config is not in force; a label says why"),
    "reference_fitted_timestamp_seconds": Series("When the reference in force was fitted; a label names it"),
    "reference_rows": Series("The rows of the reference in force"),
    "warmup_events": Series("Events gathered so far for a reference that is a period of the topic"),
    "warmup_end_timestamp_seconds": Series("When that period ends"),
    "config_last_reload_successful": Series("0 if this replica refused the config at its last SIGHUP"),
    "store_up": Series("1 if this scrape could read the store"),
    "build_info": Series("The software's version and its Kafka client"),
}
for _metric in METRICS.values():
    SERIES[_metric.name] = Series(_metric.help)
    if _metric.has_interval:
        SERIES[f"{_metric.name}_low"] = Series(f"Lower end of the 95% interval of {_metric.name}")
        SERIES[f"{_metric.name}_high"] = Series(f"Upper end of the 95% interval of {_metric.name}")
