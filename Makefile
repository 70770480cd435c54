PYTHON ?= python3
BIN := .venv/bin

.PHONY: install demo test lint

install: .venv/.train

demo: .venv/.train
	$(BIN)/foveal demo

test: .venv/.dev
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadgroup

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Each stamp is named after the extra that it installs.
.venv/.train .venv/.dev: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --editable ".[$(patsubst .%,%,$(@F))]"
	touch $@
