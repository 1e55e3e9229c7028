# PYTHON chooses the stack: 3.11 and later run current torch, and 3.10 runs AllenNLP's own requirements.
PYTHON ?= python3
VENV ?= .venv
EXTRAS ?= test,lint
BIN := $(VENV)/bin

.PHONY: install demo test test-slow lint

install: $(VENV)/installed

$(VENV)/installed: setup.cfg
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --editable '.[$(EXTRAS)]'
	$(BIN)/pip install --no-deps allennlp==2.10.1
	touch $@

runs/demo/model.tar.gz: | install
	$(BIN)/allennlp train training_config/rsat.jsonnet --serialization-dir runs/demo --force

demo: runs/demo/model.tar.gz
	$(BIN)/allennlp predict $< fixtures/visit.jsonl

test: install
	$(BIN)/pytest -m 'not slow'

test-slow: install
	$(BIN)/pytest -m slow

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
