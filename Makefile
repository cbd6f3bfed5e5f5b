PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
GPU_REPORT ?= gpu-check.json
WHEELS := .wheels

.PHONY: demo test lint bench models gpu-check wheels

demo: $(VENV)/has-base $(VENV)/fresh-kernels  ## Scan the example chromosome and print its calls
	@$(BIN)/gpuori scan examples/chrVI.fa.gz --species sc

test: $(VENV)/has-train $(VENV)/has-test $(VENV)/peer-ilearnplus $(VENV)/fresh-kernels  ## With GPUORI_DATA set, whole genomes too
	$(BIN)/pytest -q

lint: $(VENV)/has-train $(VENV)/has-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

bench: $(VENV)/has-bench $(VENV)/has-parquet $(VENV)/peer-iFeatureOmegaCLI $(VENV)/fresh-kernels
	$(BIN)/python -m bench.scan
	$(BIN)/python -m bench.encode

models: $(VENV)/has-train $(VENV)/fresh-kernels  ## Rebuild the bundled models from GPUORI_DATA
	$(BIN)/python tools/build_models.py

# Uses $(PYTHON) as it is, which must have CuPy, and installs nothing into it.
gpu-check:
	if [ -d $(WHEELS) ]; then for wheel in $(WHEELS)/*.whl; do $(PYTHON) -m zipfile -e $$wheel build/wheels; done; fi
	PYTHONPATH=$(CURDIR)/build/wheels:$$PYTHONPATH $(PYTHON) -m bench.gpu_check $(GPU_REPORT)

wheels:  ## Pure-Python wheels for gpu-check, to take to a machine that has no network
	$(PYTHON) -m pip download --quiet --no-deps --dest $(WHEELS) pyfaidx xopen

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/has-base: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	@touch $@

$(VENV)/has-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[$*]'
	@touch $@

# Peers to compare with. Their declared needs are a desktop's, or pinned to versions long gone.
$(VENV)/peer-%: | $(BIN)/python
	$(BIN)/python -m pip install --quiet --no-deps $(filter $*==%,ilearnplus==1.5 iFeatureOmegaCLI==1.0.2)
	@touch $@

# Numba's cache misses changes to the constants and helpers that a kernel takes from other files.
$(VENV)/fresh-kernels: $(shell find gpuori -name '*.py') | $(BIN)/python
	@find gpuori -name '*.nb[ic]' -delete
	@touch $@
