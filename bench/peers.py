"""gpuori beside its fastest peers, its start-up, and its distance from the floor. Prints JSON, and draws the plot."""

import os

for _variable in ("RAYON_NUM_THREADS", "NUMBA_NUM_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
    os.environ[_variable] = "1"

import json
import tempfile
from importlib.metadata import version
from pathlib import Path

import matplotlib.pyplot as plt

import gpuori
from bench import encoding_peers, floors, motif_peers, scorer_peers
from bench.common import ROOT, machine, real_records, write_fasta

PACKAGES = "gpuori numba lightmotif MOODS-python memelite iFeatureOmegaCLI pykmertools xgboost scikit-learn"


def draw(report: dict) -> None:
    motifs, encoding, scorers = (report[part]["times_peer"] for part in ("motifs", "encoding", "scorers"))
    bars = {
        "locator, FASTA to BED / lightmotif, one motif": motifs["lightmotif"],
        "locator, FASTA to BED / memelite FIMO, one motif": motifs["memelite"],
        "locator, FASTA to BED / MOODS, one motif": motifs["moods"],
        "motif pass / lightmotif, per column": motifs["lightmotif_per_column"],
        "whole yORIpred scan / iFeatureOmega, encoding alone": encoding["yoripred_scan"],
        "all encodings / iFeatureOmega": encoding["all_streamed"],
        "4-mers / pykmertools": encoding["4mers_streamed"],
        "boosted trees / XGBoost inplace_predict": scorers["boosted"],
        "random forest / scikit-learn": scorers["random_forest"],
        "SVM / scikit-learn": scorers["svm"],
    }
    plt.style.use("default")  # A peer sets another when it is imported.
    figure, axes = plt.subplots(figsize=(9, 4), layout="constrained")
    axes.bar_label(axes.barh(list(bars), [ratio - 1 for ratio in bars.values()], left=1, color="#14639e"),
                   [f"{ratio:,.{0 if ratio >= 10 else 1}f}" for ratio in bars.values()], padding=3)  # fmt: skip
    axes.axvline(1, color="#5b6775", linewidth=1)
    axes.set(
        xscale="log", xlim=(0.5, 3 * max(bars.values())), xlabel="gpuori's speed over the peer's, on one CPU thread"
    )
    axes.invert_yaxis()
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(ROOT / "docs" / "speed.png", dpi=90)


def main() -> None:
    sequence, records = real_records()
    report = {
        "machine": machine(),
        "versions": {name: version(name) for name in PACKAGES.split()},
        "sequence": sequence,
    }
    with tempfile.TemporaryDirectory() as name:
        folder, joined = Path(name), b"".join(records)
        report["motifs"] = motif_peers.throughput(records, folder)
        report["whole_process"] = motif_peers.whole_process(records, folder)
        report["encoding"] = encoding_peers.throughput(joined[:1_500_000], folder)
        report["encoding_peak_mb"] = encoding_peers.memory(records, folder)
        report["scorers"] = scorer_peers.throughput(joined)
        report["stages"] = floors.stages(folder / "large.fa", write_fasta(folder / "large.fa", records, 10))
    scans = (row for row in gpuori.bench(device="cpu") if row.stage == "scan")
    report["methods_mbp_per_s"] = {f"{row.method} {row.threads}": round(row.mbp_per_s, 2) for row in scans}
    print(json.dumps(report, indent=2))
    draw(report)


if __name__ == "__main__":
    main()
