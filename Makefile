VENV ?= .venv
SORF_DATA ?= datasets
ifeq ($(OS),Windows_NT)  # in a POSIX shell, such as Git Bash
PYTHON ?= python
BIN := $(VENV)/Scripts
else
PYTHON ?= python3
BIN := $(VENV)/bin
endif
PIP := $(BIN)/python -m pip install --quiet

ZHANG := $(foreach set,caltech101 scenes15 graz02,$(set)_logpolar $(set)_pairs_shapes) \
	caltech101_keypoints scenes15_keypoints voc2008_roi \
	$(foreach set,caltech101 scenes15 graz02 moths galaxies voc2008,$(set)_framework)
CHECKS := caltech101_spm $(foreach set,caltech101 scenes15,$(set)_lazebnik $(set)_fair)
PARRISH := eth80_percepts toys_percepts
BEYOND := caltech101_best caltech101_best_20 scenes15_best caltech101_ablation scenes15_ablation \
	smvs_dvd toys_matching
KERNEL_TESTS := $(foreach name,features codebooks encoders classifiers regions percepts vectors turned ridge matching,\
	tests/test_$(name).py)

.PHONY: suite demo test test-kernels test-commands test-windows test-arm lint bench reproduce beyond docs

demo: $(VENV)/core  ## Compare three methods on pictures that need no download
	$(BIN)/sorf run demo

test: $(VENV)/dev
	$(BIN)/pytest --numprocesses auto --maxprocesses 4

test-kernels: $(VENV)/dev  ## The compiled loops with bounds checks, in the code that any processor can run
	NUMBA_BOUNDSCHECK=1 NUMBA_CPU_NAME=generic NUMBA_CACHE_DIR=$(VENV)/checked-code \
		$(BIN)/pytest --numprocesses auto --maxprocesses 4 $(KERNEL_TESTS)

test-commands: $(VENV)/core  ## The README's commands, each twice into the same output
	$(BIN)/python tests/platforms/commands_twice.py

test-windows: $(VENV)/windows/python  ## The same under Wine, and the handling of open files. emulate.sh says what it needs.
	$< -m pytest tests/test_open_files.py
	$< tests/platforms/commands_twice.py

test-arm: $(VENV)/arm/python $(VENV)/core  ## Under qemu, Arm uses its dot products and finds this processor's words
	$< tests/platforms/words.py sdot > $(VENV)/arm/words
	$(BIN)/python tests/platforms/words.py | diff - $(VENV)/arm/words

lint: $(VENV)/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

reproduce: $(VENV)/core  ## Every table of both theses. It resumes where it stopped.
	$(BIN)/sorf run $(ZHANG) $(CHECKS) $(PARRISH)
	$(BIN)/sorf --plugin configs/readings/stages.py run configs/readings/*.yaml --out results/readings
	$(BIN)/python benchmarks/draws.py
	$(BIN)/python docs/generate.py

beyond: $(VENV)/core  ## The strongest recipes, and their ablations
	$(BIN)/sorf run $(BEYOND)
	$(BIN)/sorf run $(SORF_DATA)/flowers102 $(SORF_DATA)/eurosat_deic --out results/own_images \
		--method 'Fisher vectors of SIFT and colour' --set dataset.near_copies=false
	$(BIN)/python benchmarks/leaks.py
	$(BIN)/python docs/generate.py

bench: $(VENV)/bench  ## sorf beside VLFeat, faiss and scikit-learn. Needs libvlfeat, and an idle machine.
	$(BIN)/python benchmarks/pipelines.py
	$(BIN)/python benchmarks/stages.py
	$(BIN)/python benchmarks/matching.py
	$(BIN)/python benchmarks/graz02.py
	$(BIN)/python benchmarks/many_images.py
	$(BIN)/python docs/generate.py

suite: $(VENV)/suite  ## The default method beside a pretrained probe; copies, the audit and search. Needs an idle machine.
	$(BIN)/python benchmarks/suite.py
	$(BIN)/python benchmarks/copies.py
	$(BIN)/python benchmarks/audit.py
	$(BIN)/python benchmarks/search.py
	$(BIN)/python docs/generate.py

docs: $(VENV)/core  ## Fill the docs' tables from results/ and the stage classes
	$(BIN)/python docs/generate.py

$(VENV)/core: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(PIP) --editable .
	@touch $@

$(VENV)/dev $(VENV)/bench $(VENV)/suite: $(VENV)/core
	$(PIP) --editable '.[$(@F)]'
	@touch $@

$(VENV)/%/python: tests/platforms/emulate.sh pyproject.toml
	$< $* $(@D)
