"""Every dashboard, as the files that Grafana imports."""

import json

from grafana_foundation_sdk.cog.encoder import JSONEncoder

from stream.outputs.rules.render import RULES
from stream.outputs.rules.runbooks import runbook
from tools.dashboards.board import Board
from tools.dashboards.compare import COMPARE
from tools.dashboards.fairness import FAIRNESS
from tools.dashboards.model import MODEL
from tools.dashboards.overview import OVERVIEW
from tools.dashboards.panels import text
from tools.dashboards.performance import PERFORMANCE
from tools.dashboards.pipeline import PIPELINE
from tools.dashboards.queries import MODELS

RUNBOOKS = Board(
    "runbooks",
    "Runbooks",
    "What is to be done about this alert?",
    [text(rule.name, f"{rule.summary}.", runbook(rule)) for rule in RULES],
)
BOARDS = (OVERVIEW, MODEL, PERFORMANCE, FAIRNESS, COMPARE, PIPELINE, RUNBOOKS)


def dashboard_files(time_range: str) -> dict[str, str]:
    """Each dashboard's JSON by file name. They open on the last `time_range`."""
    return {f"{board.name}.json": _file(board, time_range) for board in BOARDS}


def _file(board: Board, time_range: str) -> str:
    content: str = JSONEncoder(indent=2).encode(board.built(time_range, BOARDS)) + "\n"
    if board.one_model:
        # Grafana does not escape a single choice for use as a pattern, so it is matched exactly.
        pattern = json.dumps(MODELS)[1:-1]
        return content.replace(pattern, pattern.replace("=~", "="))
    return content
