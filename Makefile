PYTHON ?= python$(shell cat .python-version)
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: demo test lint bench docs clean

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

# Each target installs what it needs and no more, so that `make demo` starts quickly.
$(VENV)/has-core: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

$(VENV)/has-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[$*]'
	touch $@

demo: $(VENV)/has-core
	mkdir -p build/demo
	$(BIN)/featscale inspect sample_data/train.csv -t defaulted
	$(BIN)/featscale fit sample_data/train.csv -m auto -t defaulted -p build/demo/scaler.json
	$(BIN)/featscale transform sample_data/test.csv -p build/demo/scaler.json -o build/demo/test.scaled.csv
	head -n 4 build/demo/test.scaled.csv
	$(BIN)/featscale check sample_data/test.csv -p build/demo/scaler.json

# Many tests start the command, and PYTHONDONTWRITEBYTECODE would have each one compile it.
test: $(VENV)/has-test
	$(BIN)/python -m compileall -q featscale
	$(BIN)/python -m pytest -q -n 2 --dist worksteal $(ARGS)

lint: $(VENV)/has-test $(VENV)/has-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

bench: $(VENV)/has-bench
	$(BIN)/python benchmarks/run.py $(ARGS)

docs: $(VENV)/has-core
	$(BIN)/python docs/generate_commands.py

clean:
	rm -rf $(VENV) build dist
