PYTHON ?= $(if $(filter Windows_NT,$(OS)),python,python3)
BIN := .venv/$(if $(filter Windows_NT,$(OS)),Scripts,bin)

.PHONY: demo test lint benchmarks

demo: .venv/.core
	$(BIN)/body4d demo

test: .venv/.dev
	$(BIN)/python -m pytest -n auto --dist worksteal --durations 20

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmarks: .venv/.benchmarks

# Checked first, since a .venv of the wrong Python would outlast the next try.
.venv/pyvenv.cfg:
	@$(PYTHON) -c "import sys; sys.exit(0 if sys.version_info[1] in (11, 12, 13) else 'Name a Python from 3.11 to 3.13, as in: make PYTHON=python3.13')"
	$(PYTHON) -m venv .venv

.venv/.core: pyproject.toml | .venv/pyvenv.cfg
	$(BIN)/python -m pip install -q -e .
	touch $@

.venv/.dev: pyproject.toml | .venv/pyvenv.cfg
	$(BIN)/python -m pip install -q -e ".[dev]"
	touch $@ .venv/.core

.venv/.benchmarks: .venv/.dev
	$(BIN)/python -m pip install -q -e ".[dev,benchmarks]"
	touch $@
