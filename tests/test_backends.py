"""Each backend against the reference."""

import numpy as np
import pytest

import gpuori
from gpuori.backends.interface import split_sites
from gpuori.models.catalogue import SPECIES
from gpuori.scanning.scan import Scan
from tests import reference
from tests.samples import awkward_genome, chromosome, one_batch, random_locator


def reference_calls(genome, model, min_score):
    return [
        call
        for name, bases in genome.items()
        for call in reference.calls_of(name, bases, model, min_score, model.min_distance)
    ]


@pytest.mark.parametrize("seed", range(3))
def test_tracks_match_the_reference(backend, seed):
    batch = one_batch(awkward_genome(np.random.default_rng(seed), bases=40_000))
    with backend.load(batch) as loaded:
        words = loaded.tracks[0] if backend.device == "cpu" else backend.mark_tracks(loaded.codes).get()
    bits = np.unpackbits(words.T.copy().view(np.uint8), axis=1, bitorder="little")
    for track, expected in reference.tracks_of("".join("ACGTN"[code] for code in batch.codes)).items():
        assert expected.any()
        assert np.array_equal(bits[track], expected), track.name


@pytest.mark.parametrize("seed", range(5))
def test_sites_features_and_scores_match_the_reference(backend, seed):
    rng = np.random.default_rng(seed)
    genome, model = awkward_genome(rng), random_locator(rng)
    batch = one_batch(genome)
    with backend.load(batch) as loaded:
        sites = backend.find_sites(loaded, model.motifs)
        values = backend.measure(loaded, sites, model.features)
        sites, values, scores = map(backend.to_host, (sites, values, backend.score(values, model.scorer)))
    found = zip(*(column.tolist() for column in (*split_sites(sites), values.T, scores)), strict=True)

    expected = [
        site._replace(position=site.position + start)
        for bases, start in zip(genome.values(), batch.starts, strict=True)
        for site in reference.sites_of(bases, model)
    ]
    assert len(expected) > 50
    assert sorted(found) == expected


@pytest.mark.parametrize("seed", range(4))
def test_a_whole_scan_matches_the_reference(backend, seed):
    rng = np.random.default_rng(100 + seed)
    genome, model = awkward_genome(rng), random_locator(rng, coarse=seed % 2)
    backend.batch_size, backend.sites_per_pass = 5000, 97
    expected = reference_calls(genome, model, model.min_score)
    assert len(expected) > 5
    assert list(Scan(genome, model, backend)) == expected


@pytest.mark.parametrize("species", SPECIES, ids=lambda species: species.code)
def test_bundled_models_match_the_reference(backend, species):
    genome, model = {"piece": chromosome()[160_000:205_000]}, gpuori.load_model(species.model_path())
    expected = reference_calls(genome, model, 0)
    assert len(expected) > 5
    assert list(Scan(genome, model, backend, min_score=0)) == expected


@pytest.mark.parametrize("bases", ["", "N" * 5000, "ACGT"])
def test_a_batch_with_no_sites(backend, bases):
    assert list(Scan({"a": bases}, gpuori.load_model(SPECIES[0].model_path()), backend, min_score=0)) == []
