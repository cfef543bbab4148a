PYTHON ?= python3
VENV ?= .venv
# On Linux the default torch brings gigabytes of CUDA. Name a CPU index here to avoid that.
TORCH_INDEX ?=

BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt

.PHONY: install demo test lint soak bench

install: $(VENV)/.base

demo: $(VENV)/.base
	$(BIN)/ketfolio demo

test: lint
	$(BIN)/pytest -n auto --maxprocesses 4 --dist worksteal

lint: $(VENV)/.extra-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

soak: $(VENV)/.extra-dev
	$(BIN)/pytest -m soak -s

bench: $(VENV)/.extra-bench
	$(BIN)/python -m benchmarks $(ROWS)

$(VENV)/.base: pyproject.toml constraints.txt
	$(PYTHON) -c 'import sys; sys.exit(0 if sys.version_info >= (3, 11) else "Python 3.11 or later is needed: make PYTHON=python3.11")'
	$(PYTHON) -m venv $(VENV)
	@echo "Installing into $(VENV). The first time takes a few minutes."
	$(if $(TORCH_INDEX),$(BIN)/python -m pip install --quiet --no-deps --constraint constraints.txt --index-url $(TORCH_INDEX) torch)
	$(INSTALL) --editable .
	touch $@

$(VENV)/.extra-%: $(VENV)/.base
	$(INSTALL) --editable '.[$*]'
	touch $@
