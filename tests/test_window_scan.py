"""The window methods' scorers and scans, on each backend, against the reference."""

from dataclasses import replace

import numpy as np
import pytest

import gpuori
from gpuori.backends.cpu import CpuBackend
from gpuori.backends.cuda.classifiers import nodes_of
from gpuori.methods import BUNDLED_METHODS
from gpuori.models.calibration import SCORE_UNIT
from gpuori.models.catalogue import SPECIES
from gpuori.models.classifiers import Forest
from gpuori.scanning.scan import Scan
from tests import host_cuda, samples
from tests.reference_classifiers import classify, sequence_log_odds, window_calls
from tests.samples import EXAMPLE, awkward_genome, chromosome, one_batch, random_window_model

MODEL = random_window_model(np.random.default_rng(0))
ROWS = np.random.default_rng(0).normal(size=(77, 60)).astype(np.float32)


def on_device(backend, rows):
    values = backend.empty(rows.shape)
    backend.copy_in(rows, values)
    return values


@pytest.mark.parametrize("make", [samples.random_forest, samples.random_svm, samples.random_network])
@pytest.mark.parametrize("rows", [1, 77])
def test_classifiers_match_the_reference(backend, make, rows):
    classifier = make(np.random.default_rng(1), ROWS)
    scores = backend.to_host(backend.classify(on_device(backend, ROWS[:rows]), classifier))
    assert scores == pytest.approx(
        classify(classifier, ROWS[:rows]), abs=1e-12 if make is samples.random_forest else 1e-5
    )


def test_a_split_at_zero_holds_where_subnormals_count_as_zero(backend):
    under_zero, rows = np.nextafter(np.float32(0), np.float32(-1)), np.float32([[-1e-9], [0], [1e-9]])
    forest = Forest(
        np.int32([3, 3]), np.int32([0, -1, -1] * 2), np.float32([under_zero, 0, 1, -under_zero, 0, 2]), 0.0, True
    )
    assert nodes_of(forest).view(np.float32)[0, 1] == -np.finfo(np.float32).tiny
    assert backend.to_host(backend.classify(on_device(backend, rows), forest)).tolist() == [0, 1, 3]


def test_an_svm_with_huge_weights_is_as_exact(backend):
    svm = samples.random_svm(np.random.default_rng(1), ROWS, weight=2**15)
    assert backend.to_host(backend.classify(on_device(backend, ROWS), svm)) == pytest.approx(
        classify(svm, ROWS), abs=1e-5
    )


def test_a_scan_matches_the_reference(backend):
    genome = awkward_genome(np.random.default_rng(2), bases=8000)
    backend.windows_per_batch, backend.pass_bytes = 100, 60 * MODEL.scorer.stack.bytes_per_row
    expected = [call for name, bases in genome.items() for call in window_calls(name, bases, MODEL, MODEL.step)]
    calls = list(Scan(genome, MODEL, backend))
    assert len(expected) > 10
    assert [call[:3] for call in calls] == [call[:3] for call in expected]
    assert [call.probability for call in calls] == pytest.approx([call[3] for call in expected], abs=1e-5)
    assert {(call.strand, call.position - call.start) for call in calls} == {(".", MODEL.window // 2)}


@pytest.mark.parametrize("method", BUNDLED_METHODS[1:])
def test_bundled_window_models_match_the_reference(backend, method):
    model, bases = gpuori.load_model(SPECIES[0].model_path(method)), chromosome()[167_000:169_000]
    batch, starts = one_batch({"a": bases}), np.arange(0, 1700, 250)
    with backend.load(batch) as loaded:
        scores = backend.score_windows(loaded, batch.starts + starts, batch.starts + starts + 300, model.scorer)
    expected = sequence_log_odds(model, [bases[start : start + 300] for start in starts])
    assert scores / SCORE_UNIT == pytest.approx(expected, abs=1e-4)


@pytest.mark.usefixtures("cuda_on_host")
def test_only_the_scores_leave_the_device():
    host_cuda.downloads.clear()
    assert list(gpuori.scan({"a": chromosome()[1000 : 1120 + 39 * 25]}, model=MODEL, device="cuda"))
    assert host_cuda.downloads == [40 * 8]


@pytest.mark.parametrize(("windows", "threads"), [(1, 1), (37, 2), (500, 3)])
def test_cuts_and_threads_change_no_bit(windows, threads):
    genome, backend = awkward_genome(np.random.default_rng(3), bases=6000), CpuBackend(threads)
    backend.windows_per_batch, backend.pass_bytes = windows, 11 * MODEL.scorer.stack.bytes_per_row
    assert list(Scan(genome, MODEL, backend)) == list(gpuori.scan(genome, model=MODEL))


@pytest.mark.parametrize("step", [1, 7, 120])
def test_the_step(step):
    bases = chromosome()[5000:7000]
    calls = gpuori.scan({"a": bases}, model=MODEL, step=step)
    assert [call[:3] for call in calls] == [call[:3] for call in window_calls("a", bases, MODEL, step)]


def test_regions_tile_the_whole_scan(tmp_path):
    (tmp_path / "a.fa").write_bytes(samples.fasta({"a": chromosome()[:30_000]}))
    regions = ("a:1-9013", "a:9014-20001", "a:20002")
    tiled = [call for region in regions for call in gpuori.scan(tmp_path / "a.fa", model=MODEL, region=region)]
    assert tiled == list(gpuori.scan(tmp_path / "a.fa", model=MODEL))


@pytest.mark.parametrize("length", [131, 613, 2011, 9999])
def test_a_circle_gives_each_peak_of_its_grid_once(length):
    bases, backend = chromosome()[40_000 : 40_000 + length], CpuBackend()
    backend.windows_per_batch = 50
    starts = np.arange(0, length, MODEL.step)
    scores = sequence_log_odds(MODEL, [(2 * bases)[start : start + MODEL.window] for start in starts])
    apart = np.abs(starts[:, None] - starts)
    near = np.minimum(apart, length - apart) < MODEL.min_distance
    peaks = starts[scores == np.where(near, scores, -np.inf).max(axis=1)]
    calls = Scan({"a": bases}, MODEL, backend, circular=True)
    assert sorted(call.position for call in calls) == sorted((peaks + MODEL.window // 2) % length)


def test_a_model_with_no_genome_calibration_scans_only_with_a_minimum_score(cli, tmp_path):
    gpuori.save_model(replace(MODEL, calibration=None, baseline=None), tmp_path / "sets.model")
    status, out, err = cli("scan", EXAMPLE, "--model", tmp_path / "sets.model")
    assert (status, out) == (2, b"")
    assert "half of all windows are origins" in err
    assert "--min-score" in err
    status, out, err = cli("scan", EXAMPLE, "--model", tmp_path / "sets.model", "--min-score", 0.01)
    assert status == 0
    assert out
    assert "not calibrated on a genome" in err


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        (["--step", 10], "locator looks at every base"),
        (["--method", "svm", "--step", 0], "from 1 to the model's window"),
        (["--method", "svm", "--step", 301], "from 1 to the model's window"),
        (["--method", "ert"], "no ert model is bundled"),
        (["--method", "lstm"], "must be one of"),
        (["--scorer", "rapids", "--device", "cpu"], "runs on a GPU"),
    ],
)
def test_bad_options(cli, options, complaint):
    status, out, err = cli("scan", EXAMPLE, "--species", "sc", *options)
    assert (status, out) == (2, b"")
    assert complaint in err


def test_a_method_that_is_not_the_models():
    with pytest.raises(gpuori.UsageError, match="has the method yoripred, not svm"):
        gpuori.scan(EXAMPLE, model=MODEL, method="SVM")


@pytest.mark.parametrize("features", [[-1, 0, -1], [0, -1, 0], [0, 0, -1, -1]])
def test_a_tree_whose_nodes_do_not_connect_is_refused(features):
    with pytest.raises(ValueError, match="a tree is"):
        Forest(np.int32([len(features)]), np.int32(features), np.zeros(len(features), np.float32), 0.0, False)
