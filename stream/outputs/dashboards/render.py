"""Every dashboard, as the files that Grafana imports."""

import json

from stream.outputs.dashboards.board import Board
from stream.outputs.dashboards.fairness import FAIRNESS
from stream.outputs.dashboards.model import MODEL
from stream.outputs.dashboards.overview import OVERVIEW
from stream.outputs.dashboards.panels import text
from stream.outputs.dashboards.performance import PERFORMANCE
from stream.outputs.dashboards.pipeline import PIPELINE
from stream.outputs.dashboards.queries import MODELS
from stream.outputs.rules.render import RULES
from stream.outputs.rules.runbooks import runbook

RUNBOOKS = Board(
    "runbooks",
    "Runbooks",
    "What is to be done about this alert?",
    [text(rule.name, f"{rule.summary}.", runbook(rule)) for rule in RULES],
)
BOARDS = (OVERVIEW, MODEL, PERFORMANCE, FAIRNESS, PIPELINE, RUNBOOKS)


def dashboard_files(time_range: str) -> dict[str, str]:
    """Each dashboard's JSON by file name. They open on the last `time_range`."""
    return {f"{board.name}.json": _file(board, time_range) for board in BOARDS}


def _file(board: Board, time_range: str) -> str:
    content = json.dumps(board.json(time_range), indent=2) + "\n"
    if board.one_model:
        # Grafana does not escape a single choice for use as a pattern, so it is matched exactly.
        pattern = json.dumps(MODELS)[1:-1]
        return content.replace(pattern, pattern.replace("=~", "="))
    return content
