"""The worked examples of docs/connecting.md, as they stand on the page."""

import re

from tests.support.processes import ROOT

PAGE = (ROOT / "docs" / "connecting.md").read_text()


def blocks(heading, language="yaml"):
    """The code blocks between that heading and the next."""
    section = re.search(rf"^##+ {re.escape(heading)}\n(.*?)(?=^##+ |\Z)", PAGE, re.DOTALL | re.MULTILINE)
    return re.findall(rf"```{language}\n(.*?)```", section[1], re.DOTALL)
