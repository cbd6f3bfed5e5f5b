from gpuori.cli import run

run()
