CORES ?= all
BIN := .venv/bin
# The uv on the PATH, or else a copy that this file installs.
UV := $(or $(shell command -v uv),.uv/bin/uv)
INSTALL := $(UV) pip install --quiet --python .venv --compile-bytecode
RESOLVE := $(UV) pip compile --quiet --upgrade --no-header --no-annotate pyproject.toml

.PHONY: demo test lint benchmark install-networks pins schema

demo: .venv/installed
	$(BIN)/lhc-anomaly demo --cores $(CORES)

test: .venv/installed-dev
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile

lint: .venv/installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/snakefmt --check Snakefile workflow/rules

benchmark: .venv/installed-dev
	$(BIN)/lhc-anomaly demo results/bundled/dijet/rnd1/sb2/bdt/ot5.parquet --configfile tests/benchmarks/bundled.yaml
	$(BIN)/python tests/benchmarks/stages.py

# PyTorch, without which `make test` skips the networks' tests.
install-networks: .venv/installed-dev
	$(INSTALL) --requirements envs/requirements-networks.txt --constraints envs/requirements-dev.txt

pins: | .venv/pyvenv.cfg
	$(RESOLVE) --output-file envs/requirements.txt
	$(RESOLVE) --extra test --extra lint --constraints envs/requirements.txt --output-file envs/requirements-dev.txt
	$(RESOLVE) --extra networks | grep '^torch==' >envs/requirements-networks.txt

schema: .venv/installed
	$(BIN)/python -m lhc_anomaly.config.schema >workflow/schemas/config.schema.json

# Run from /, since pyenv's python3 fails in a directory whose .python-version it does not have.
.uv/bin/uv:
	cd / && python3 -m venv "$(CURDIR)/.uv"
	.uv/bin/python -m pip install --quiet uv

# uv finds the interpreter that .python-version names, or downloads it.
.venv/pyvenv.cfg: .python-version | $(filter .uv/%,$(UV))
	$(UV) venv --quiet --clear --seed .venv

.venv/installed: envs/requirements.txt pyproject.toml .venv/pyvenv.cfg
	$(INSTALL) --requirements envs/requirements.txt --editable .
	$(BIN)/python -m compileall -q workflow/src
	touch $@

.venv/installed-dev: envs/requirements-dev.txt .venv/installed
	$(INSTALL) --requirements envs/requirements-dev.txt
	touch $@
