"""The encodings on each backend: against the reference, and against themselves however the work is cut."""

import numpy as np
import pytest

import gpuori
from gpuori.backends.cpu import CpuBackend
from gpuori.features import properties as tables
from gpuori.features.encodings import columns_of
from gpuori.features.plan import EncodingPlan
from gpuori.scanning.encoding import Encoder
from gpuori.scanning.windows import Grid
from tests import reference_encodings as reference
from tests.samples import awkward_genome, chromosome


def encoded(backend, genome, columns, grid=None, **settings):
    """Each row's (record, start, end), and the matrix."""
    encoder = Encoder(EncodingPlan(columns), backend, grid)
    vars(encoder).update(settings)
    blocks = list(encoder.blocks(genome))
    labels = [label for block in blocks for label in zip(*block[:3], strict=True)]
    assert len(labels) == encoder.count(genome)[0]
    return labels, np.concatenate([block.values for block in blocks])


def speckled(rng, bases):
    genome = awkward_genome(rng, bases)
    return {name: "".join("N" if rng.random() < 0.01 else base for base in one[:1500]) for name, one in genome.items()}


def test_the_papers_column_counts():
    counts = {"kmer": 1360, "cksnap": 96, "eiip": 64, "dpcp": 240, "tpcp": 704, "psednc": 18, "pseknc": 1029}
    counts |= {"scpsetnc": 86, "all": 3597}
    assert {name: len(gpuori.column_names(name)) for name in counts} == counts


def test_names_follow_their_values():
    names = gpuori.column_names()
    row = dict(zip(names, gpuori.encode(["ACNAAG"])[0], strict=True))
    assert row["kmer.AC"] == row["kmer.AA"] == row["kmer.AG"] == pytest.approx(1 / 3)
    assert row["kmer.AAG"] == 1
    assert row["cksnap.gap1.CA"] == row["cksnap.gap1.AG"] == 0.5  # The gap itself may be unknown.
    assert row["tpcp.dnase_i.AAG"] == pytest.approx(0.193)
    assert names[-1] == "scpsetnc.tau2.nucleosome_rigid"


@pytest.mark.parametrize(
    ("encoding", "expected"),
    [
        ("all", reference.all_eight),
        ("kmer:k=7,1", lambda one: np.r_[reference.kmer(one, 7), reference.kmer(one, 1)]),
        ("CKSNAP:gaps=100", lambda one: reference.cksnap(one, 100)),
        ("tpcp:properties=mw_kg:scale=raw", lambda one: reference.weighted(one, 3, ("mw_kg",), raw=True)),
        ("psednc:lambda=0", lambda one: reference.kmer(one, 2)),
        ("pseknc:k=3:lambda=50:weight=0.1:properties=roll", lambda one: reference.pseknc(one, 3, 50, 0.1, ("roll",))),
        ("scpsetnc:lambda=9:weight=0.01", lambda one: reference.scpsetnc(one, 9, 0.01)),
        ("sefori", lambda one: reference.pseknc(one, 6, 5, 0.5, tables.SEFORI, length=3)),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_whole_records_match_the_reference(backend, encoding, expected):
    genome = speckled(np.random.default_rng(0), 9000) | {"gap": "N" * 30, "tiny": "ACG", "empty": ""}
    labels, values = encoded(backend, genome, columns_of(encoding))
    assert labels == [(name, 0, len(bases)) for name, bases in genome.items()]
    np.testing.assert_allclose(values, [expected(bases) for bases in genome.values()], rtol=1e-6, atol=1e-7)


@pytest.mark.parametrize("seed", range(8))
def test_a_sliding_window_equals_the_same_bases_alone(backend, seed):
    rng = np.random.default_rng(seed)
    genome, columns = speckled(rng, 4000), columns_of("all")
    window = int(rng.choice([7, 12, 50, 300]))
    step = int(rng.choice([1, 3, 10, window // 2 + 1, window, window + 9]))
    genome = {name: bases[: window + 150 * step] for name, bases in genome.items()}
    backend.batch_size = int(rng.integers(40, 2000))
    labels, values = encoded(backend, genome, columns, Grid(window, step), block_rows=int(rng.integers(20, 3000)))

    starts = [(name, start) for name, bases in genome.items() for start in range(0, len(bases) - window + 1, step)]
    assert labels == [(name, start, start + window) for name, start in starts]
    assert np.array_equal(values, gpuori.encode([genome[name][start:end] for name, start, end in labels]))


def test_long_runs_of_windows(backend):
    """Enough windows that a GPU's block slides over several."""
    genome = {"a": chromosome()[:2000] + "NN" + chromosome()[:1300], "b": chromosome()[:2000]}
    columns = columns_of(["kmer:k=2,7", "scpsetnc"])[::40]
    _, values = encoded(backend, genome, columns, Grid(30, 1))
    alone = [bases[start : start + 30] for bases in genome.values() for start in range(len(bases) - 29)]
    assert np.array_equal(values, gpuori.encode(alone, ["kmer:k=2,7", "scpsetnc"], columns=[c.name for c in columns]))


@pytest.mark.parametrize("seed", range(6))
def test_a_record_summed_in_parts_equals_the_record_whole(backend, seed):
    rng = np.random.default_rng(seed)
    genome = speckled(rng, 3000) | {"empty": "", "too": ""}
    backend.batch_size = [1, 2, 55][seed] if seed < 3 and backend.device == "cpu" else int(rng.integers(50, 900))
    labels, values = encoded(backend, genome, columns_of("all"), longest_part=int(rng.integers(5, 200)), block_rows=2)
    assert labels == [(name, 0, len(bases)) for name, bases in genome.items()]
    assert np.array_equal(values, gpuori.encode(genome))


def test_a_record_with_more_words_than_a_float_counts():
    row = gpuori.encode(["A" * 30_000_001 + "C" * 10_000_000], "kmer:k=2")[0]
    assert (row[0], row[1], row[5]) == pytest.approx((0.75, 1 / 40_000_000, 0.25), rel=1e-6)


def test_only_the_columns_in_use_are_computed(backend):
    rng = np.random.default_rng(0)
    genome, columns = speckled(rng, 3000), columns_of("all")
    chosen = [*rng.choice(len(columns), 60, replace=False), len(columns) - 1]
    _, values = encoded(backend, genome, [columns[i] for i in chosen], Grid(100, 20))
    assert np.array_equal(values, gpuori.encode(genome, window=100, step=20)[:, chosen])
    plan = EncodingPlan([column for column in columns if column.name in ("eiip.AAA", "kmer.ACG")])
    assert (plan.count_cells, plan.tallies) == (64, 1)


def test_scpsetncs_divisor_has_a_floor(backend):
    repeat = "AAC" * 30
    options = {"lags": 1, "weight": 5, "names": ("mw_daltons",)}
    assert 1 + 5 * reference.correlations(repeat, 3, 1, options["names"], np.multiply).sum() < 0
    _, (row,) = encoded(backend, {"a": repeat}, columns_of("scpsetnc:lambda=1:weight=5:properties=mw_daltons"))
    assert row[:64].sum() == pytest.approx(1 / 0.1)
    assert row == pytest.approx(reference.scpsetnc(repeat, **options), rel=1e-6)


def test_thread_count_changes_nothing():
    genome, columns = {"a": chromosome()[:30_000]}, columns_of("all")
    one, many = (encoded(CpuBackend(threads), genome, columns, Grid(300, 10))[1] for threads in (1, 5))
    assert np.array_equal(one, many)


@pytest.mark.parametrize("options", [{}, {"window": 300, "step": 211}], ids=["records", "windows"])
def test_many_blocks_fill_one_matrix_on_the_device(backend, options, monkeypatch):
    sequences = [chromosome()[:length] for length in (100, 70_000, 300, *range(400, 500))]
    expected = gpuori.encode(sequences, **options)
    monkeypatch.setattr(type(backend), "block_bytes", 1)
    matrix = gpuori.encode(sequences, device=backend.device, **options)
    assert isinstance(matrix, np.ndarray) == (backend.device == "cpu")
    assert np.array_equal(backend.to_host(matrix), expected)


@pytest.mark.parametrize(
    ("encoding", "options", "cause"),
    [
        ("onehot", {}, "there is no encoding 'onehot'"),
        ("kmer:k=9", {}, "from 1 to 8"),
        ("kmer:k=two", {}, "from 1 to 8"),
        ("kmer:k=2,2", {}, "without repeats"),
        ("kmer:gap=2", {}, "no parameter 'gap'; it has k"),
        ("psednc:weight=nan", {}, "a number from 0"),
        ("dpcp:properties=nucleosome", {}, "among f_roll"),
        (["all", "eiip"], {}, "eiip.AAA is asked for twice"),
        ([], {}, "no encoding"),
        ("all", {"step": 5}, "a step needs a window"),
        ("all", {"window": 5}, "longest word, of 7 bp"),
        ("all", {"window": 10**7}, "window must be"),
        ("all", {"window": 50, "step": 0}, "step must be"),
        ("eiip", {"columns": ["kmer.AA"]}, "no column 'kmer.AA'"),
    ],
)
def test_bad_requests(encoding, options, cause):
    with pytest.raises(gpuori.UsageError, match=cause):
        gpuori.encode(["ACGT"], encoding, **options)
