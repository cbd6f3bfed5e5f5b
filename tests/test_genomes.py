"""Whole genomes, from the folder that GPUORI_DATA names (docs/data.md)."""

import gzip

import numpy as np
import pytest

import gpuori
from gpuori.backends.cpu import CpuBackend
from gpuori.models.catalogue import SPECIES
from gpuori.scanning.scan import Scan
from gpuori.training.labelled import read_labelled
from tests.samples import chromosome


def truth(folder):
    unsure = folder / "unsure.bed"
    return {"origins": folder / "origins.bed", "ignore": unsure if unsure.exists() else None}


@pytest.mark.parametrize("species", SPECIES, ids=lambda species: species.code)
def test_a_bundled_model_does_no_worse_on_its_own_genome_than_held_out(data, species):
    folder = data / species.code
    scan = gpuori.scan(folder / "genome.fa.gz", species=species.code)
    calls = list(scan)
    assert gpuori.evaluate(calls, **truth(folder), exclude=["chrM", "MT"])["f1"] >= scan.model.card.held_out["f1"]

    backend = CpuBackend(threads=3)
    backend.batch_size = 99_991
    assert list(Scan(folder / "genome.fa.gz", scan.model, backend)) == calls


def test_the_example_is_the_references_chromosome(data):
    records = gzip.decompress((data / "sc" / "genome.fa.gz").read_bytes()).decode()
    assert "".join(records.split(">chrVI\n")[1].split(">")[0].split()).upper() == chromosome()


def test_training_today_reaches_the_documented_accuracy(data):
    folder = data / "sp"
    figures = gpuori.cross_validate(folder / "genome.fa.gz", **truth(folder), exclude=["MT"])
    assert figures["average_precision"] >= 0.82
    assert figures["f1"] >= 0.79
    assert figures["mean_probability"] == pytest.approx(figures["precision"], abs=0.1)


@pytest.mark.parametrize(("species", "organelle"), [("sc", "chrM"), ("sp", "MT")])
def test_mitochondrial_dna_gets_next_to_no_calls(data, species, organelle):
    assert len(list(gpuori.scan(data / species / "genome.fa.gz", species=species, region=organelle))) <= 2


def test_centromeres_get_next_to_no_calls(data):
    calls = gpuori.scan(data / "sc" / "genome.fa.gz", species="sc")
    assert gpuori.evaluate(calls, data / "sc" / "centromeres.bed")["hits"] <= 2


@pytest.mark.parametrize("model", ["sc", "sp", "pp", "kl"])
@pytest.mark.parametrize("species", ["sc", "sp", "pp"])
def test_only_the_wrong_species_is_warned_of(cli, data, species, model):
    err = cli("scan", data / species / "genome.fa.gz", "--species", model).err
    assert ("warning" in err) == (f"The species {species} (" in err) == (model != species)


@pytest.mark.parametrize("species", ["sc", "sp", "pp", "kl"])
def test_another_strain_draws_no_warning(data, species, recwarn):
    rng = np.random.default_rng(0)
    genome = read_labelled(data / species / "genome.fa.gz", data / species / "origins.bed")
    for codes in genome.records.values():
        changed = rng.random(len(codes)) < 0.02
        codes[changed] = rng.integers(4, size=changed.sum())
    assert list(gpuori.scan(genome.letters(), species=species))
    assert [warning for warning in recwarn if warning.category is gpuori.SpeciesWarning] == []
