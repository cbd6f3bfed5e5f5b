"""The sc locator beside three motif scanners, then its start-up time and peak memory."""

import gzip
import multiprocessing
import tempfile
from pathlib import Path

import lightmotif
import MOODS.scan
import MOODS.tools
import numpy as np
from memelite import fimo

import gpuori
from bench.common import median_seconds, peak_megabytes, python, write_fasta
from gpuori.backends.cpu import CpuBackend, HostBatch
from gpuori.formats.genome import GenomeReader
from gpuori.formats.source import open_source
from gpuori.models.catalogue import find_species
from gpuori.models.locator import MOTIF_WIDTH
from gpuori.scanning.batching import Batcher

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

    model, backend = gpuori.load_model(find_species("sc").model_path()), CpuBackend()
    batches = list(Batcher(backend.batch_size, margin=0).batches(GenomeReader(folder / "large.fa")))
    one_hot = (np.frombuffer(b"".join(records), np.uint8) == np.frombuffer(b"ACGT", np.uint8)[:, None])[None].view(
        np.int8
    )
    (folder / "large.fa.gz").write_bytes(gzip.compress((folder / "large.fa").read_bytes(), 6))

    def scan(threads: int, name: str = "large.fa") -> None:
        gpuori.scan_to_files(folder / name, folder / "calls.bed", species="sc", device="cpu", threads=threads)

    def two_processes() -> None:
        """What this machine's second core is worth, with nothing shared."""
        other = multiprocessing.get_context("fork").Process(target=scan, args=(1,))
        other.start()
        scan(1)
        other.join()

    def decompress() -> None:
        with open_source(folder / "large.fa.gz") as source:
            while source.read_some(1 << 20):
                pass

    seconds = median_seconds(
        {
            "gpuori_1_thread": lambda: scan(1),
            "gpuori_2_threads": lambda: scan(2),
            "two_processes": two_processes,
            "gpuori_motif_pass": lambda: [backend.find_sites(HostBatch(batch), model.motifs) for batch in batches],
            "gpuori_gzip_1_thread": lambda: scan(1, "large.fa.gz"),
            "gpuori_gzip_2_threads": lambda: scan(2, "large.fa.gz"),
            "decompression_alone": decompress,
            "lightmotif_scanner": lambda: [
                [*lightmotif.scan(m, s, threshold=threshold)] for s in striped for m in pssms
            ],
            "lightmotif_calculate": lambda: [m.calculate(s).threshold(threshold) for s in striped for m in pssms],
            "moods": lambda: [moods.scan(text) for text in texts[: len(records)]],
            "memelite": lambda: fimo({"ACS": 2**matrix / 4}, one_hot, threshold=PEER_P_VALUE, return_counts=True),
        }
    )
    for slow in ("moods", "memelite"):  # These take one copy.
        seconds[slow] *= copies
    ours, both = seconds["gpuori_1_thread"], seconds.pop("two_processes")
    fastest = min(seconds["lightmotif_scanner"], seconds["lightmotif_calculate"])
    columns = len(model.motifs) * MOTIF_WIDTH / PEER_COLUMNS
    return {
        "bases": bases,
        "mbp_per_s": {name: round(bases / time / 1e6) for name, time in seconds.items()},
        "times_peer": {
            "lightmotif": round(fastest / ours, 2),
            "lightmotif_per_column": round(fastest / seconds["gpuori_motif_pass"] * columns, 1),
            "moods": round(seconds["moods"] / ours, 1),
            "memelite": round(seconds["memelite"] / ours, 1),
        },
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

    def first_scan() -> None:
        with tempfile.TemporaryDirectory() as empty:
            python("-m", "gpuori", *scan("genome.fa"), NUMBA_CACHE_DIR=empty)

    seconds |= median_seconds({"first_scan": first_scan}, rounds=1)
    return {
        "seconds": {name: round(time, 2) for name, time in seconds.items()},
        "peak_mb_by_bases": {size: peak_megabytes(*scan(name)) for name, size in sizes.items()},
    }
