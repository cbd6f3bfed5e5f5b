from dataclasses import replace

import numpy as np
import pytest

import gpuori
from gpuori.formats.pieces import encode_bases
from gpuori.methods import BUNDLED_METHODS
from gpuori.scanning.fragments import fragment_probabilities
from tests.reference import reverse_complement
from tests.reference_classifiers import sequence_log_odds
from tests.samples import EXAMPLE, chromosome, fasta, random_dna, random_window_model

MODEL = random_window_model(np.random.default_rng(0))
FRAGMENTS = [chromosome()[20_000 + length : 20_000 + 2 * length] for length in (50, 53, 119, 120, 121, 300, 1777)]


def even_odds(log_odds, length):
    blend = np.clip(np.log10(length / 100), 0, 1)
    return 1 / (1 + np.exp(-((1 - 0.2 * blend) * log_odds + 0.5 - 1.5 * blend - np.log(max(length / 1000, 1)))))


@pytest.mark.parametrize("from_sets", [False, True])
def test_a_record_scores_whole_or_by_its_best_window_on_both_strands(backend, from_sets):
    def best(bases):
        starts = range(0, len(bases) - MODEL.window + 1, MODEL.step)
        windows = [] if from_sets else [bases[start : start + MODEL.window] for start in starts]
        return sequence_log_odds(MODEL, windows or [bases]).max()

    model = replace(MODEL, calibration=None, baseline=None) if from_sets else MODEL
    backend.windows_per_batch, backend.pass_bytes = 40, 30 * MODEL.scorer.stack.bytes_per_row
    expected = [even_odds((best(one) + best(reverse_complement(one))) / 2, len(one)) for one in FRAGMENTS]
    found = fragment_probabilities(model, backend, [encode_bases(one, "") for one in FRAGMENTS])
    assert found == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("method", BUNDLED_METHODS)
def test_every_method_gives_either_strand_the_same_answer(method):
    sequences = [*FRAGMENTS, chromosome()[:30_000], "ACGTTTAN" * 40, "TTTA" * 90]
    forward = list(gpuori.predict(sequences, species="sc", method=method))
    assert forward == list(gpuori.predict(map(reverse_complement, sequences), species="sc", method=method))
    assert forward == [
        next(gpuori.predict({one.name: bases}, species="sc", method=method))
        for one, bases in zip(forward, sequences, strict=True)
    ]
    assert all(0 <= one.probability <= 1 for one in forward)


@pytest.mark.parametrize("method", BUNDLED_METHODS)
def test_every_method_puts_called_origins_above_the_dna_between(method):
    middles = np.array([call.position for call in gpuori.scan(EXAMPLE, species="sc", min_score=0.8)])
    origins, between = (
        [one.probability for one in gpuori.predict(sequences, species="sc", method=method)]
        for sequences in ([chromosome()[at - 150 : at + 150] for at in places] for places in (middles, middles - 2500))
    )
    assert np.mean(between) < 0.5 < np.mean(origins)


@pytest.mark.parametrize("method", ["locator", "xgboost"])
def test_length_alone_makes_no_origin(method):
    rng = np.random.default_rng(0)
    found = gpuori.predict([random_dna(rng, 100_000) for _ in range(10)], species="sc", method=method)
    assert np.mean([one.probability for one in found]) < 0.5


def test_a_record_whose_gaps_leave_no_window_is_unscored():
    gapped = "".join("N" if at % 4 == 0 else base for at, base in enumerate(FRAGMENTS[-2]))
    assert [one.label for one in gpuori.predict([gapped], model=MODEL)] == ["unscored"]


def test_the_table(cli, tmp_path):
    records = {"=1+1": FRAGMENTS[-1], "short": "ACGT" * 12, "gap": "N" * 500 + "ACGT", "empty": "", "b": FRAGMENTS[0]}
    (tmp_path / "in.fa").write_bytes(fasta(records))
    status, out, err = cli("predict", tmp_path / "in.fa", "--species", "S. cerevisiae")
    header, first, *unscored, last = (line.split("\t") for line in out.decode().splitlines())
    assert (status, header) == (0, ["name", "length", "class", "probability"])
    assert (first[:2], last[:2]) == (["'=1+1", "1777"], ["b", "50"])
    assert first[2] == ("origin" if float(first[3]) > 0.5 else "non-origin")
    assert unscored == [[name, str(len(records[name])), "unscored", "NA"] for name in ("short", "gap", "empty")]
    assert "5 records (3 unscored" in err


def test_records_that_share_a_name_each_get_their_row(tmp_path):
    (tmp_path / "in.fa").write_bytes(b"".join(fasta({"positive": bases}) for bases in FRAGMENTS))
    found = gpuori.predict(tmp_path / "in.fa", model=MODEL)
    assert [one[1:] for one in found] == [one[1:] for one in gpuori.predict(FRAGMENTS, model=MODEL)]


def test_bad_input_leaves_no_table(cli, tmp_path):
    (tmp_path / "in.fa").write_text(">a\nMKVLEEQ\n")
    status, out, _ = cli("predict", tmp_path / "in.fa", "--species", "sc")
    assert (status, out) == (1, b"")
