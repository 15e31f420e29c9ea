PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/installed

.PHONY: demo test quick lint bench lock

demo: $(INSTALLED)
	$(BIN)/lablda run

test: $(INSTALLED)
	$(BIN)/pytest -n 2 --dist loadfile

# The core, without real corpora, a browser, a cluster or a Prefect server.
quick: $(INSTALLED)
	LABLDA_CORPORA= $(BIN)/pytest -n 2 --dist loadfile tests/core -k "not browser and not distributed"

lint: $(INSTALLED)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy

# PARTS picks some of them, as in: make bench PARTS="training inference"
bench: $(INSTALLED)
	$(BIN)/uv pip install --quiet --python $(BIN)/python --editable '.[bench]' --constraint requirements.lock
	$(BIN)/python -m benchmarks $(PARTS)

lock: $(BIN)/uv
	$(BIN)/uv pip compile --quiet pyproject.toml --extra dask --extra dev --extra encoder --universal --python-version 3.11 \
		--no-header --no-annotate --output-file requirements.lock

$(INSTALLED): pyproject.toml requirements.lock | $(BIN)/uv
	$(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python --requirement requirements.lock --editable .
	touch $@

$(BIN)/uv:
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check uv
