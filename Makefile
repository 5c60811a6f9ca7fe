PYTHON ?= python3
ENGINE ?= docker
IMAGE ?= denoise-score
QUICK = -n auto -m "not reference and not system"

.PHONY: demo test test-lowest test-all lint image bench record

demo: .venv/installed
	.venv/bin/denoise-score demo

test: .venv/for-tests
	.venv/bin/pytest $(QUICK)

test-lowest: .venv-lowest/installed
	.venv-lowest/bin/pytest $(QUICK)

test-all: test .venv-all/installed
	.venv-all/bin/pytest -m "reference or system"

lint: .venv/for-tests
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy
	.venv/bin/lint-imports --no-cache

image:
	$(ENGINE) build --tag $(IMAGE) .

bench: .venv-all/installed
	.venv-all/bin/python -m benchmarks $(PARTS)

record: .venv-all/installed
	.venv-all/bin/python -m tests.record

.venv/installed: pyproject.toml requirements.txt
	$(PYTHON) -m venv .venv
	.venv/bin/pip install --quiet -r requirements.txt -e .
	touch $@

.venv/for-tests: .venv/installed requirements-test.txt
	.venv/bin/pip install --quiet -c requirements.txt -r requirements-test.txt
	touch $@

# Each floor in pyproject.toml, with those of the formats extra, as an exact version.
.venv-lowest/installed: pyproject.toml requirements-test.txt
	$(PYTHON) -m venv .venv-lowest
	sed -n 's/^    "\(.*\)>=\(.*\)",$$/\1==\2/p' pyproject.toml > .venv-lowest/floors.txt
	.venv-lowest/bin/pip install --quiet -r .venv-lowest/floors.txt -e . \
		-c requirements-test.txt hypothesis pytest pytest-xdist SimpleITK
	touch $@

.venv-all/installed: pyproject.toml $(wildcard requirements*.txt)
	$(PYTHON) -m venv .venv-all
	.venv-all/bin/pip install --quiet $(addprefix -r ,$(wildcard requirements*.txt)) \
		-e ".[formats,reference,cluster]"
	touch $@
