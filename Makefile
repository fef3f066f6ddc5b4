# Needs only Python 3.11+ and make. If uv is missing, it is installed into .tools/.
PYTHON ?= python3
NEWEST_PYTHON ?= python3.14
UV := $(shell uv --version >/dev/null 2>&1 && echo uv || echo .tools/bin/uv)
BIN := .venv/bin
# Set in many container images. Each process would compile every dependency again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-quick test-lowest test-newest lint format wheel install

demo: install
	$(BIN)/sentinel demo $(ARGS)

test: install
	$(BIN)/pytest -n auto $(ARGS)

# No browser, database server or daemon. tests/support/groups.py says which tests these are.
test-quick: install
	$(BIN)/pytest -n auto -m "not slow" $(ARGS)

# The quick tests, on the lowest versions that pyproject.toml allows. The test tools stay recent.
test-lowest: install
	$(UV) venv --quiet --clear --python $(BIN)/python .venv/lowest
	$(UV) pip compile --quiet --python .venv/lowest --all-extras --resolution lowest-direct \
		pyproject.toml >.venv/lowest/versions.txt
	$(UV) pip install --quiet --python .venv/lowest -r .venv/lowest/versions.txt -e . --group dev
	.venv/lowest/bin/pytest -n auto -m "not slow" $(ARGS)

# The quick tests, on the newest Python for which every dependency has a wheel.
test-newest: install
	UV_PROJECT_ENVIRONMENT=.venv/newest $(UV) sync --quiet --frozen --python $(NEWEST_PYTHON)
	.venv/newest/bin/pytest -n auto -m "not slow" $(ARGS)

lint: install
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

format: install
	$(BIN)/ruff check --fix-only
	$(BIN)/ruff format

wheel: | $(filter .tools/%,$(UV))
	$(UV) build --quiet --wheel $(ARGS)

install: | $(filter .tools/%,$(UV))
	$(UV) sync --quiet --frozen --inexact

# Debian's Python can have pip and no venv.
.tools/bin/uv:
	$(PYTHON) -m venv .tools && .tools/bin/pip install --quiet uv \
		|| { rm -rf .tools; $(PYTHON) -m pip install --quiet --target .tools uv; }
