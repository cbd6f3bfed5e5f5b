import pickle

import numpy as np
import pytest
import safetensors.numpy
from xopen import xopen

import gpuori
from gpuori.methods import BUNDLED_METHODS
from gpuori.models.catalogue import SPECIES
from gpuori.models.file import model_bytes, pack, unpack
from tests.samples import EXAMPLE, ROOT, awkward_genome, chromosome, random_locator, random_window_model

GOOD = model_bytes(random_locator(np.random.default_rng(0)))
GOOD_STACK = model_bytes(random_window_model(np.random.default_rng(0)))


@pytest.fixture
def load(tmp_path):
    def run(data):
        (tmp_path / "my.model").write_bytes(data)
        return gpuori.load_model(tmp_path / "my.model")

    return run


def edited(change, good=GOOD):
    """With a valid checksum, as a faulty writer would leave it."""
    header, arrays = unpack(good)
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
@pytest.mark.parametrize("method", BUNDLED_METHODS)
def test_bundled_models_round_trip(species, method):
    model = gpuori.load_model(species.model_path(method))
    assert (model.card.name, model.method) == (species.code, method)
    with xopen(species.model_path(method), "rb") as saved:
        assert model_bytes(model) == saved.read()


def test_the_bundled_models_take_at_most_12_mib():
    assert sum(path.stat().st_size for path in SPECIES[0].model_path().parent.iterdir()) <= 12 << 20


@pytest.mark.parametrize("saved", sorted((ROOT / "tests" / "models").glob("*.xz")), ids=lambda path: path.name)
def test_a_file_of_each_released_format_gives_the_calls_that_it_gave_then(cli, saved):
    expected = saved.with_name(saved.name.replace(".safetensors.xz", ".bed")).read_bytes()
    assert cli("scan", EXAMPLE, "--model", saved).out == expected != b""


def test_format_1_keeps_every_array_and_field_and_gains_even_odds():
    saved = ROOT / "tests" / "models" / "format1.locator.safetensors.xz"
    model = gpuori.load_model(saved)
    with xopen(saved, "rb") as stream:
        (old, old_arrays), (new, new_arrays) = unpack(stream.read()), unpack(model_bytes(model))
    assert (old["format"], new["format"]) == (1, 2)
    assert all(np.array_equal(array, new_arrays[name]) for name, array in old_arrays.items())
    for name, value in old["model"].items():
        assert value.items() <= new["model"][name].items() if isinstance(value, dict) else value == new["model"][name]
    best = max(gpuori.scan(EXAMPLE, model=model), key=lambda call: call.probability)
    fragments = [chromosome()[at - 200 : at + 200] for at in (best.position, best.position - 3000)]
    assert [one.label for one in gpuori.predict(fragments, model=model)] == ["origin", "non-origin"]


def test_a_stack_comes_back_whole(load):
    assert model_bytes(load(GOOD_STACK)) == GOOD_STACK


@pytest.mark.parametrize("name", sorted(unpack(GOOD_STACK)[1]))
def test_each_array_of_a_stack_is_checked(load, name):
    for change in (
        lambda _, arrays: arrays.pop(name),
        lambda _, arrays: arrays.update({name: arrays[name][1:]}),
        lambda _, arrays: arrays.update({name: arrays[name].astype(np.float16)}),
    ):
        with pytest.raises(gpuori.InputError, match="damaged"):
            load(edited(change, GOOD_STACK))


@pytest.mark.parametrize(
    ("name", "index", "value"),
    [
        ("scorer.columns", -1, 3597),
        ("scorer.stack.bases.0.classifier.features", 0, 3000),
        ("scorer.stack.bases.0.classifier.features", -1, 0),
        ("scorer.stack.bases.0.classifier.values", 0, np.nan),
        ("scorer.stack.bases.1.classifier.inputs.columns", 0, 3000),
        ("scorer.stack.rounds.0.classifier.inputs.columns", 0, 3),
    ],
)
def test_a_stack_cannot_read_out_of_bounds(load, name, index, value):
    with pytest.raises(gpuori.InputError, match="damaged"):
        load(edited(lambda _, arrays: arrays[name].__setitem__(index, value), GOOD_STACK))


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


@pytest.mark.parametrize("name", sorted(unpack(GOOD)[1]))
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
    [
        {"min_distance": 0},
        {"min_distance": 1.5},
        {"min_score": "high"},
        {"card": None},
        {"card": unpack(GOOD)[0]["model"]["card"] | {"name": "\ud800"}},
        {"calibration": {"slope": -1}},
    ],
)
def test_bad_fields(load, fields):
    with pytest.raises(gpuori.InputError, match="damaged"):
        load(edited(lambda header, _: header["model"].update(fields)))
