"""The layer over outside scorers, with the real XGBoost and nvForest in their CPU modes."""

import sys

import numpy as np
import pytest

import gpuori
from gpuori.backends.cpu import CpuBackend
from gpuori.backends.rapids import LibraryForests, as_scikit_svm, forest_predictor
from gpuori.models.calibration import SCORE_UNIT
from gpuori.models.catalogue import SPECIES
from gpuori.scanning.scan import Scan
from tests.reference_classifiers import classify
from tests.samples import EXAMPLE, chromosome, one_batch, random_forest, random_svm

ROWS = np.random.default_rng(0).normal(size=(200, 30)).astype(np.float32).round(1)


class LibrariesOnCpu(LibraryForests, CpuBackend):
    pass


@pytest.fixture
def nvforest():
    return pytest.importorskip("nvforest")


@pytest.fixture
def no_gpu():
    try:
        gpuori.scan(EXAMPLE, species="sc", device="cuda")
    except gpuori.SetupError:
        return
    pytest.skip("there is a GPU")


@pytest.mark.parametrize("library", ["xgboost", "nvforest"])
def test_forests_score_as_the_reference_on_their_thresholds_too(library):
    pytest.importorskip(library)
    forest = random_forest(np.random.default_rng(1), ROWS, boosted=library == "xgboost")
    assert LibrariesOnCpu().classify(ROWS, forest) == pytest.approx(classify(forest, ROWS), abs=1e-5)


def test_the_locators_trees_run_in_xgboost():
    model, scores = gpuori.load_model(SPECIES[0].model_path()), []
    for backend in (CpuBackend(), LibrariesOnCpu()):
        with backend.load(one_batch({"a": chromosome()})) as loaded:
            scores.append(backend.score_sites(loaded, model.motifs, model.features, model.scorer)[1] / SCORE_UNIT)
    assert scores[1] == pytest.approx(scores[0], abs=1e-5)


@pytest.mark.usefixtures("nvforest")
@pytest.mark.parametrize("method", ["rf", "xgboost", "yoripred"])
def test_a_scan_gives_the_builtin_calls(method):
    model, genome = gpuori.load_model(SPECIES[0].model_path(method)), {"a": chromosome()[:30_000]}
    builtin, outside = (list(Scan(genome, model, backend, min_score=0)) for backend in (CpuBackend(), LibrariesOnCpu()))
    assert [call[:3] for call in outside] == [call[:3] for call in builtin] != []
    assert [call.probability for call in outside] == pytest.approx([call.probability for call in builtin], abs=1e-4)


def test_the_svm_that_cuml_is_handed_scores_as_ours():
    svm = random_svm(np.random.default_rng(1), ROWS)
    standard = (ROWS[:, svm.columns] - svm.inputs.centres) * svm.inputs.scales
    assert as_scikit_svm(svm).decision_function(standard) == pytest.approx(classify(svm, ROWS), abs=1e-9)


@pytest.mark.usefixtures("no_gpu")
def test_xgboost_does_not_fall_back_to_the_cpu():
    with pytest.raises(gpuori.SetupError, match="XGBoost cannot use a GPU"):
        forest_predictor(random_forest(np.random.default_rng(1), ROWS, boosted=True), 30, "cuda")


@pytest.mark.usefixtures("no_gpu", "nvforest")
def test_nvforest_does_not_fall_back_to_the_cpu():
    with pytest.raises(gpuori.SetupError, match="nvForest cannot use a GPU"):
        forest_predictor(random_forest(np.random.default_rng(1), ROWS), 30, "cuda")


@pytest.mark.usefixtures("no_gpu", "cuda_on_host")
@pytest.mark.parametrize("method", ["locator", "xgboost"])
def test_training_on_cuda_does_not_fall_back_to_the_cpu(method):
    origins = [("a", start, start + 300) for start in range(5000, 260_000, 10_000)]
    with pytest.raises(gpuori.SetupError, match="XGBoost cannot use a GPU"):
        gpuori.train({"a": chromosome()}, origins, method=method, device="cuda")


@pytest.mark.usefixtures("cuda_on_host")
def test_a_missing_library_is_named(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "cuml", None)
    status, out, err = cli("scan", EXAMPLE, "--species", "sc", "--method", "svm", "--scorer", "rapids", "--step", 300)
    assert (status, out) == (1, b"")
    assert "needs cuml" in err
    assert "'.[rapids13]'" in err
