"""Seeded properties: what must not change the calls."""

import numpy as np
import pytest

import gpuori
from gpuori.backends.cpu import CpuBackend
from gpuori.backends.interface import GUARD, WORD
from gpuori.bases import UNKNOWN
from gpuori.formats.genome import GenomeReader
from gpuori.formats.pieces import Piece, record_opening
from gpuori.scanning.batching import Batcher
from gpuori.scanning.scan import Scan
from tests.reference import reverse_complement
from tests.samples import awkward_genome, chromosome, fasta, random_locator


@pytest.fixture(params=range(12))
def case(request):
    """Random models, of which the coarse ones tie often, and bundled ones."""
    rng = np.random.default_rng(request.param)
    if request.param < 8:
        model = random_locator(rng, coarse=request.param % 2)
    else:
        model = gpuori.scan({}, species=("sc", "sp", "pp", "kl")[request.param % 4]).model
    return rng, awkward_genome(rng, bases=60_000), model


def calls_of(genome, model, **options):
    return list(gpuori.scan(genome, model=model, min_score=0, device="cpu", **options))


def test_batch_size_and_thread_count(case):
    rng, genome, model = case
    expected = calls_of(genome, model, threads=1)
    assert len(expected) > 10
    for size, threads in zip(rng.integers(1, [100, 1000, 5000, 30_000]) + 20, (1, 2, 3, 8), strict=True):
        backend = CpuBackend(threads)
        backend.batch_size = int(size)
        assert list(Scan(genome, model, backend, min_score=0)) == expected


def test_record_order(case):
    rng, genome, model = case
    expected = calls_of(genome, model)
    order = rng.permutation(list(genome)).tolist()
    shuffled = calls_of({name: genome[name] for name in order}, model)
    assert shuffled == sorted(expected, key=lambda call: (order.index(call.chrom), call.start))


def test_the_reverse_complement_gives_mirrored_calls(case):
    _, genome, model = case

    def mirror(call):
        length = len(genome[call.chrom])
        return call._replace(
            start=length - call.end,
            end=length - call.start,
            strand={"+": "-", "-": "+", ".": "."}[call.strand],
            core_start=length - call.core_end,
            core_end=length - call.core_start,
        )

    flipped = calls_of({name: reverse_complement(bases) for name, bases in genome.items()}, model)
    assert sorted(map(mirror, flipped)) == sorted(calls_of(genome, model))


def test_a_region_gives_the_whole_scans_calls(case, tmp_path):
    rng, genome, model = case
    name = max(genome, key=lambda name: len(genome[name]))
    genome[name] *= 3
    indexable, ragged = tmp_path / "indexable.fa", tmp_path / "ragged.fa"
    indexable.write_bytes(fasta(genome))
    ragged.write_bytes(fasta(genome).replace(b"AAT", b"AA\nT"))
    whole = [call for call in calls_of(genome, model) if call.chrom == name]
    for source in (genome, indexable, ragged):
        for _ in range(4):
            # An edge right on a call, or right beside it, is where a region could go wrong.
            start, end = sorted(whole[i].position + rng.integers(2) for i in rng.integers(len(whole), size=2))
            expected = [call for call in whole if start <= call.position <= end]
            assert calls_of(source, model, region=f"{name}:{start + 1}-{end + 1}") == expected


def test_a_higher_threshold_only_drops_calls(case):
    _, genome, model = case
    everything = calls_of(genome, model)
    threshold = float(np.median([call.probability for call in everything]))
    kept = list(gpuori.scan(genome, model=model, min_score=threshold))
    assert kept == [call for call in everything if call.probability >= threshold]


@pytest.mark.parametrize("distance", [1, 300, 20_000])
def test_calls_keep_their_distance_and_their_order(distance):
    calls = list(gpuori.scan({"a": chromosome()}, species="sc", min_score=0, min_distance=distance))
    assert np.diff(sorted(call.position for call in calls)).min() >= distance
    assert [call.start for call in calls] == sorted(call.start for call in calls)


def test_coordinates_past_2_to_the_31():
    gap = Piece(np.full(1 << 24, UNKNOWN, np.uint8))
    *_, last = (
        batch.offsets[-1] + batch.ends[-1]
        for batch in Batcher(size=1 << 22, margin=100).batches([record_opening("long"), *[gap] * 130])
    )
    assert last == 130 << 24 > 2**31


def test_batches_keep_their_guards():
    genome = awkward_genome(np.random.default_rng(0))
    for batch in Batcher(size=777, margin=50).batches(GenomeReader(genome)):
        assert len(batch.codes) % WORD == 0
        assert (batch.codes[:GUARD] == UNKNOWN).all()
        assert (batch.codes[-GUARD:] == UNKNOWN).all()
        assert ((batch.starts >= GUARD) & (batch.starts <= batch.ends) & (batch.ends <= len(batch.codes) - GUARD)).all()
