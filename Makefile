PYTHON ?= python3
UV_VERSION := 0.13.15
BIN := .venv/bin

.PHONY: demo test lint setup small-model

demo: setup
	$(BIN)/seatrial run examples/shop

test: setup
	$(BIN)/pytest $(ARGS)

small-model: setup
	benchmarks/llm/small_model.sh $(ARGS)

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

setup: .venv/.synced

# uv lives outside .venv, which it keeps equal to the lock file.
.uv/bin/uv:
	$(PYTHON) -m venv .uv
	.uv/bin/pip install --quiet uv==$(UV_VERSION)

.venv/.synced: pyproject.toml uv.lock | .uv/bin/uv
	.uv/bin/uv sync --quiet --frozen --compile-bytecode --python .uv/bin/python
	touch $@
