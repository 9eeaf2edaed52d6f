PYTHON ?= python3
BIN := .venv/bin
# One more than the processors, since many tests spend time waiting.
JOBS ?= $(shell expr $$(getconf _NPROCESSORS_ONLN) + 1)
INSTALL := $(BIN)/pip install --quiet --constraint constraints.txt --editable
KERNEL := embedding/__pycache__/kernel-compiled

.PHONY: run test test-all test-install lint record pictures

run: .venv/.run
	$(BIN)/tercet serve --demo $(ARGS)

# The tests start hundreds of processes. Each would compile the sources again, and spin up threads that no fit uses.
test test-all: export PYTHONDONTWRITEBYTECODE :=
test test-all: export OPENBLAS_NUM_THREADS := 1
test: SELECTION := -m "not slow"
test test-all: .venv/.dev $(KERNEL)
	$(BIN)/pytest --numprocesses $(JOBS) --maxschedchunk 1 $(SELECTION) $(ARGS)

# It boots fresh systems, as root, and takes about a quarter of an hour.
test-install: .venv/.dev
	$(BIN)/pytest -s -o faulthandler_timeout=3600 tests/installation/rehearse.py $(ARGS)

record: .venv/.dev
	$(BIN)/pytest tests/upgrades/record.py

pictures: .venv/.dev
	$(BIN)/pytest tests/browser/pictures.py

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; (3, 11) <= sys.version_info < (3, 15) or sys.exit("The pinned packages need Python 3.11 to 3.14: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv

.venv/.run: pyproject.toml constraints.txt | $(BIN)/pip
	@echo "Installing Tercet into .venv, which takes a minute or two"
	$(INSTALL) '.[media]'
	@touch $@

.venv/.dev: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) '.[dev]'
	@touch $@ .venv/.run

# Otherwise the workers of the first test servers would all compile it at once, while their tests wait.
# A few rows and many rows take different loops.
$(KERNEL): embedding/_euclidean.py embedding/_jit.py embedding/_kernel.py embedding/_triplet_set.py embedding/_bayesian/pairs.py | .venv/.dev
	$(BIN)/python -c 'from embedding import TSPTE; [TSPTE().fit([[0, 1, 2], [1, 0, 2]] * n, [0.9, 0.8] * n) for n in (1, 9)]'
	$(BIN)/python -c 'from embedding import BayesianMap; BayesianMap(n_draws=2).fit([[0, 1, 2]])'
	@touch $@
