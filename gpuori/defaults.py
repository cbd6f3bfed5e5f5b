"""Defaults that the API and the command line share. Kept apart so that `--help` can show them without loading Numba."""

CONTEXT = 4300  # Windows out to 4,000 bp, and the 300 bp that decide whether a base there is in a reading frame.
TRACK_BIN = 50
FOLDS = 5
COMPARED_COLUMNS = 100
