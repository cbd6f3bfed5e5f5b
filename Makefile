PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
GPU_REPORT ?= gpu-check.json
GPU_PYTHON_VERSION ?= 3.12
WHEELS := .wheels
INSTALLS ?= wheel or sdist or git
FUZZ_EXAMPLES ?= 10000
TESTING := $(VENV)/has-test $(VENV)/peer-ilearnplus
ifeq ($(shell uname),Linux)
TESTING += $(VENV)/peer-nvforest
endif

.PHONY: demo test lint install-check fuzz bench scale models accuracy papers rapids-check gpu-check wheels

demo: $(VENV)/has-base  ## Scan the example chromosome and print its calls
	@$(BIN)/gpuori scan examples/chrVI.fa.gz --species sc

test: $(TESTING)  ## With GPUORI_DATA set, whole genomes too
	$(BIN)/pytest -q --numprocesses auto --maxprocesses 4 --dist worksteal

lint: $(VENV)/has-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

install-check: $(VENV)/has-test  ## The git URL installs what is committed
	$(BIN)/pytest -q tests/installs.py -k '$(INSTALLS)'

fuzz: $(VENV)/has-test
	GPUORI_FUZZ=$(FUZZ_EXAMPLES) $(BIN)/pytest -q --numprocesses auto tests/test_properties.py

bench: $(VENV)/has-bench $(VENV)/peer-iFeatureOmegaCLI
	$(BIN)/python -m compileall -q gpuori
	$(BIN)/python -m bench.peers

scale: $(VENV)/has-train
	$(BIN)/python -m bench.scale

models: $(VENV)/has-train  ## Rebuild the bundled models from GPUORI_DATA
	rm -rf build/folds
	$(BIN)/python -m bench.build_models

accuracy: $(VENV)/has-bench  ## After `make models`
	$(BIN)/python -m bench.accuracy
	$(BIN)/python -m bench.odd_input
	$(BIN)/python -m bench.methods

papers: $(VENV)/has-train
	$(BIN)/python -m bench.papers

# In an environment of its own: RAPIDS is large, and holds Numba back. It needs no GPU.
rapids-check:
	$(MAKE) VENV=build/rapids build/rapids/has-rapids13
	build/rapids/bin/python -m pip install --quiet pytest
	build/rapids/bin/python -m pytest -q tests/cuml_calls.py tests/test_rapids.py

# Uses $(PYTHON) as it is, which must have CuPy, and installs nothing into it.
gpu-check:
	rm -rf build/wheels
	$(PYTHON) -c 'import pyfaidx, xopen' 2>/dev/null || \
		for wheel in $(WHEELS)/*.whl; do $(PYTHON) -m zipfile -e $$wheel build/wheels; done
	PYTHONPATH=$(CURDIR)/build/wheels:$$PYTHONPATH $(PYTHON) -m bench.gpu_check $(GPU_REPORT) $(GPU_PARTS)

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

# Enough for its CPU mode. Its declared needs add gigabytes of CUDA.
$(VENV)/peer-nvforest: | $(BIN)/python
	$(BIN)/python -m pip install --quiet --no-deps 'treelite>=4.7,<5' 'rapids-logger==0.3.*' \
		$(foreach name,nvforest libnvforest pylibraft libraft rmm librmm,'$(name)-cu13==26.10.*')
	@touch $@
