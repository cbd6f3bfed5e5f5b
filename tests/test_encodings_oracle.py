"""All eight encodings against iLearnPlus, which brings its own formulas and its own property tables."""

import importlib.util
import pickle
from pathlib import Path

import numpy as np
import pytest

import gpuori
from tests.samples import chromosome, fasta

SEQUENCES = [chromosome()[start : start + length] for start, length in [(199_300, 300), (9000, 77), (68_000, 2500)]]
DINUCLEOTIDE = [
    "Tilt", "Roll", "Rise", "Shift", "Slide", "Twist", "GC content", "Adenine content", "Thymine content",
    "Stacking energy", "Bending stiffness", "Electron_interaction", "Enthalpy", "Entropy",
]  # fmt: skip


@pytest.fixture(scope="module")
def oracle(tmp_path_factory):
    package = importlib.util.find_spec("ilearnplus")
    if package is None:
        pytest.skip("iLearnPlus is not installed; `make test` installs it")
    # Loaded by path, because the package itself imports a desktop toolkit.
    folder = Path(package.origin).parent / "util"
    spec = importlib.util.spec_from_file_location("FileProcessing", folder / "FileProcessing.py")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    path = tmp_path_factory.mktemp("oracle") / "sequences.fa"
    path.write_bytes(fasta({f"s{i}": bases for i, bases in enumerate(SEQUENCES)}))

    def run(method, table=None, **settings):
        arguments = []
        if table:
            values = pickle.loads((folder / "data" / f"{table}dnaPhyche.data").read_bytes())
            arguments = [DINUCLEOTIDE if table == "di" else [name for name in values if name != "MW-kg"], values]
        descriptor = module.Descriptor(str(path), settings)
        assert getattr(descriptor, method)(*arguments), descriptor.error_msg
        return descriptor.encoding_array[1:, 2:].astype(float)

    return run


CASES = {
    "kmer": lambda oracle: np.hstack([oracle("Kmer", kmer=k) for k in range(2, 6)]),
    "cksnap": lambda oracle: oracle("CKSNAP", kspace=5),
    "eiip": lambda oracle: oracle("PseEIIP"),
    # It lacks most of yORIpred's 15 properties, so the formula is checked on others.
    "dpcp:properties=twist_stiffness,gc_content,pse_entropy": lambda oracle: oracle(
        "DPCP", **{"Di-DNA-Phychem": "Twist;GC content;Entropy"}
    ),
    # It returns all 12 properties whatever it is asked; the tenth is MW-kg.
    "tpcp": lambda oracle: np.delete(oracle("TPCP", **{"Tri-DNA-Phychem": "Nucleosome"}), np.s_[576:640], axis=1),
    "psednc": lambda oracle: oracle("PseDNC", "di", lambdaValue=2, weight=1.0),
    "pseknc": lambda oracle: oracle("PseKNC", "di", lambdaValue=5, weight=0.8, kmer=5),
    "scpsetnc": lambda oracle: oracle("SCPseTNC", "tri", lambdaValue=2, weight=0.5),
}


@pytest.mark.parametrize("encoding", CASES)
def test_agrees_with_ilearnplus(oracle, encoding):
    np.testing.assert_allclose(gpuori.encode(SEQUENCES, encoding), CASES[encoding](oracle), rtol=0, atol=1e-6)
