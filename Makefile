PYTHON ?= python3
BIN := .venv/bin
PINNED := tests/programs/pinned
LOCK := $(BIN)/uv pip compile --quiet --universal --generate-hashes --python-version 3.11 --no-header

.PHONY: run demo install programs test check lint format bench chaos fuzz error-rates openapi migration lock

run: install  ## Serve the API on http://127.0.0.1:8000
	$(BIN)/skillgrid serve

demo: install  ## Run an example skill on simulated models
	$(BIN)/skillgrid demo

install: .venv/.installed  ## Create .venv from the lock

.venv/.installed: pyproject.toml requirements/dev.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Skillgrid needs Python 3.11 or later. Try: make PYTHON=python3.11")'
	@# Made again by another Python, an environment would mix the libraries of the two.
	test -x $(BIN)/pip && test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --require-hashes -r requirements/installer.txt
	$(BIN)/uv pip install --quiet --python .venv --compile-bytecode --require-hashes -r requirements/dev.txt
	$(BIN)/uv pip install --quiet --python .venv --no-deps --no-build-isolation --editable .
	touch $@

programs: $(PINNED)/node_modules/.package-lock.json  ## Install the agent programs that the tests run

$(PINNED)/node_modules/.package-lock.json: $(PINNED)/package-lock.json
	cd $(PINNED) && npm ci --silent --ignore-scripts --no-audit --no-fund

test: install  ## Run the tests, which include drift of openapi/ and the migrations
	$(BIN)/pytest -n 4 --dist worksteal

check: lint test  ## Everything that CI checks

lint: install  ## Format, lint, types and import rules
	$(BIN)/ruff format --check
	$(BIN)/ruff check
	$(BIN)/mypy
	$(BIN)/lint-imports

format: install
	$(BIN)/ruff check --fix-only --quiet
	$(BIN)/ruff format --quiet

bench: install  ## Measure speed on simulated models, beside any peers that are on the PATH
	$(BIN)/python -m benchmarks.speed $(PARTS)

chaos: install  ## Check the bill and the runs under kills, full disks and broken replies
	$(BIN)/python -m benchmarks.chaos $(PARTS)

fuzz: install  ## Try the API and every parser with generated input, at length
	$(BIN)/python -m benchmarks.fuzz $(PARTS)

error-rates: install  ## Measure every verdict's misses and false alarms against a known truth
	$(BIN)/python -m benchmarks.error_rates

openapi: install  ## Rewrite openapi/openapi.json from the code
	$(BIN)/python -m skillgrid.server.openapi > openapi/openapi.json

migration: install  ## Draft a migration from the tables: make migration NAME="add suites"
	$(BIN)/python -m skillgrid.server.draft_migration "$(NAME)"
	$(MAKE) format

lock: install  ## Lock again after changing pyproject.toml; UPGRADE=--upgrade moves every pin
	$(LOCK) $(UPGRADE) pyproject.toml --all-extras -o requirements/runtime.txt
	$(LOCK) $(UPGRADE) pyproject.toml --all-extras --group dev -c requirements/runtime.txt -o requirements/dev.txt
	echo uv | $(LOCK) - -c requirements/dev.txt -o requirements/installer.txt
