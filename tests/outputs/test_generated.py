import pytest

from tests.support.processes import ROOT
from tools.generate import generated_files

GENERATED = generated_files()


@pytest.mark.parametrize("path", GENERATED)
def test_generated_file_is_current(path):
    assert (ROOT / path).read_text(encoding="utf-8") == GENERATED[path], "run `make generate`"


def test_no_dashboard_is_left_over():
    assert {str(path.relative_to(ROOT)) for path in ROOT.glob("grafana/dashboards/*")} <= GENERATED.keys()
