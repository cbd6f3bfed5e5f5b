"""Training on a made-up species, whose motif is planted in random DNA."""

import json

import numpy as np
import pytest
import xgboost

import gpuori
from gpuori.models.file import model_bytes
from gpuori.training.labelled import read_labelled
from gpuori.training.trees import complete_trees
from gpuori.training.validation import deal_records, held_out_calls, train_folds
from tests.reference import reverse_complement
from tests.samples import fasta, random_dna

MOTIF = "TTGTCTCGTTTCGCTT"
CONTEXT = 150


def planted(seed, records=4, per_record=15):
    """Each origin reaches 100 bp before its motif and 200 bp after its start."""
    rng = np.random.default_rng(seed)
    genome, origins, strands = {}, [], []
    for name in (f"chr{i}" for i in range(records)):
        genome[name] = ""
        for _ in range(per_record):
            motif = "".join(base if rng.random() > 0.06 else rng.choice(list("ACGT")) for base in MOTIF)
            origin = random_dna(rng, 100) + motif + random_dna(rng, 200 - len(motif))
            strands.append(rng.choice(["+", "-"]))
            genome[name] += random_dna(rng, rng.integers(2000, 5000))
            origins.append((name, len(genome[name]), len(genome[name]) + len(origin)))
            genome[name] += origin if strands[-1] == "+" else reverse_complement(origin)
    return genome, origins, strands


GENOME, ORIGINS, _ = planted(0)


def bed(intervals):
    return "".join(f"{chrom}\t{start}\t{end}\n" for chrom, start, end in intervals)


@pytest.fixture(scope="module")
def model():
    return gpuori.train(GENOME, ORIGINS, context=CONTEXT, name="genome", threads=2)


@pytest.fixture
def inputs(tmp_path):
    (tmp_path / "genome.fa").write_bytes(fasta(GENOME))
    (tmp_path / "origins.bed").write_text(bed(ORIGINS))
    return ["--genome", tmp_path / "genome.fa", "--origins", tmp_path / "origins.bed", "--context", CONTEXT]


def test_finds_new_origins_with_their_strand_and_extent(model):
    genome, origins, strands = planted(1)
    calls = list(gpuori.scan(genome, model=model))
    assert gpuori.evaluate(calls, origins)["f1"] > 0.85
    exact = [
        call
        for call in calls
        for (chrom, start, end), strand in zip(origins, strands, strict=True)
        if (call.chrom, call.strand) == (chrom, strand) and abs(call.start - start) + abs(call.end - end) < 10
    ]
    assert len(exact) > 0.8 * len(origins)


def test_the_command_repeats_the_model_whatever_the_threads_and_the_bed_dialect(model, cli, inputs, tmp_path):
    (tmp_path / "origins.bed").write_text("track x\r\nchrom start end\r\n" + bed(ORIGINS[::-1]).replace("\t", " "))
    status, _, err = cli("train", *inputs, "--threads", 1, "-o", tmp_path / "my.model")
    assert (status, "trained on 60 origins" in err) == (0, True)
    assert (tmp_path / "my.model").read_bytes() == model_bytes(model)


def test_an_origin_wins_over_an_ignored_interval(model):
    again = gpuori.train(GENOME, ORIGINS, ignore=ORIGINS[::2], context=CONTEXT, name="genome")
    assert model_bytes(again) == model_bytes(model)


def test_bases_beyond_the_context_change_nothing(model):
    assert model.features.reach <= CONTEXT
    best = max(gpuori.scan(GENOME, model=model), key=lambda call: call.probability * (call.end < 40_000))
    reach = CONTEXT + 27  # The site is the motif's middle, and the call stands at its core.
    moved = "TGC" * 300 + GENOME[best.chrom][best.position - reach : best.position + reach] + "TGC" * 300
    assert [call.probability for call in gpuori.scan({"moved": moved}, model=model)] == [best.probability]


def test_random_intervals_are_refused():
    shifted = [(chrom, start - 1500, end - 1500) for chrom, start, end in ORIGINS]
    noise = {name: random_dna(np.random.default_rng(i), len(bases)) for i, (name, bases) in enumerate(GENOME.items())}
    with pytest.raises(gpuori.InputError, match="same assembly"):
        gpuori.train(noise, shifted, context=CONTEXT)


def test_sequence_after_the_last_origin_does_not_hide_the_motif():
    tail = {"tail": random_dna(np.random.default_rng(2), 300_000)}
    assert gpuori.train(GENOME | tail, ORIGINS, context=CONTEXT).card.out_of_fold["average_precision"] > 0.8


def test_holdout_shows_a_model_nothing_of_its_fold(model):
    seen = []

    def train(genome):
        seen.append({*genome.records, *(origin.chrom for origin in genome.origins)})
        return model

    folds = deal_records(list(GENOME), seed=3)
    genome = read_labelled(GENOME, ORIGINS)
    calls = held_out_calls(genome, train_folds(genome, folds, train))
    assert seen == [GENOME.keys() - fold for fold in folds]
    assert sorted(calls) == sorted(gpuori.scan(GENOME, model=model))


def test_evaluate_holdout(cli, inputs):
    figures = json.loads(cli("evaluate", "--holdout", *inputs, "--exclude", "chr3", "--json").out)
    assert figures["origins"] == 45
    assert figures["average_precision"] > 0.8


def test_exported_trees_score_as_xgboost_does():
    rng = np.random.default_rng(0)
    values = rng.integers(-4, 5, (3000, 6)).astype(np.int16)  # So few values that many lie on a threshold.
    targets = (values[:, 0] > 1) | (values[:, 1] * values[:, 2] > 6)
    options = {"objective": "binary:logistic", "max_depth": 3, "base_score": 0.5, "gamma": 2}
    booster = xgboost.train(options, xgboost.DMatrix(values, targets), 30)
    expected = booster.inplace_predict(values, predict_type="margin")
    assert complete_trees(booster).log_odds(values) == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize(
    ("origins", "options", "cause"),
    [
        ([("I", 5, 50), *ORIGINS], {}, "lacks: 'I'. The genome has 'chr0', 'chr1'"),
        ([("chr0", 5, 10**7), *ORIGINS], {}, "ends past the .* bases of 'chr0'"),
        (ORIGINS, {"ignore": [("I", 5, 50)]}, "lacks: 'I'"),
        (ORIGINS, {"exclude": ["chrM"]}, "cannot exclude 'chrM'"),
        (ORIGINS[:5], {}, "at least 20 origins"),
        ([], {}, "no intervals"),
        (ORIGINS, {"ignore": [(name, 0, len(bases)) for name, bases in GENOME.items()]}, "needs background"),
        (ORIGINS, {"context": 10}, "context must be"),
    ],
)
def test_unusable_training_data(origins, options, cause):
    with pytest.raises(gpuori.GpuoriError, match=cause):
        gpuori.train(GENOME, origins, **options)


def test_a_bad_output_is_refused_before_training(cli, inputs, monkeypatch):
    monkeypatch.setattr("gpuori.api.training.train", None)
    assert "is also an input" in cli("train", *inputs, "-o", inputs[3]).err
