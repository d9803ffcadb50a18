PYTHON ?= python3
UV_VERSION := 0.13.15
BIN := .venv/bin

.PHONY: demo demo-agents test lint setup small-model small-model-agents

demo: setup
	$(BIN)/seatrial run examples/shop

demo-agents: setup
	env -u OPENAI_BASE_URL -u OPENAI_API_BASE $(BIN)/seatrial run examples/support

# The lab's tests measure time, so they have the machine to themselves. Under PYTHONDONTWRITEBYTECODE, each
# command that a test starts would compile the source anew.
test: setup
	$(BIN)/python -m compileall -q src
ifdef ARGS
	$(BIN)/pytest $(ARGS)
else
	$(BIN)/pytest -n auto --dist worksteal -m 'not lab and not slow'
	$(BIN)/pytest -m 'lab and not slow'
endif

small-model: setup
	benchmarks/small_model.sh $(BIN)/python -m benchmarks.llm openai-chat:SmolLM2-360M-Instruct $(ARGS)

small-model-agents: setup
	MODEL=SmolLM2-360M-Instruct benchmarks/small_model.sh $(BIN)/seatrial run examples/relay --jobs 1 $(ARGS)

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
