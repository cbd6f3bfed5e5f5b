import pickle

import numpy as np
import pytest
import safetensors.numpy

import gpuori
from gpuori.models.catalogue import SPECIES
from gpuori.models.file import model_bytes, pack, unpack
from tests.samples import awkward_genome, random_locator

GOOD = model_bytes(random_locator(np.random.default_rng(0)))


@pytest.fixture
def load(tmp_path):
    def run(data):
        (tmp_path / "my.model").write_bytes(data)
        return gpuori.load_model(tmp_path / "my.model")

    return run


def edited(change):
    """With a valid checksum, as a faulty writer would leave it."""
    header, arrays = unpack(GOOD)
    del header["sha256"]
    arrays = {name: array.copy() for name, array in arrays.items()}
    change(header, arrays)
    return pack(header, arrays)


def test_a_saved_model_comes_back_whole(tmp_path):
    rng = np.random.default_rng(1)
    model, genome = random_locator(rng), awkward_genome(rng)
    gpuori.save_model(model, tmp_path / "my.model")
    assert list(gpuori.scan(genome, model=tmp_path / "my.model")) == list(gpuori.scan(genome, model=model)) != []
    assert "scorer.leaves" in safetensors.numpy.load_file(tmp_path / "my.model")


@pytest.mark.parametrize("species", SPECIES, ids=lambda species: species.code)
def test_bundled_models_round_trip(species):
    assert model_bytes(gpuori.load_model(species.model_path)) == species.model_path.read_bytes()


@pytest.mark.parametrize(
    "data",
    [b"", b">a\nACGT\n", pickle.dumps({"a": 1}), safetensors.numpy.save({"weight": np.zeros(3)})],
    ids=["empty", "FASTA", "pickle", "other safetensors"],
)
def test_a_foreign_file(load, data):
    with pytest.raises(gpuori.InputError, match=r"my\.model is not a gpuori model file"):
        load(data)


def test_a_newer_file(load):
    with pytest.raises(gpuori.InputError, match="upgrade gpuori"):
        load(edited(lambda header, _: header.update(format=99)))


def test_a_file_cut_short(load):
    with pytest.raises(gpuori.InputError, match="damaged or cut short"):
        load(GOOD[:-10])


def test_no_flipped_bit_passes_for_another_model(load):
    rng = np.random.default_rng(0)
    for at in [*rng.integers(2000, size=300), *rng.integers(len(GOOD), size=100)]:
        data = bytearray(GOOD)
        data[at] ^= 1 << rng.integers(8)
        try:
            model = load(bytes(data))
        except gpuori.InputError:
            continue
        assert model_bytes(model) == GOOD


@pytest.mark.parametrize(
    ("name", "index", "value"),
    [
        ("scorer.split_features", (0, 3), 48),
        ("scorer.split_features", (0, 3), -1),
        ("features.windows", (0, 0), 16),
        ("features.windows", (0, 0), -1),
        ("features.windows", (0, 1), -(2**31)),
        ("features.windows", (0, 2), -9999),
        ("features.fills", 0, 2**20),
        ("features.readouts", (0, 0, 0, 0), 30_000),
        ("motifs.limits", 0, 255),
        ("motifs.cores", 0, 500),
        ("motifs.extents", (0, 0), -5),
    ],
)
def test_values_out_of_range(load, name, index, value):
    with pytest.raises(gpuori.InputError, match="damaged"):
        load(edited(lambda _, arrays: arrays[name].__setitem__(index, value)))


@pytest.mark.parametrize("name", unpack(GOOD)[1])
def test_each_array_is_checked_for_presence_shape_and_type(load, name):
    for change in (
        lambda _, arrays: arrays.pop(name),
        lambda _, arrays: arrays.update({name: arrays[name][1:]}),
        lambda _, arrays: arrays.update({name: arrays[name][None]}),
        lambda _, arrays: arrays.update({name: arrays[name].astype(np.float32)}),
    ):
        with pytest.raises(gpuori.InputError, match="damaged"):
            load(edited(change))


@pytest.mark.parametrize(
    "fields",
    [{"min_distance": 0}, {"min_distance": 1.5}, {"min_score": "high"}, {"card": None}, {"calibration": {"slope": -1}}],
)
def test_bad_fields(load, fields):
    with pytest.raises(gpuori.InputError, match="damaged"):
        load(edited(lambda header, _: header["model"].update(fields)))
