# PYTHON chooses the stack: 3.11 and later run current torch, and 3.10 runs AllenNLP's own requirements.
PYTHON ?= python3
VENV ?= .venv
EXTRAS ?= test,lint
BIN := $(VENV)/bin

.PHONY: install demo ready test test-slow lint

install: $(VENV)/installed

$(VENV)/installed: setup.cfg
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --editable '.[$(EXTRAS)]'
	$(BIN)/pip install --no-deps allennlp==2.10.1
	touch $@

demo: install
	mkdir -p runs
	$(BIN)/clinical-ie extract fixtures/visit.jsonl -o runs/demo.html
	$(BIN)/clinical-ie extract fixtures/visit.jsonl
	@echo "Open runs/demo.html to see the visit with its mentions."

# Rebuilds the model in the package. SOURCE may name a folder with the public files, in place of a download.
ready: install
	$(BIN)/clinical-ie corpus visits $(if $(SOURCE),--source $(SOURCE))
	$(BIN)/clinical-ie corpus drugbank $(if $(SOURCE),--source $(SOURCE))
	$(BIN)/clinical-ie train training_config/ready/teacher.jsonnet --serialization-dir runs/teacher --force
	$(BIN)/clinical-ie extract corpus:visits/unlabelled.jsonl --model runs/teacher/model.tar.gz -o runs/taught.jsonl
	$(BIN)/clinical-ie train training_config/ready/student.jsonnet --serialization-dir runs/student --force
	cp runs/student/model.tar.gz clinical_ie/ready/model.tar.gz

test: install
	$(BIN)/pytest -m 'not slow'

test-slow: install
	$(BIN)/pytest -m slow

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
