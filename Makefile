# `make run ARGS="--full"` passes arguments on. PYTHON is the interpreter from which .venv is made.
PYTHON ?= python3
VENV := .venv/bin/python

# A run starts hundreds of interpreters, and each would compile the same sources again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: run test lint mutants speed docs reach .venv

run: .venv
	$(VENV) -m cutecheck run $(ARGS)

# The suite's default run, cutecheck's own tests and the docstrings' examples.
test: .venv
	$(VENV) -m pytest -n auto --dist worksteal -o norecursedirs=__pycache__ --doctest-modules \
		tests cutecheck/oracle cutecheck/export cutecheck/bench $(ARGS)

lint: .venv
	$(VENV) -m ruff check .
	$(VENV) -m ruff format --check .
	$(VENV) -m mypy

mutants: .venv
	$(VENV) -m tools.mutants $(ARGS)

speed: .venv
	$(VENV) -m tools.speed $(ARGS)

docs: .venv
	$(VENV) -m tools.tables

reach: .venv
	$(VENV) -m tools.reach $(ARGS)

.venv: .venv/installed

.venv/installed: pyproject.toml
	test -x $(VENV) || $(PYTHON) -m venv .venv
	$(VENV) -c 'import torch' 2>/dev/null || $(VENV) -m pip install --quiet $(PIP_FLAGS) "$$(tools/torch-requirement)"
	$(VENV) -m pip install --quiet $(PIP_FLAGS) --editable '.[dev]'
	touch $@
