"""Physicochemical properties of dinucleotides and trinucleotides, and the sets of them that the papers use."""

import tomllib
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

# Electron-ion interaction pseudopotentials of A, C, G and T.
EIIP = np.array([0.1260, 0.1340, 0.0806, 0.1335])

DPCP = (
    "f_roll", "f_tilt", "f_twist", "f_slide", "f_shift", "f_rise", "roll", "tilt", "twist", "slide", "shift", "rise",
    "energy", "enthalpy", "entropy",
)  # fmt: skip
PSEDNC = (
    "tilt_stiffness", "roll_stiffness", "rise_stiffness", "shift_stiffness", "slide_stiffness", "twist_stiffness",
    "gc_content", "adenine_content", "thymine_content", "stacking_energy", "bending_stiffness", "electron_interaction",
    "pse_enthalpy", "pse_entropy",
)  # fmt: skip
TPCP = (
    "bendability_dnase", "bendability_consensus", "trinucleotide_gc_content", "nucleosome_positioning",
    "consensus_roll", "consensus_rigid", "dnase_i", "dnase_i_rigid", "mw_daltons", "nucleosome", "nucleosome_rigid",
)  # fmt: skip
SEFORI = ("mw_daltons", "nucleosome")


@cache
def _table() -> dict[str, dict[str, list[float]]]:
    return tomllib.loads(Path(__file__).with_suffix(".toml").read_text())


def property_names(word_length: int) -> list[str]:
    return [name for name, entry in _table().items() if len(entry["raw"]) == 4**word_length]


def property_values(names: tuple[str, ...], raw: bool = False) -> NDArray[np.float64]:
    """[property, word], as z-scores unless `raw`."""
    rows = []
    for entry in map(_table().__getitem__, names):
        values = np.array(entry["raw"])
        rows.append(values if raw else entry.get("z", (values - values.mean()) / values.std(ddof=1)))
    return np.array(rows, np.float64)
