PYTHON ?= python3
BIN := .venv/bin
NATIVE := $(shell find native -type f)
BUILD_REQUIRES := import tomllib; \
	print(*tomllib.load(open("pyproject.toml", "rb"))["build-system"]["requires"])

.PHONY: setup demo test bench clean

setup: .venv/installed

.venv/tools: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --upgrade pip cmake ninja $$($(BIN)/python -c '$(BUILD_REQUIRES)')
	touch $@

# An editable install: only changes to native/ need another build, and that one is incremental.
.venv/installed: .venv/tools $(NATIVE)
	$(BIN)/pip install --quiet --no-build-isolation -Cbuild-dir=build/native -e '.[test]'
	touch $@

demo: setup
	$(BIN)/th examples/train_convnet.lua

test: setup
	$(BIN)/python -m pytest -q -n auto --dist loadfile

bench: setup
	$(BIN)/python benchmarks/run.py $(if $(TORCH7),--torch7 $(TORCH7))

clean:
	rm -rf .venv build
