PYTHON ?= python3
BIN = .venv/bin

.PHONY: run test lint benchmark

run: .venv/has-nncli
	$(BIN)/nncli train configs/xor.yaml

test: .venv/has-test
	$(BIN)/pytest -q -n auto --maxprocesses 4

lint: .venv/has-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmark: .venv/has-benchmark
	$(BIN)/python -m benchmarks

.venv/has-nncli: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -q --disable-pip-version-check -e .
	@touch $@

.venv/has-%: .venv/has-nncli
	$(BIN)/pip install -q --disable-pip-version-check -e '.[$*]'
	@touch $@
