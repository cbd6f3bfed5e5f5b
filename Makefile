PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
GPU_REPORT ?= gpu-check.json
GPU_PYTHON_VERSION ?= 3.12
WHEELS := .wheels

.PHONY: demo test lint bench models accuracy gpu-check wheels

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
	$(BIN)/python -m bench.build_models

accuracy: $(VENV)/has-train $(VENV)/has-bench $(VENV)/fresh-kernels  ## After `make models`
	$(BIN)/python -m bench.accuracy
	$(BIN)/python -m bench.odd_input

# Uses $(PYTHON) as it is, which must have CuPy, and installs nothing into it.
gpu-check:
	rm -rf build/wheels
	$(PYTHON) -c 'import pyfaidx, xopen' 2>/dev/null || \
		for wheel in $(WHEELS)/*.whl; do $(PYTHON) -m zipfile -e $$wheel build/wheels; done
	PYTHONPATH=$(CURDIR)/build/wheels:$$PYTHONPATH $(PYTHON) -m bench.gpu_check $(GPU_REPORT)

wheels:  ## What gpu-check needs beyond a usual GPU image, to take to a Linux machine that has no network
	rm -rf $(WHEELS)
	$(PYTHON) -m pip download --quiet --no-deps --dest $(WHEELS) --only-binary=:all: \
		--python-version $(GPU_PYTHON_VERSION) --platform manylinux2014_x86_64 pyfaidx xopen backports.zstd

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
