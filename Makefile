PYTHON ?= python3
BIN := .venv/bin
PYTEST := OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadgroup
# Against the standard library alone, which takes seconds and finds the calls that a system lacks.
PORTABLE := $(BIN)/mypy src --config-file= --no-site-packages --ignore-missing-imports --cache-dir /dev/null --platform

.PHONY: install demo test test-slow lint

install: .venv/.train

demo: .venv/.train
	$(BIN)/foveal demo

test: .venv/.dev
	$(PYTEST)

# Installs Foveal afresh, runs it with no network, and runs the manual's examples that train.
test-slow: .venv/.dev
	$(PYTEST) -m slow

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(PORTABLE) win32
	$(PORTABLE) darwin
	$(BIN)/lint-imports

# Each stamp is named after the extra that it installs.
.venv/.train .venv/.dev: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --editable ".[$(patsubst .%,%,$(@F))]"
	touch $@
