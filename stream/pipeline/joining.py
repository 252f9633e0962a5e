"""One pass of the label join: match, bring the figures up to date, judge what is mature, and close."""

from collections.abc import Sequence
from itertools import islice, takewhile
from operator import attrgetter

import numpy as np

from stream.config.model import ModelConfig
from stream.config.values import DAY_MS
from stream.labels.join import match
from stream.labels.maturity import Maturity, deadline_ms
from stream.pipeline.judging import judge_labels
from stream.pipeline.transaction import ModelTransaction
from stream.plan.labelling import absent_label
from stream.windows.decision_rows import DecisionRows
from stream.windows.life import BEFORE_LABEL_VERDICT, JUDGED, OPEN_TO_LABELS, Stage, Step, WindowLife
from stream.windows.watermark import Partition


def join_labels(
    transaction: ModelTransaction,
    config: ModelConfig,
    partitions: Sequence[Partition],
    now_ms: int,
    is_final: bool = False,
) -> int:
    """Returns how many windows it moved on. `partitions` are the labels'; `is_final` means all is read."""
    lives = [life for stage in OPEN_TO_LABELS for life in transaction.windows.oldest(stage)]
    lives.sort(key=attrgetter("window"))
    match_labels(transaction, config, lives)
    has_matched = transaction.tally.matched_labels > 0
    maturity = Maturity(config, partitions, transaction.watermark_ms or 0, has_matched, now_ms, is_final)
    return ripen(transaction, maturity, list(takewhile(lambda life: life.stage in JUDGED, lives)))


def match_labels(transaction: ModelTransaction, config: ModelConfig, lives: Sequence[WindowLife]) -> None:
    """Gives the windows the labels that have come for them."""
    by_start, absent = {life.window.start_ms: life for life in lives}, absent_label(config)
    # A label comes after its decision, so one is given up once decisions are judged well past it.
    filling_ms = [life.window.start_ms for life in lives if life.stage is Stage.FILLING]
    expired_before_ms = min([transaction.watermark_ms or 0, *filling_ms]) - min(config.wait_ms, DAY_MS)

    def deadline_of(start_ms: int) -> int:
        return deadline_ms(config, by_start[start_ms].window)

    for start_ms, decisions in match(transaction.pending, deadline_of, expired_before_ms, transaction.tally):
        life = by_start[start_ms]
        life.unlabelled, life.ripe_at_ms = int(np.isnan(decisions.labels).sum()), None
        transaction.windows.update([life], "unlabelled", "ripe_at_ms")
        # Where no label means one thing, the labels so far are all of the other, and their figures false.
        is_fair_sample = life.stage is Stage.MATURE or not life.unlabelled or np.isnan(absent)
        if life.unlabelled < len(decisions) and is_fair_sample:
            _summarise(transaction, life, decisions.with_absent(absent))


def ripen(transaction: ModelTransaction, maturity: Maturity, lives: Sequence[WindowLife]) -> int:
    """Judges and closes windows in order. Returns how many steps they took."""
    ripe, absent = list(takewhile(maturity.is_ripe, lives)), absent_label(maturity.config)
    abandoned = list(takewhile(maturity.is_abandoned, lives[len(ripe) :]))
    rest = [*ripe, *lives[len(ripe) + len(abandoned) :]]
    newly_ripe = [life for life in ripe if not life.ripe_at_ms]
    for life in newly_ripe:
        life.ripe_at_ms = maturity.now_ms
    transaction.windows.update(newly_ripe, "ripe_at_ms")

    awaiting = (life for life in rest if life.stage is Stage.AWAITING_LABELS)
    mature = list(islice(takewhile(maturity.is_mature, awaiting), transaction.windows_at_once))
    for life in mature if not np.isnan(absent) else ():
        if life.unlabelled and (decisions := transaction.pending.take_decisions(life.window.start_ms)):
            transaction.pending.add_decisions(life.window.start_ms, decisions, is_fresh=False)
            _summarise(transaction, life, decisions.with_absent(absent))
    earlier = [life for life in ripe if life.stage is Stage.MATURE]
    waited = list(filter(maturity.has_waited, [*earlier, *judge_labels(transaction, mature)]))

    for step, closing in ((Step.WAIT_OVER, waited), (Step.NO_LABELS, abandoned)):
        for life in closing:
            transaction.pending.drop_decisions(life.window.start_ms)
            (record,) = transaction.windows.read([life.window])
            record.take(step)
            record.sample = None
            transaction.windows.update([record], "stage", "sample")
    return len(mature) + len(waited) + len(abandoned)


def _summarise(transaction: ModelTransaction, life: WindowLife, decisions: DecisionRows) -> None:
    (record,) = transaction.windows.read([life.window])
    summariser = transaction.alert_set(life.plan_id).summariser
    record.summary, sample = summariser.with_labels(record.summary, decisions)
    record.sample = sample if life.stage in BEFORE_LABEL_VERDICT else None
    transaction.windows.update([record], "summary", "sample")
