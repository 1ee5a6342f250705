PYTHON ?= python$(shell cat .python-version)
BIN = .venv/bin

.PHONY: run test lint bench

run: .venv/installed
	$(BIN)/python -m creatures.evolve forage
	@echo "Before any of those, type: source $(BIN)/activate"

test: .venv/installed-dev
	$(BIN)/python -m pytest -n auto --dist worksteal

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/installed-bench
	$(BIN)/python -m benchmarks

$(BIN)/python:
	@$(PYTHON) -c '' || { echo "Install $(PYTHON), or name it: make PYTHON=PATH. See README.md."; exit 1; }
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/python
	@echo "Installing. The first time, PyBullet compiles for several minutes."
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/installed-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	touch $@
