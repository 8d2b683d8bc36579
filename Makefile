# DATA, OUTPUT, PRESET, WORKERS and DEVICE are passed on, and so is ARGS: make ablations DATA=data ARGS="--seeds 5"
# The vlm and train jobs also take MODEL.
PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/pip install --quiet --constraint constraints.txt
PARALLEL_PYTEST := OPENBLAS_NUM_THREADS=1 $(BIN)/pytest --numprocesses logical --maxprocesses 4
SPACY_MODEL := en_core_web_lg

JOB ?= ablations

# Through the environment, so that the shell never reads a path as a command.
export DATA OUTPUT MODEL PRESET
MODEL_OPTION = $(if $(MODEL),--model "$$MODEL")
OPTIONS = $(if $(DATA),--data "$$DATA") $(if $(OUTPUT),--output "$$OUTPUT") $(if $(PRESET),--preset "$$PRESET") \
	$(if $(WORKERS),--workers $(WORKERS)) $(if $(DEVICE),--device $(DEVICE)) $(ARGS)

.PHONY: ablations photos vlm submit install install-photos install-editor test test-slow test-browser test-cluster lint bench

ablations: install
	@$(BIN)/binvqa ablations $(OPTIONS)

photos: install-photos
	@$(BIN)/binvqa photos $(OPTIONS)

vlm: .venv/.photo-packages
	@$(BIN)/binvqa vlm $(MODEL_OPTION) $(OPTIONS)

submit: install
	@$(BIN)/python jobs/submit.py $(JOB) $(if $(filter vlm train,$(JOB)),$(MODEL_OPTION)) $(OPTIONS)

install: .venv/.packages .venv/.spacy-model

install-photos: .venv/.photo-weights

install-editor: .venv/.editor-packages

test: .venv/.test-packages
	$(PARALLEL_PYTEST) --dist loadfile -m 'not slow and not cluster and not browser' $(ARGS)

test-slow: .venv/.test-packages
	$(PARALLEL_PYTEST) --dist worksteal -m slow $(ARGS)

test-browser: .venv/.test-packages
	$(BIN)/pytest -m browser $(ARGS)

test-cluster: .venv/.test-packages .tools/bin/weed
	PATH="$(CURDIR)/.tools/bin:$$PATH" $(BIN)/pytest -m cluster $(ARGS)

lint: .venv/.test-packages
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy

bench: install-photos .venv/.test-packages
	PATH="$(CURDIR)/.tools/bin:$$PATH" $(BIN)/python -u -m tests.benchmarks.bench $(ARGS)

.venv/.packages: pyproject.toml constraints.txt
	@echo "Installing packages into .venv ..." >&2
	@test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	@$(PIP) --editable . >&2
	@touch $@

.venv/.spacy-model: | .venv/.packages
	@echo "Installing the spaCy model ..." >&2
	@if command -v micromamba >/dev/null; then \
		rm -rf .venv/model && \
		micromamba create --yes --quiet --prefix "$(CURDIR)/.venv/model" --no-deps --override-channels \
			--channel conda-forge spacy-model-$(SPACY_MODEL)=3.8.0 >&2 && \
		echo "$(CURDIR)/.venv/model" > "$$($(BIN)/python -c 'import site; print(site.getsitepackages()[0])')/spacy-model.pth"; \
	else \
		$(BIN)/python -m spacy download $(SPACY_MODEL) >&2; \
	fi
	@$(BIN)/python -c 'from binvqa.language.parser import model_version; model_version()'
	@touch $@

.venv/.photo-packages: .venv/.packages | .venv/.spacy-model
	@$(PIP) --editable '.[photos]' >&2
	@touch $@

.venv/.photo-weights: .venv/.photo-packages
	@echo "Downloading the photo models ..." >&2
	@$(BIN)/python -c 'from binvqa.photos import weights as w; [w.model_folder(m) for m in w.COMMITS]'
	@touch $@

.venv/.editor-packages: .venv/.packages | .venv/.spacy-model
	@$(PIP) --editable '.[editor]' >&2
	@touch $@

.venv/.test-packages: .venv/.photo-packages .venv/.editor-packages
	@$(PIP) --editable '.[dev]' >&2
	@touch $@

.tools/bin/weed:
	@if command -v weed >/dev/null; then \
		mkdir -p .tools/bin && ln -s "$$(command -v weed)" $@; \
	elif command -v micromamba >/dev/null; then \
		micromamba create --yes --quiet --prefix "$(CURDIR)/.tools" --override-channels --channel conda-forge seaweedfs; \
	else \
		echo "The cluster tests need SeaweedFS: put weed or micromamba on PATH." >&2; exit 1; \
	fi
