"""Sequence that only looks like an origin, genomes of the wrong species, and inputs with no call."""

import re
import warnings
from itertools import product

import numpy as np
import pytest

import gpuori
from gpuori.bases import LETTERS
from gpuori.scanning.repeats import mask_repeats
from tests import reference
from tests.samples import EXAMPLE, awkward_genome, chromosome, fasta, one_batch, random_dna


@pytest.mark.parametrize("seed", range(4))
def test_repeats_are_masked_as_the_reference_does(seed):
    rng = np.random.default_rng(seed)
    near_the_limit = (
        random_dna(rng, 9) + (random_dna(rng, unit) * 50)[:length] for unit in range(1, 15) for length in range(32, 40)
    )
    genome = awkward_genome(rng) | {"limits": "".join(near_the_limit)}
    batch = one_batch(genome)
    mask_repeats(batch.codes)
    masked = [
        LETTERS[batch.codes[start:end]].tobytes().decode() for start, end in zip(batch.starts, batch.ends, strict=True)
    ]
    assert masked == [reference.without_repeats(bases) for bases in genome.values()] != list(genome.values())


@pytest.mark.parametrize("species", ["sc", "sp", "pp", "kl"])
def test_no_call_in_a_microsatellite_bare_or_between_genes(species):
    repeats = {
        "".join(unit): "".join(unit) * (240 // length)
        for length in range(1, 7)
        for unit in product("AT", repeat=length)
    }
    assert list(gpuori.scan(repeats, species=species)) == []
    left, right = chromosome()[48_000:53_100], chromosome()[53_100:58_000]
    calls = gpuori.scan({unit: left + bases + right for unit, bases in repeats.items()}, species=species)
    assert [call for call in calls if len(left) <= call.position < len(left) + 240] == []


@pytest.mark.parametrize("species", ["sc", "sp", "pp"])
@pytest.mark.parametrize("weak", [0.72, 0.8, 0.9])
def test_at_rich_random_dna_gets_next_to_no_calls(species, weak):
    assert len(list(gpuori.scan({"a": random_dna(np.random.default_rng(7), 300_000, weak)}, species=species))) <= 1


def test_a_gap_flatters_no_site():
    """Missing context is no evidence that a site lies between genes."""
    gapped = "".join(chromosome()[at : at + 1000] + "N" * 1000 for at in range(0, 270_000, 2000))
    assert len(list(gpuori.scan({"a": gapped}, species="sc"))) <= len(list(gpuori.scan(EXAMPLE, species="sc")))


def test_the_right_species_draws_no_warning(cli):
    assert "warning" not in cli("scan", EXAMPLE, "--species", "sc").err


def test_the_wrong_species_is_told_a_better_one(cli):
    with pytest.warns(gpuori.SpeciesWarning, match=r"sc \(Saccharomyces cerevisiae\) fits it better"):
        list(gpuori.scan(EXAMPLE, species="pp"))
    status, _, err = cli("scan", EXAMPLE, "--species", "pp")
    assert status == 0
    assert err.startswith("gpuori: warning: this does not look like the genome that the model pp was made for")


def test_no_model_is_advised_for_a_stranger():
    with pytest.warns(gpuori.SpeciesWarning, match="train a model"):
        list(gpuori.scan({"a": random_dna(np.random.default_rng(0), 300_000, at=0.4)}, species="sc"))


def test_a_surrogates_composition_accuses_no_genome():
    stranger = {"a": random_dna(np.random.default_rng(0), 300_000, at=0.4)}
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        list(gpuori.scan(stranger, species="kl"))
    assert caught == []


def test_the_summary_gives_accuracy_at_the_threshold_in_use(cli):
    def figures(*options):
        err = cli("scan", EXAMPLE, "--species", "sc", *options).err
        return [float(x) for x in re.search(r"held-out precision (\S+) and recall (\S+) at (\S+),", err).groups()]

    low, default, high = figures("--min-score", 0.02), figures(), figures("--min-score", 0.9)
    assert (low[2], high[2]) == (0.02, 0.9)
    assert low[0] < default[0] < high[0]
    assert low[1] > default[1] > high[1]


def test_a_small_input_with_no_call_is_told_its_best_site(cli, tmp_path):
    records = {"a": chromosome()[54_000:55_000], "b": chromosome()[55_000:56_000]}
    (tmp_path / "gene.fa").write_bytes(fasta(records))
    best = max(gpuori.scan(records, species="sc", min_score=0), key=lambda call: call.probability)
    _, out, err = cli("scan", tmp_path / "gene.fa", "--species", "sc")
    assert out == b""
    assert f"the best site is {best.chrom}:{best.position + 1} " in err


def test_or_that_it_has_no_site(cli, tmp_path):
    (tmp_path / "gc.fa").write_bytes(fasta({"a": random_dna(np.random.default_rng(0), 500, at=0.2)}))
    assert "nothing here matches" in cli("scan", tmp_path / "gc.fa", "--species", "sc").err
