import os
import sys

import pytest

import gpuori
from gpuori.formats import indexed
from gpuori.formats.region import Region
from tests.samples import EXAMPLE, chromosome, fasta


@pytest.fixture
def genome(tmp_path):
    path = tmp_path / "genome.fa"
    path.write_bytes(fasta({"chrVI": chromosome()}))
    return path


def region_calls(source, region="chrVI:150001-250000"):
    return list(gpuori.scan(source, species="sc", region=region))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("chrI:1-10", ("chrI", 0, 10)),
        (" chrI:1,001-2,000 ", ("chrI", 1000, 2000)),
        ("chrI:5", ("chrI", 4, sys.maxsize)),
        ("chrI", ("chrI", 0, sys.maxsize)),
        ("gi|1|a:b:3-4", ("gi|1|a:b", 2, 4)),
        ("{chrI:1-10}", ("chrI:1-10", 0, sys.maxsize)),
    ],
)
def test_notation(text, expected):
    assert Region.parse(text) == Region(*expected)


@pytest.mark.parametrize("text", ["", "chrI:0-5", "chrI:9-5"])
def test_bad_notation(text):
    with pytest.raises(gpuori.UsageError):
        Region.parse(text)


def test_a_second_region_is_read_through_the_index_alone(genome, monkeypatch):
    expected = region_calls(EXAMPLE)
    assert region_calls(genome) == expected != []
    monkeypatch.setattr("gpuori.formats.fasta_kernel.decode", None)
    assert region_calls(genome) == expected


def test_a_stale_index_beside_a_read_only_file_is_not_used(genome):
    stale = genome.with_suffix(".fa.fai")
    stale.write_text(f"chrVI\t{len(chromosome())}\t999\t70\t71\n")
    genome.parent.chmod(0o555)
    assert region_calls(genome) == region_calls(EXAMPLE)
    assert sorted(os.listdir(genome.parent)) == ["genome.fa", "genome.fa.fai"]
    genome.parent.chmod(0o755)


def test_a_changed_file_is_indexed_again(genome):
    region_calls(genome)
    before = genome.stat()
    genome.write_bytes(fasta({"chrVI": chromosome()}, width=61).ljust(before.st_size, b"\n"))
    os.utime(genome, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert region_calls(genome) == region_calls(EXAMPLE)


def test_an_index_that_would_shift_bases_is_not_trusted(genome):
    genome.write_bytes(b">a\nACGT\r\nACGTA\nACGT\r\nAC\n")
    assert indexed.find_index(genome) is None


def test_a_cache_that_cannot_be_made_is_no_obstacle(genome, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(genome))
    assert region_calls(genome) == region_calls(EXAMPLE)


@pytest.mark.parametrize("indexable", [True, False])
def test_regions_that_do_not_fit(genome, indexable):
    source = genome if indexable else EXAMPLE
    with pytest.raises(gpuori.InputError, match=r"no record named 'VI'.*'chrVI'"):
        region_calls(source, "VI:1-100")
    with pytest.raises(gpuori.InputError, match="has 270,161 bases"):
        region_calls(source, "chrVI:270162-280000")
    assert region_calls(source, "chrVI:1-999999999999999999999") == list(gpuori.scan(source, species="sc"))
