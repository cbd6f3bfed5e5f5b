"""The sc locator beside two motif scanners, then its start-up time and peak memory. Prints JSON."""

import json
import multiprocessing
import tempfile
from importlib.metadata import version
from pathlib import Path

import lightmotif
import MOODS.scan
import MOODS.tools
import numpy as np

import gpuori
from bench.common import machine, median_seconds, peak_megabytes, python, real_records, write_fasta
from gpuori.cli import main as command
from gpuori.models.catalogue import find_species

PEER_COLUMNS = 33
PEER_P_VALUE = 1e-5  # So few hits that the peers spend their time scanning, not reporting.


def peer_log_odds() -> np.ndarray:
    """[base, column]: the 33 columns of the sc motif from its core to B1, against an even background."""
    model = gpuori.load_model(find_species("sc").model_path())
    start = min(27 + int(model.motifs.cores[0]) - 8, 54 - PEER_COLUMNS)
    penalties = model.motifs.penalties[0, start : start + PEER_COLUMNS]
    odds = np.exp(-0.1 * penalties.astype(float)) * [0.31, 0.19, 0.19, 0.31]  # A penalty is about a tenth of a nat.
    return np.log2(4 * odds / odds.sum(axis=1, keepdims=True)).T


def throughput(records: list[bytes], folder: Path, copies: int = 10) -> dict[str, object]:
    """In one process, which leaves start-up out. The peers get sequence in memory, lightmotif's already encoded."""
    bases = write_fasta(folder / "large.fa", records, copies)
    texts = [record.decode() for record in records] * copies
    matrix = peer_log_odds()
    strands = [matrix.tolist(), matrix[::-1, ::-1].tolist()]
    threshold = MOODS.tools.threshold_from_p(strands[0], [0.25] * 4, PEER_P_VALUE)
    moods = MOODS.scan.Scanner(7)
    moods.set_motifs(strands, [0.25] * 4, [threshold] * 2)
    pssms = [lightmotif.ScoringMatrix(dict(zip("ACGT", strand, strict=True))) for strand in strands]
    striped = [lightmotif.stripe(text) for text in texts]

    def scan(threads: int) -> None:
        options = ["--species", "sc", "--device", "cpu", "--threads", str(threads), "-o", str(folder / "calls.bed")]
        assert command(["scan", str(folder / "large.fa"), *options]) == 0

    def two_processes() -> None:
        """What this machine's second core is worth, with nothing shared."""
        other = multiprocessing.get_context("fork").Process(target=scan, args=(1,))
        other.start()
        scan(1)
        other.join()

    seconds = median_seconds(
        {
            "gpuori_1_thread": lambda: scan(1),
            "gpuori_2_threads": lambda: scan(2),
            "two_processes": two_processes,
            "lightmotif_scanner": lambda: [
                [*lightmotif.scan(m, s, threshold=threshold)] for s in striped for m in pssms
            ],
            "lightmotif_calculate": lambda: [m.calculate(s).threshold(threshold) for s in striped for m in pssms],
            "moods": lambda: [moods.scan(text) for text in texts],
        }
    )
    ours, both = seconds["gpuori_1_thread"], seconds.pop("two_processes")
    return {
        "bases": bases,
        "mbp_per_s": {name: round(bases / time / 1e6) for name, time in seconds.items()},
        "times_lightmotif": round(min(seconds["lightmotif_scanner"], seconds["lightmotif_calculate"]) / ours, 2),
        "times_moods": round(seconds["moods"] / ours, 1),
        "two_threads_over_one": round(ours / seconds["gpuori_2_threads"], 2),
        "two_processes_over_one": round(2 * ours / both, 2),
    }


def whole_process(records: list[bytes], folder: Path) -> dict[str, object]:
    def scan(name: str) -> list[object]:
        return ["scan", folder / name, "--species", "sc", "-o", folder / "calls.bed"]

    sizes = {
        "genome.fa": write_fasta(folder / "genome.fa", records),
        "long.fa": write_fasta(folder / "long.fa", records, copies=100, one_record=True),
    }
    seconds = median_seconds(
        {
            "import_numba": lambda: python("-c", "import numba"),
            "scan_genome": lambda: python("-m", "gpuori", *scan("genome.fa")),
        }
    )
    return {
        "seconds": {name: round(time, 2) for name, time in seconds.items()},
        "peak_mb_by_bases": {size: peak_megabytes(*scan(name)) for name, size in sizes.items()},
    }


def main() -> None:
    sequence, records = real_records()
    versions = {name: version(name) for name in ("gpuori", "numba", "lightmotif", "MOODS-python")}
    with tempfile.TemporaryDirectory() as folder:
        figures = throughput(records, Path(folder)) | whole_process(records, Path(folder))
    print(json.dumps({"machine": machine(), "versions": versions, "sequence": sequence} | figures, indent=2))


if __name__ == "__main__":
    main()
