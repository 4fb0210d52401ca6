PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint docs benchmarks

demo: .venv/local.stamp
	$(BIN)/otherhand demo

test: .venv/dev.stamp
	$(BIN)/pytest --numprocesses auto --dist worksteal

lint: .venv/dev.stamp
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: .venv/dev.stamp
	$(BIN)/python docs/generate.py

benchmarks: .venv/dev.stamp .venv/inspect.stamp .venv/peers.stamp
	$(BIN)/python -m benchmarks

$(BIN)/python:
	$(PYTHON) -m venv .venv

# The pin on torch has no local version, so pip takes a +cpu build wherever its index offers one.
.venv/local.stamp: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[local]'
	touch $@

# pip compiles what it installs, but not an editable package. Without that, PYTHONDONTWRITEBYTECODE slows every command.
.venv/dev.stamp: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[local,dev]'
	$(BIN)/python -m compileall -q src
	touch $@ .venv/local.stamp

# The benchmarks' baselines, kept apart so that their dependencies cannot move ours.
.venv/inspect.stamp: | $(BIN)/python
	$(PYTHON) -m venv .venv/inspect
	.venv/inspect/bin/python -m pip install --quiet inspect_ai==0.3.299 openai==3.77.0
	touch $@

.venv/peers.stamp: | $(BIN)/python
	$(PYTHON) -m venv .venv/peers
	.venv/peers/bin/python -m pip install --quiet --editable . evalica==0.4.2 arena-rank==0.1.1 pyfixest==0.60.0
	touch $@
