"""The docs' configs, commands and Python examples are run, and their links lead somewhere."""

import re
import shlex
import tomllib

import pandas as pd
import pytest
import typer
import yaml

import detectors
import stream
from stream.cli import app
from stream.config.load import load_config
from stream.config.values import DAY_MS
from stream.plan.tumbling import Window
from stream.sources import lender
from tests.support.frames import START_MS
from tests.support.processes import ROOT, driftgauge

PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]
README, GETTING_STARTED = "README.md", "docs/getting-started.md"
HOUR_MS = 3_600_000


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)


def commands(page):
    """The arguments of each of the page's shell lines that starts driftgauge."""
    lines = [shlex.split(line, comments=True) for block in blocks(page, "sh") for line in block.splitlines()]
    return [words[1:] for words in lines if words[:1] == ["driftgauge"]]


def run_on_files(page, folder, *names):
    """What each command printed. Those that name no file of the folder need a broker, and are left out."""
    files = {path.name for path in folder.iterdir()}
    chosen = [words for words in commands(page) if words[0] in names and files.intersection(words)]
    assert [words[0] for words in chosen] == list(names)
    return [driftgauge(*words, cwd=folder).stdout for words in chosen]


def run_python(page):
    (example,) = blocks(page, "python")
    names = {}
    exec(example, names)
    return names


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """The files that the pages name: eleven hours of the lender, with lower incomes in the last five."""
    starts = range(START_MS, START_MS + 11 * HOUR_MS, HOUR_MS)
    hours = [
        lender.window_events(0, number, Window(start, start + HOUR_MS)).to_pandas()[::8]
        for number, start in enumerate(starts)
    ]
    pd.concat(hours).to_parquet(tmp_path / "decisions.parquet", index=False)
    pd.concat(hours).to_csv(tmp_path / "decisions.csv", index=False)
    pd.concat(hours[:6]).to_parquet(tmp_path / "training.parquet", index=False)
    pd.concat(hours[6:]).to_csv(tmp_path / "last_week.csv", index=False)
    monkeypatch.chdir(tmp_path)
    return tmp_path


def test_the_readmes_commands_and_python_find_that_incomes_fell(folder):
    _, replayed = run_on_files(README, folder, "init", "replay")
    assert "Data drift." in replayed and "income under" in replayed

    report = run_python(README)["report"]
    assert set(report.incidents.query("kind == 'data'").field) == {"income"}
    assert [diagnosis.state for diagnosis in report.diagnosis.values()] == ["data_drift"]
    assert "psi" in set(report.results.metric)
    assert "income under" in (folder / "report.html").read_text(encoding="utf-8")


def test_the_first_run_finds_that_incomes_fell_and_its_config_can_become_a_services(folder):
    inferred, checked, replayed = run_on_files(GETTING_STARTED, folder, "init", "check", "replay")
    of_init, of_replay = blocks(GETTING_STARTED, "text")
    assert of_init in inferred and of_replay in replayed
    assert "2,750 events" in checked and "0 problems" in checked
    assert "Data drift." in replayed and "income under" in replayed

    uncommented = re.sub(r"# (kafka|topic):", r"\1:", (folder / "driftgauge.yaml").read_text())
    config = load_config(yaml.safe_load(uncommented))
    assert "bootstrap.servers" in config.kafka and config.models["decisions"].topics == ("decisions",)


def test_compare_gives_one_verdict_in_the_shell_and_in_python(folder):
    (printed,) = run_on_files(GETTING_STARTED, folder, "compare")
    report = run_python(GETTING_STARTED)["report"]
    assert report.verdict in printed
    differing = set(report.tests.query("differs").field)
    assert report.differs and "income" in differing and "age" not in differing
    assert "income under" in (folder / "differences.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("page", [README, GETTING_STARTED])
def test_every_command_parses_even_if_it_needs_a_broker(page):
    known = typer.main.get_command(app).commands
    known = {**known, **{f"export {name}": own for name, own in known["export"].commands.items()}}
    typed = [[" ".join(words[:2]), *words[2:]] if words[0] == "export" else words for words in commands(page)]
    left_over = [known[name].make_context(name, arguments).args for name, *arguments in typed]
    assert left_over and not any(left_over)


def test_an_example_typed_without_its_last_file_says_what_is_missing(tmp_path):
    """Typer before 0.17.5 lets a missing argument through as None when Click is recent."""
    assert "Missing argument" in driftgauge("compare", "training.parquet", cwd=tmp_path, expect=2).stderr


def test_the_readme_names_functions_that_exist():
    sentence = re.search(r"textbook functions:(.*?)\.", (ROOT / README).read_text(), re.DOTALL)[1]
    names = set(re.findall(r"`(\w+)`", sentence))
    assert names and names <= set(detectors.__all__)


def test_the_docs_name_make_targets_that_exist():
    targets = set(re.findall(r"^([\w-]+):", (ROOT / "Makefile").read_text(), re.MULTILINE))
    named = {name for page in PAGES for name in re.findall(r"(?:`|\n)make ([\w-]+)", page.read_text())}
    targets |= {f"bench-{path.stem}" for path in (ROOT / "benchmarks").glob("*.py")}  # by a pattern rule
    assert "demo" in named and named <= targets


def test_getting_started_gives_the_command_for_each_extra():
    extras = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["optional-dependencies"]
    named = re.findall(r'`pip install "\.\[(\w+)\]"`', (ROOT / GETTING_STARTED).read_text())
    assert set(named) == set(extras) - {"dev"}


@pytest.mark.parametrize("page", [README, "docs/fairness.md", "docs/labels.md"])
def test_the_pages_config_runs_on_the_lenders_events(page):
    config = yaml.safe_load(blocks(page, "yaml")[0])
    days = (Window(start_ms, start_ms + 1000) for start_ms in range(START_MS, START_MS + 9 * DAY_MS, DAY_MS))
    events = pd.concat(lender.window_events(0, 21 + at, day).to_pandas() for at, day in enumerate(days))
    labels = events if "labels" in config["models"]["credit"] else None
    assert len(
        stream.replay(events, config, reference=lender.reference(0).to_pandas(), labels=labels).incidents
    )


def test_the_kubernetes_example_has_a_valid_config_and_probes_its_port(monkeypatch):
    monkeypatch.setenv("STORE_URL", "postgresql://user:password@host/database")
    config_map, deployment, _ = yaml.safe_load_all((ROOT / "deploy/kubernetes.yaml").read_text())
    config = load_config(yaml.safe_load(config_map["data"]["driftgauge.yaml"]))
    (container,) = deployment["spec"]["template"]["spec"]["containers"]
    assert config.listen == f"0.0.0.0:{container['ports'][0]['containerPort']}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    links = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text())
    assert [link for link in links if not (page.parent / link).exists()] == []
