"""The Python API. Each command is a thin layer over one of its functions, which `gpuori` hands on."""
