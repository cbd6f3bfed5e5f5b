"""Training and validating the papers' methods, on made-up sets whose origins are richer in A and T."""

import json
import os
from dataclasses import replace

import numpy as np
import pytest
from sklearn import metrics

import gpuori
from gpuori.formats.pieces import encode_bases
from gpuori.models.classifiers import Forest, Network, Svm
from gpuori.models.file import model_bytes
from gpuori.training.labelled import read_labelled
from gpuori.training.layout import Layout
from gpuori.training.papers import learners, mctwo, nested, search, sefori, statistics
from gpuori.training.papers.job import Settings, Workers
from gpuori.training.papers.models import encoded
from gpuori.training.papers.sampling import draw_windows
from gpuori.training.papers.selectors import SELECTORS
from gpuori.training.papers.sets import Sets, group_similar
from gpuori.training.papers.table import Table
from tests.reference import reverse_complement
from tests.samples import chromosome, fasta, random_dna


def made_up(seed, count=40):
    rng = np.random.default_rng(seed)
    return [[random_dna(rng, rng.integers(150, 250), at) for _ in range(count)] for at in (0.74, 0.56)]


POSITIVES, NEGATIVES = made_up(0)


@pytest.fixture
def small_forests(monkeypatch):
    """For tests on one thread, which are about the procedure."""
    monkeypatch.setattr("gpuori.training.papers.fusion.LONE_TREES", 20)
    monkeypatch.setattr("gpuori.training.papers.yoripred.MEMBER_TREES", 4)
    monkeypatch.setattr(search, "RANKING_TREES", 4)


@pytest.fixture
def files(tmp_path):
    for name, sequences in (("ori.fa", POSITIVES), ("non.fa", NEGATIVES)):
        (tmp_path / name).write_bytes(fasta({f"s{number}": bases for number, bases in enumerate(sequences)}))
    return ["--positives", tmp_path / "ori.fa", "--negatives", tmp_path / "non.fa"]


def accuracy(model):
    origins, others = ([one.label for one in gpuori.predict(some, model=model)] for some in made_up(1))
    return (origins.count("origin") + others.count("non-origin")) / 80


def planted_table(rows=240, columns=300):
    """Only columns 7 and 90 say anything."""
    rng = np.random.default_rng(0)
    labels, values = rng.random(rows) < 0.5, rng.random((rows, columns), np.float32)
    values[:, [7, 90]] += 0.6 * labels[:, None]
    return Table(values, labels, np.arange(rows) % 4)


@pytest.mark.usefixtures("small_forests")
@pytest.mark.parametrize("method", ["sefori", "svm", "rf", "xgboost", "ann", "gb", "ert"])
def test_each_method_learns(method):
    model = gpuori.train_on_sets(POSITIVES, NEGATIVES, method=method, threads=1)
    assert (model.method, model.calibration) == (method, None)
    assert accuracy(model) > 0.8


@pytest.mark.usefixtures("small_forests")
@pytest.mark.parametrize(("stacker", "kind"), [("svm", Svm), ("ert", Forest)])
def test_yoripred_stacks_forty_models(stacker, kind):
    model = gpuori.train_on_sets(POSITIVES, NEGATIVES, stacker=stacker, threads=1)
    stack = model.scorer.stack
    assert [type(member.classifier) for member in stack.bases] == [Svm, Network, Forest, Forest, Forest] * 8
    for index, name in enumerate(["kmer", "cksnap", "eiip", "dpcp", "tpcp", "psednc", "pseknc", "scpsetnc"]):
        read = np.concatenate([member.classifier.columns for member in stack.bases[5 * index : 5 * index + 5]])
        assert {model.scorer.plan.names[column].split(".")[0] for column in read} == {name}
    assert 1 <= len(stack.rounds) <= 11
    assert {type(member.classifier) for member in stack.rounds} == {kind}
    assert accuracy(model) > 0.9


def test_the_command_gives_the_same_model_on_any_number_of_threads(cli, files, tmp_path):
    status, _, err = cli("train", *files, "--method", "svm", "--threads", 2, "-o", tmp_path / "my.model")
    assert (status, "out of fold, accuracy" in err) == (0, True)
    shown = []
    alone = gpuori.train_on_sets(
        POSITIVES, NEGATIVES, method="svm", name="ori", threads=1, progress=lambda *told: shown.append(told)
    )
    assert model_bytes(alone) == (tmp_path / "my.model").read_bytes()
    assert (sorted(shown), shown[-1]) == (shown, (100, 100))


def test_the_forward_search_keeps_few_columns_or_all_as_serves_best():
    def size(table):
        rankings = [search.rank_columns(table, Settings(), split) for split in table.splits]
        return search.Search("svm", table, rankings, Settings(), 0).best().trial.size

    table = planted_table()
    assert size(table) in (16, 48)
    faint = np.random.default_rng(1).random((240, 1500), np.float32) + np.float32(0.03) * table.labels[:, None]
    assert size(replace(table, values=faint)) is None


@pytest.mark.usefixtures("small_forests")
def test_the_papers_search_steps_by_two_over_its_whole_grid(monkeypatch):
    table, settings, tried = planted_table(60, 100), Settings(thorough=True), []
    table, attempt = replace(table, folds=np.arange(60) % settings.folds), search.Search.attempt
    monkeypatch.setattr(search.Search, "attempt", lambda self, trial: tried.append(trial) or attempt(self, trial))
    search.Search("svm", table, [np.arange(7, 14, dtype=np.int32)] * 11, settings, 0).best()
    assert [trial.size for trial in tried[:4]] == [2, 4, 6, None]
    assert {(np.log2(trial.choice["C"]), np.log2(trial.choice["gamma"])) for trial in tried[4:]} == {
        (C, gamma) for C in range(-5, 16, 2) for gamma in range(-15, -4, 2)
    }


@pytest.mark.usefixtures("small_forests")
def test_the_papers_search_resumes_from_its_finished_base_models(monkeypatch, private_cache):
    monkeypatch.setattr("gpuori.training.papers.yoripred.PAPER_CLASSIFIERS", ("gb",))
    monkeypatch.setattr("gpuori.training.papers.yoripred.ROUNDS", 1)
    for name in ("svm", "gb"):
        monkeypatch.setitem(learners.LEARNERS, name, replace(learners.LEARNERS[name], thorough=[]))
    tune, tuned, stop_after = search.Search.tune, [], [5]

    def interruptible(self):
        if len(tuned) in stop_after:
            raise KeyboardInterrupt
        tuned.append(self)
        return tune(self)

    def train():
        return model_bytes(gpuori.train_on_sets(POSITIVES, NEGATIVES, search="paper", threads=1))

    monkeypatch.setattr(search.Search, "tune", interruptible)
    with pytest.raises(KeyboardInterrupt):
        train()
    saved = sorted((private_cache / "checkpoints").iterdir())
    assert len(saved) == 5
    saved[0].write_bytes(b"damaged")
    stop_after.clear()
    resumed = train()
    assert (len(tuned), [*(private_cache / "checkpoints").iterdir()]) == (5 + 4, [])
    assert resumed == train()


def test_sefori_screens_twice_and_sizes_its_network():
    sets = Sets.read(*({f"s{n}": bases for n, bases in enumerate(some)} for some in made_up(2, 100)))
    table = encoded("sefori", sets.sequences, sets.labels, np.arange(200) % 2)
    network = sefori.fit_sefori(table, Settings(), Workers())[-1].bases[0].classifier
    assert np.array_equal(network.columns, sefori.select_columns(table, 0))
    assert 2 <= len(network.columns) <= 125  # Each has 0.8% of the weight.
    assert len(network.weights) == round(1.6 * len(network.columns))


@pytest.mark.parametrize("name", SELECTORS)
def test_each_selector_finds_the_planted_columns(name):
    columns = SELECTORS[name](planted_table(), 5, 0)
    assert {7, 90} <= set(columns.tolist())
    assert len(columns) <= 5


def test_mic_is_one_for_any_function_and_low_for_noise():
    rng = np.random.default_rng(0)
    x, noise = rng.random((2, 600))
    assert [mctwo.mic(x, y) for y in (x, -x, (x - 0.5) ** 2)] == pytest.approx([1, 1, 1], abs=0.03)
    assert mctwo.mic(x, noise) == mctwo.mic(noise, x) < 0.2
    assert mctwo.mic(x, 0 * x) == 0


def test_mctwo_drops_a_copy_of_a_better_column():
    table = planted_table()
    table.values[:, 8] = 2 * table.values[:, 7]
    assert len({7, 8} & set(mctwo.select_mctwo(table, 10).tolist())) == 1


def test_compare(cli, files):
    status, out, _ = cli("compare", *files, "--columns", 30, "--folds", 2)
    header, *rows = (line.split("\t") for line in out.decode().splitlines())
    assert (status, header) == (0, ["selector", "classifier", "Sn", "Sp", "ACC", "BACC", "MCC", "AUC"])
    assert (len({row[0] for row in rows}), len({row[1] for row in rows}), len(rows)) == (6, 7, 42)
    assert all(float(row[-1]) > 0.7 for row in rows if row[0] == "t-test")


def test_crossval(cli, files):
    status, out, err = cli("crossval", *files, "--method", "svm", "--method", "SefOri", "--folds", 2, "--json")
    report = json.loads(out)
    assert (status, list(report["methods"]), report["tests"][0]["methods"]) == (0, *[["svm", "sefori"]] * 2)
    for figures in report["methods"].values():
        assert figures["auc"] > 0.85
        assert all(low <= figures[name] <= high for name, (low, high) in figures["intervals"].items())
    assert "40 origins and 40 others, in 80 groups" in err


def test_shuffled_labels_leave_nothing_to_learn(cli):
    report = gpuori.crossval(*made_up(3, 150), methods="sefori", folds=2, shuffle_labels=True)
    assert 0.4 < report["methods"]["sefori"]["auc"] < 0.6


def test_no_step_of_training_sees_its_outer_fold_or_a_near_copy_of_it(monkeypatch):
    copies = [reverse_complement(bases[:90] + "A" + bases[91:]) for bases in POSITIVES[:20]]
    sets = Sets.read(*({f"s{n}": bases for n, bases in enumerate(some)} for some in (POSITIVES + copies, NEGATIVES)))
    seen, folds = [], sets.deal(5, 0)
    monkeypatch.setattr(nested, "train_on_sets", lambda method, part, *_: part)
    monkeypatch.setattr(nested, "fragment_probabilities", lambda part, _, held: seen.append((part, held)) or 0.5)
    nested.held_out_probabilities("svm", sets, folds, Settings(), Workers())
    assert np.array_equal(folds[:20], folds[40:60])
    for part, held in seen:
        assert sorted(map(id, part.sequences + held)) == sorted(map(id, sets.sequences))
    assert len(seen) == 5


def test_near_identical_sequences_are_grouped_and_others_are_not():
    rng, real = np.random.default_rng(0), [chromosome()[at : at + 300] for at in range(10_000, 70_000, 1000)]
    mutated = "".join(base if rng.random() > 0.1 else "ACGT"[rng.integers(4)] for base in real[0])
    extra = [mutated, reverse_complement(real[1]), real[2][:50] + random_dna(rng, 250), real[3][100:160]]
    groups = group_similar([encode_bases(bases, "") for bases in real + extra])
    assert (len(set(groups[:60])), list(groups[60:])) == (60, list(groups[:4]))


def test_a_bare_repeat_links_only_its_like():
    sequences = ["A" * 300, "T" * 200, *(chromosome()[at : at + 300] + "A" * 20 for at in (10_000, 20_000))]
    assert group_similar([encode_bases(bases, "") for bases in sequences]).tolist() == [0, 0, 1, 2]


def test_a_killed_worker_is_a_clear_error():
    with pytest.raises(gpuori.SetupError, match="use fewer threads"):
        Workers(2).map(os._exit, [1, 1])


def test_the_figures_are_scikit_learns():
    rng = np.random.default_rng(0)
    labels = rng.random(300) < 0.3
    scores = (labels + rng.normal(-0.5, 0.8, 300)).round(1)
    called = scores > 0
    assert statistics.point_figures(scores, labels) == pytest.approx(
        {
            "sn": metrics.recall_score(labels, called),
            "sp": metrics.recall_score(~labels, ~called),
            "acc": metrics.accuracy_score(labels, called),
            "bacc": metrics.balanced_accuracy_score(labels, called),
            "mcc": metrics.matthews_corrcoef(labels, called),
            "auc": metrics.roc_auc_score(labels, scores),
        },
        abs=1e-4,
    )
    accuracy, (low, high) = np.mean(called == labels), statistics.intervals(scores, labels, np.arange(300))["acc"]
    assert high - low == pytest.approx(2 * 1.96 * (accuracy * (1 - accuracy) / 300) ** 0.5, rel=0.1)


@pytest.mark.parametrize(("other", "published"), [(0.937, 0.353), (0.939, 0.404), (0.897, 0.010), (0.913, 0.049)])
def test_the_auc_test_gives_yoripreds_p_values(other, published):
    """Table 1 of the paper, for the 148 and 148 sequences of K. lactis."""
    assert statistics.auc_p_value(0.955, other, 148, 148) == pytest.approx(published, abs=0.002)


@pytest.mark.parametrize(
    ("positives", "complaint"),
    [
        (POSITIVES[:19], "at least 20 sequences"),
        ([*POSITIVES, "ACGT"], "'40' must have from 50"),
        ([POSITIVES[0]] * 30, "near-identical ones stay together"),
    ],
)
def test_bad_sets(positives, complaint):
    with pytest.raises(gpuori.InputError, match=complaint):
        gpuori.train_on_sets(positives, NEGATIVES, method="svm")


@pytest.mark.parametrize("extra", [["--method", "locator"], ["--genome", "a.fa"], ["--stacker", "xgboost"]])
def test_bad_training_options(cli, files, tmp_path, extra):
    assert cli("train", *files, *extra, "-o", tmp_path / "my.model").status == 2
    assert not (tmp_path / "my.model").exists()


def test_a_window_model_from_a_genome_finds_new_origins():
    def genome(seed):
        rng = np.random.default_rng(seed)
        bases = "".join(random_dna(rng, 3000, 0.58) + random_dna(rng, 300, 0.78) for _ in range(30))
        return {"a": bases + random_dna(rng, 900)}, [("a", end - 300, end) for end in range(3300, 99_001, 3300)]

    model = gpuori.train(*genome(0), method="sefori", context=100)
    records, origins = genome(1)
    assert (model.window, model.card.origins) == (200, 30)
    assert gpuori.evaluate(gpuori.scan(records, model=model), origins)["f1"] > 0.8
    assert accuracy(model) > 0.7


def test_negatives_are_promoters_other_intergenic_dna_and_genes(data):
    genome = read_labelled(data / "sc" / "genome.fa.gz", data / "sc" / "origins.bed")
    windows, labels, _ = draw_windows(Layout.of(genome, 4), 300, np.random.default_rng(0))
    bases = genome.batch.codes.tobytes()
    starts = np.array([bases.find(window.tobytes()) for window in np.array(windows)[~labels][::4]])
    middles = starts[starts >= 0] + 150
    rows = [line.split() for line in (data / "sc" / "genes.bed").read_text().splitlines()]
    genes = genome.spans([gpuori.formats.bed.Interval(row[0], int(row[1]), int(row[2])) for row in rows])
    forward = np.array([row[5] == "+" for row in rows])
    coding = ((genes[:, 0] <= middles[:, None]) & (middles[:, None] < genes[:, 1])).any(axis=1)
    upstream = np.where(forward, genes[:, 0] - middles[:, None], middles[:, None] - genes[:, 1])
    promoter = ~coding & ((upstream > 0) & (upstream < 350)).any(axis=1)
    assert min(coding.mean(), promoter.mean(), (~coding & ~promoter).mean()) > 0.15


def test_a_seed_may_be_of_any_size():
    model = gpuori.train_on_sets(POSITIVES, NEGATIVES, method="sefori", seed=2**40 + 3, threads=1)
    assert (model.card.seed, accuracy(model) > 0.8) == (2**40 + 3, True)
