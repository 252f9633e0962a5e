"""One step of the label join: match, bring the figures up to date, judge what is mature, and close."""

import math
from collections.abc import Sequence
from functools import partial
from itertools import takewhile

import numpy as np

from stream.config.model import ModelConfig
from stream.config.values import DAY_MS
from stream.labels.join import Matching
from stream.labels.maturity import Maturity, deadline_ms
from stream.moments import END_OF_TIME_MS
from stream.pipeline.judging import judge_labels
from stream.pipeline.transaction import STAGES_JUDGED, ModelTransaction
from stream.plan.labelling import absent_label
from stream.windows.decision_rows import DecisionRows
from stream.windows.life import Stage, Step, WindowLife
from stream.windows.watermark import Partition

_JUDGINGS_PER_JOIN = 4  # joining a window costs about as much as judging that many


def join_labels(
    transaction: ModelTransaction,
    config: ModelConfig,
    partitions: Sequence[Partition],
    now_ms: int,
    is_final: bool = False,
) -> bool:
    """Returns whether more may be waiting. `partitions` are the labels'; `is_final` means all is read."""
    windows, most = (
        transaction.windows,
        transaction.windows_at_once and max(transaction.windows_at_once // _JUDGINGS_PER_JOIN, 1),
    )
    judged_to_ms = min(
        (life.window.start_ms for life in windows.oldest(Stage.FILLING, 1)), default=END_OF_TIME_MS
    )
    current_to_ms = Matching(
        transaction.pending,
        transaction.tally,
        lambda start_ms: deadline_ms(config, windows.lives(start_ms, 1)[0].window),
        # A label comes after its decision, so one is given up once decisions are judged well past it.
        min(transaction.watermark_ms or 0, judged_to_ms) - min(config.wait_ms, DAY_MS),
        partial(_take_in, transaction, absent_label(config)),
        most or math.inf,
    ).run()
    has_matched = transaction.tally.matched_labels > 0
    maturity = Maturity(config, partitions, transaction.watermark_ms or 0, has_matched, now_ms, is_final)
    windows.mark_ripe(min(maturity.ripe_to_ms, judged_to_ms), now_ms)
    awaiting, mature = (
        [
            life
            for life in windows.oldest(stage, most)
            if life.window.start_ms < min(judged_to_ms, current_to_ms)
        ]
        for stage in (Stage.AWAITING_LABELS, Stage.MATURE)
    )
    return _ripen(transaction, maturity, awaiting, mature) or current_to_ms < END_OF_TIME_MS


def close_unwanted(transaction: ModelTransaction, now_ms: int) -> None:
    """For a model that no longer takes labels: decisions still go once their wait is over."""
    for stage in (Stage.AWAITING_LABELS, Stage.MATURE):
        for life in transaction.windows.oldest(stage, transaction.windows_at_once):
            if now_ms >= life.filling.grew_at_ms + transaction.alert_set(life.plan_id).plan.config.wait_ms:
                _close(transaction, [life], Step.NO_LABELS)
    for group in list(transaction.pending.label_groups()):
        transaction.tally.expired_labels += len(transaction.pending.take_labels(group.chunk_ids))


def _take_in(transaction: ModelTransaction, absent: float, start_ms: int, decisions: DecisionRows) -> None:
    (life,) = transaction.windows.lives(start_ms, 1)
    life.unlabelled, life.ripe_at_ms = int(np.isnan(decisions.labels).sum()), None
    if life.stage is Stage.MATURE and transaction.folds["label_state"].reaches(life):
        life.take(Step.LABELS_CHANGED)
    transaction.windows.update([life], "unlabelled", "ripe_at_ms", "stage")
    # Where no label means one thing, the labels so far are all of the other, and their figures false.
    is_fair_sample = life.stage is Stage.MATURE or not life.unlabelled or np.isnan(absent)
    if life.unlabelled < len(decisions) and is_fair_sample:
        _summarise(transaction, life, decisions.with_absent(absent))


def _ripen(
    transaction: ModelTransaction,
    maturity: Maturity,
    awaiting: Sequence[WindowLife],
    earlier: Sequence[WindowLife],
) -> bool:
    """Judges and closes windows in order. Returns whether any moved on."""
    abandoned, absent = list(takewhile(maturity.is_abandoned, awaiting)), absent_label(maturity.config)
    mature = list(takewhile(maturity.is_mature, awaiting[len(abandoned) :]))
    for life in mature if not np.isnan(absent) else ():
        if life.unlabelled and (decisions := transaction.pending.take_decisions(life.window.start_ms)):
            transaction.pending.add_decisions(life.window.start_ms, decisions, is_fresh=False)
            _summarise(transaction, life, decisions.with_absent(absent))
    _close(transaction, abandoned, Step.NO_LABELS)
    judged = [*earlier, *judge_labels(transaction, mature, maturity.now_ms)]
    waited = [life for life in judged if maturity.has_waited(life) or maturity.is_abandoned(life)]
    _close(transaction, waited, Step.WAIT_OVER)
    return bool(abandoned or mature or waited)


def _close(transaction: ModelTransaction, lives: Sequence[WindowLife], step: Step) -> None:
    for life in lives:
        transaction.pending.drop_decisions(life.window.start_ms)
        life.take(step)
    transaction.windows.update(lives, "stage")
    for life in lives if step is Step.NO_LABELS else ():
        transaction.windows.drop_samples("label_state", *life.window)


def _summarise(transaction: ModelTransaction, life: WindowLife, decisions: DecisionRows) -> None:
    (record,) = transaction.windows.read([life.window])
    summariser = transaction.alert_set(life.plan_id).summariser
    record.summary, sample = summariser.with_labels(record.summary, decisions)
    is_needed = life.stage not in STAGES_JUDGED["label_state"] or transaction.folds["label_state"].needs(life)
    record.sample = sample if is_needed else None
    transaction.windows.update([record], "summary", "sample")
