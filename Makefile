# Needs only Python 3.11 or later. ARGS goes to pytest: make proofs ARGS="-k MGATHER"
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: proofs test lint known-cases setup installs lowest clean

proofs: setup
	$(BIN)/pytest proofs $(ARGS)

test: setup
	$(BIN)/pytest tests -n auto $(ARGS)

lint: $(VENV)/dev.done
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict

# After a change to a known defect, or to how counterexamples are shrunk. For any op's: ARGS="tile --spec DIR"
known-cases: setup
	$(BIN)/tileproof prove $(or $(ARGS),pto) --afresh --out build/cases --json build/known.json
	$(BIN)/python -m tileproof.proving.known_cases build/known.json

setup: $(VENV)/test.done

# A built wheel and a git URL each install and work outside the checkout.
installs: setup
	PYTHON=$(BIN)/python .ci/installs

# The tests pass on the lowest versions that pyproject.toml allows.
lowest:
	$(PYTHON) -m venv --clear build/lowest
	$(PYTHON) .ci/lowest.py > build/lowest/pins.txt
	build/lowest/bin/pip install --quiet --constraint build/lowest/pins.txt --editable '.[test,cvc5,bitwuzla]'
	build/lowest/bin/pytest -n auto $(or $(ARGS),tests)

clean:
	rm -rf $(VENV) build dist .tileproof *.egg-info

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Needs Python 3.11 or later: make PYTHON=python3.11")'
	$(PYTHON) -m venv $(VENV)

# The stem names an extra.
$(VENV)/%.done: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --editable '.[$*]'
	@touch $@
