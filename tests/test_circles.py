"""Circular records."""

import numpy as np
import pytest

import gpuori
from gpuori.backends.cpu import CpuBackend
from gpuori.scanning.scan import Scan
from tests.reference import reverse_complement
from tests.samples import chromosome, fasta, random_dna, random_locator

ACS = "GTTTATATTTAG"
ARS607 = chromosome()[chromosome().index(ACS) - 120 :][:400]
BACKBONE = random_dna(np.random.default_rng(0), 3000, at=0.5)
PLASMID = ARS607 + BACKBONE


def opened_at(bases, at):
    return bases[at:] + bases[:at]


def turned(call, by):
    """As the call would be had its circle been opened `by` bases earlier."""
    shift = (call.position + by) % call.circle - call.position
    return call._replace(**{end: getattr(call, end) + shift for end in ("start", "end", "core_start", "core_end")})


@pytest.mark.parametrize("seed", range(8))
def test_the_same_calls_wherever_it_is_opened(seed):
    rng = np.random.default_rng(seed)
    model = random_locator(rng, coarse=seed % 2)
    length = [54, 200, 700, 1500, 9000, 20_000, 333, 5000][seed]
    bases = chromosome()[seed * 20_000 :][:length]
    expected = list(gpuori.scan({"p": bases}, model=model, min_score=0, circular=True))
    assert expected
    assert all(0 <= call.position < length and call.end - call.start <= length for call in expected)
    for at in rng.integers(length, size=5).tolist():
        backend = CpuBackend(2)
        backend.batch_size = int(rng.integers(100, 9000))
        calls = Scan({"p": opened_at(bases, at)}, model, backend, min_score=0, circular=True)
        assert sorted(turned(call, at) for call in calls) == expected
        assert calls.bases == length


def test_a_circle_smaller_than_the_context_on_each_backend(backend):
    model, bases = random_locator(np.random.default_rng(5)), chromosome()[:300]
    calls = list(Scan({"p": bases}, model, backend, min_score=0, min_distance=1, circular=True))
    assert calls == list(Scan({"p": bases}, model, CpuBackend(), min_score=0, min_distance=1, circular=True)) != []


def test_a_circle_is_the_middle_of_its_own_tandem_repeat():
    bases = chromosome()[190_000:210_000]
    line = gpuori.scan({"p": bases * 3}, species="sc", min_score=0, region="p:20001-40000")
    circle = gpuori.scan({"p": bases}, species="sc", min_score=0, circular=True)
    assert sorted((c.position - 20_000, c.probability) for c in line) == sorted(
        (c.position, c.probability) for c in circle
    )


@pytest.mark.parametrize("at", [0, 126, 200, 1900])
@pytest.mark.parametrize("flip", [str, reverse_complement])
def test_a_cloned_origin_is_called_at_its_acs(at, flip):
    bases = flip(opened_at(PLASMID, at))
    (call,) = gpuori.scan({"p": bases}, species="sc", circular=True)
    assert flip(ACS[1:-1]) in (bases * 3)[call.circle + call.core_start : call.circle + call.core_end]


@pytest.mark.parametrize("weak", [0.45, 0.5, 0.55, 0.62])
def test_a_cloned_origin_is_called_in_any_small_backbone(weak):
    rng = np.random.default_rng(1)
    plasmids = {f"p{number}": ARS607 + random_dna(rng, 3000, weak) for number in range(70)}
    calls = list(gpuori.scan(plasmids, species="sc", circular=True))
    assert {call.chrom for call in calls if call.position < len(ARS607)} == plasmids.keys()


def test_small_circles_are_small_input(recwarn):
    scan = gpuori.scan({f"p{number}": chromosome()[53_500:56_500] for number in range(25)}, species="sc", circular=True)
    assert list(scan) == []
    assert scan.best_site
    assert [warning for warning in recwarn if warning.category is gpuori.SpeciesWarning] == []


@pytest.mark.parametrize("species", ["sc", "sp", "pp", "kl"])
def test_a_backbone_gets_no_call(species):
    assert list(gpuori.scan({"p": BACKBONE}, species=species, circular=True)) == []


@pytest.mark.parametrize("at", [126, 200])
def test_a_call_across_the_junction_is_two_valid_rows_and_one_call(cli, tmp_path, at):
    genome, bed = tmp_path / "plasmid.fa", tmp_path / "calls.bed"
    genome.write_bytes(fasta({"p": opened_at(PLASMID, at)}))
    assert ", 1 call, " in cli("scan", genome, "--species", "sc", "--circular", "-o", bed).err
    (call,) = gpuori.scan(genome, species="sc", circular=True)
    rows = [line.split("\t") for line in bed.read_text().splitlines()]
    start, end, thick_start, thick_end = np.array([row[1:3] + row[6:] for row in rows], int).T
    assert [row[3] for row in rows] == [call.name] * 2
    assert (start[0], end[1]) == (0, len(PLASMID))
    assert ((start <= thick_start) & (thick_start <= thick_end) & (thick_end <= end)).all()
    assert ((end - start).sum(), (thick_end - thick_start).sum()) == (call.end - call.start, 17)
    figures = gpuori.evaluate(bed, [("p", call.position, call.position + 1)], tolerance=5000)
    assert (figures["calls"], figures["hits"]) == (1, 1)
    assert gpuori.evaluate([call], [("p", call.position, call.position + 1)], genome=genome)["hits"] == 1


def test_circles_by_name_among_chromosomes(cli, tmp_path):
    cut = opened_at(PLASMID, 126)
    records = {"line": cut, "empty": "", "ring": cut, "tiny": "ACGT", "chrVI": chromosome()[:80_000]}
    genome = tmp_path / "mixed.fa"
    genome.write_bytes(fasta(records))
    calls = list(gpuori.scan(genome, species="sc", circular=["ring", "tiny"]))
    assert calls == [
        call
        for name, bases in records.items()
        for call in gpuori.scan({name: bases}, species="sc", circular=name == "ring")
    ]
    (on_ring,) = [call for call in calls if call.circle]
    region = f"ring:{on_ring.position + 1}-{on_ring.position + 1}"
    assert list(gpuori.scan(genome, species="sc", circular=["ring", "tiny"], region=region)) == [on_ring]

    status, out, err = cli("scan", genome, "--species", "sc", "--circular-record", "ring")
    assert (status, out.count(on_ring.name.encode())) == (0, 2)
    assert f"{sum(map(len, records.values())):,} bases in 5 records (2 skipped" in err
    for options in ([], ["--region", "ring"]):
        status, _, err = cli("scan", genome, "--species", "sc", "--circular-record", "rung", *options)
        assert (status, "no record named 'rung'" in err) == (1, True)
