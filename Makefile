PYTHON ?= python3
ENGINE ?= docker
IMAGE ?= denoise-score

.PHONY: demo test test-all lint image bench record

demo: .venv/installed
	.venv/bin/denoise-score demo

test: .venv/for-tests
	.venv/bin/pytest -m "not reference and not system"

test-all: .venv-all/installed
	.venv-all/bin/pytest

lint: .venv/for-tests
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy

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

.venv-all/installed: pyproject.toml $(wildcard requirements*.txt)
	$(PYTHON) -m venv .venv-all
	.venv-all/bin/pip install --quiet $(addprefix -r ,$(wildcard requirements*.txt)) \
		-e ".[reference,cluster]"
	touch $@
