# Each target sets up what it needs. PYTHON must be 3.14 or later.
# 3.14 is preferred because lz4, which kafka-python decompresses with, has no wheel for 3.15 yet.
PYTHON ?= $(firstword $(shell command -v python$$(cat .python-version)) python3)
# NannyML, KServe and MLServer do not install on Python 3.14.
OLD_PYTHON ?= python3.12
BIN := .venv/bin
export OPENBLAS_NUM_THREADS := 1
# Tests and benchmarks start many processes, and each would compile the source again.
unexport PYTHONDONTWRITEBYTECODE
PEERS := .cache/peers

.PHONY: demo test test-long test-servers lint generate bench bench-service bench-frames chaos mutations scoreboard constraints

demo: .venv/installed
	$(BIN)/driftgauge demo

test: .venv/installed-dev
	$(BIN)/pytest -n 3 --dist worksteal -m "not long" $(ARGS)

test-long: .venv/installed-dev
	$(BIN)/pytest -n 3 --dist worksteal -m long $(ARGS)

# The tests of model servers' messages, with the bodies written by the servers' own packages.
test-servers: .venv/installed-dev $(PEERS)/kserve/installed $(PEERS)/mlserver/installed
	DRIFTGAUGE_TEST_SERVERS=$(CURDIR)/$(PEERS) $(BIN)/pytest -n 2 \
		tests/service/test_payloads.py tests/integration/test_servers.py $(ARGS)

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

generate: .venv/installed-dev
	$(BIN)/python -m tools.generate

# One after another, never side by side. Together they take over an hour.
bench:
	for part in live joins page service frames loads fleet scaling formats payloads commands; do $(MAKE) bench-$$part || exit 1; done

bench-service: .venv/installed-dev $(PEERS)/streaming/installed
	$(BIN)/python -m benchmarks.throughput --peers $(CURDIR)/$(PEERS)/streaming/bin/python $(ARGS)

bench-frames: .venv/installed-dev $(PEERS)/drift/installed
	$(BIN)/python -m benchmarks.frames --peers $(CURDIR)/$(PEERS)/drift/bin/python

bench-%: .venv/installed-dev
	$(BIN)/python -m benchmarks.$* $(ARGS)

chaos: .venv/installed-dev
	DRIFTGAUGE_CHAOS=long $(BIN)/pytest -n 3 --dist worksteal tests/integration/test_faults.py $(ARGS)

mutations: .venv/installed-dev
	$(BIN)/python tests/mutations.py $(ARGS)

scoreboard: .venv/installed-dev $(PEERS)/drift/installed $(PEERS)/embedding/installed
	$(PEERS)/embedding/bin/python -P benchmarks/scoreboard/sentences.py .cache/tables
	$(BIN)/python -m benchmarks.scoreboard --peers $(PEERS)/drift/bin/python $(ARGS)

constraints: .venv/installed-dev
	$(BIN)/uv pip compile --quiet --universal --upgrade --python-version 3.14 --all-extras --no-header --no-annotate \
		pyproject.toml -o constraints.txt

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 14) and "Python 3.14 or later is needed. Name one with PYTHON=")'
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/python
	@echo "Installing driftgauge in .venv. The first time takes a minute or so."
	$(BIN)/python -m pip install --quiet -c constraints.txt -e .
	touch $@

.venv/installed-dev: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet -c constraints.txt -e '.[dev]'
	touch $@ .venv/installed

$(PEERS)/%/installed: benchmarks/peers/%.txt
	$(if $(filter drift kserve mlserver,$*),$(OLD_PYTHON),$(PYTHON)) -m venv --clear $(PEERS)/$*
	$(PEERS)/$*/bin/python -m pip install --quiet -r $<
	touch $@
