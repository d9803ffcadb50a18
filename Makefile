PYTHON ?= python3
UV_VERSION := 0.13.15
BIN := .venv/bin
SLOW_GROUPS := 24

.PHONY: demo demo-agents test test-lab test-slow test-rotation test-cgroup2 coverage lint setup small-model small-model-agents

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
	$(BIN)/pytest -m smoke
endif

test-lab: setup
	$(BIN)/pytest -m 'lab and not slow and not smoke'

test-slow: setup
	$(BIN)/pytest -m slow --durations-path tests/durations.json --store-durations --clean-durations

# One of SLOW_GROUPS groups of about equal length. The commit's hash chooses it, unless GROUP is given.
GROUP ?= $(shell echo $$((0x$$(git rev-parse HEAD | cut -c1-7) % $(SLOW_GROUPS) + 1)))
test-rotation: setup
	$(BIN)/pytest -m slow --durations-path tests/durations.json --splitting-algorithm least_duration \
		--splits $(SLOW_GROUPS) --group $(GROUP)

# In a virtual machine with cgroup v2. The tests' run folders and the lab's logs go to .cgroup2/.
test-cgroup2: setup
	$(BIN)/python -m compileall -q src
	$(BIN)/python -m tests.cgroup2.guest --out .cgroup2 $(GUEST) -- env PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 \
		$(BIN)/pytest -p pytest_asyncio.plugin -v tests/cgroup2 $(ARGS)

coverage: setup
	$(BIN)/pytest -n auto --dist worksteal -m 'not lab and not slow' --cov --cov-report term:skip-covered

small-model: setup
	benchmarks/small_model.sh $(BIN)/python -m benchmarks.llm openai-chat:SmolLM2-360M-Instruct --no-tools $(ARGS)

small-model-agents: setup
	MODEL=SmolLM2-1.7B-Instruct TOOLS=1 SEED=-1 benchmarks/small_model.sh $(BIN)/seatrial check examples/stock \
		--jobs 1 --faults delay,changed-number,wrong-arguments,tool-error $(ARGS)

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
