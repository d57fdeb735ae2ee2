PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test bench

demo: .venv/core.installed
	$(BIN)/spacegod demo $(ARGS)

test: .venv/dev.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/pytest -n auto --dist loadgroup $(ARGS)

bench: .venv/dev.installed .venv-peers/installed
	$(BIN)/python benchmarks/run.py --peers .venv-peers/bin/python $(ARGS)

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/core.installed: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/dev.installed: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable ".[dev]"
	touch $@

# jaxmarl needs an older Gymnasium than ours, so it lives apart, on the same release of JAX.
.venv-peers/installed: benchmarks/peers.txt | .venv/dev.installed
	$(PYTHON) -m venv .venv-peers
	.venv-peers/bin/pip install --quiet -r benchmarks/peers.txt $$($(BIN)/pip freeze | grep '^jax==')
	touch $@
