"""The encodings and a yORIpred scan beside iFeatureOmega and pykmertools, and the encoder's peak memory."""

import os
from pathlib import Path

import iFeatureOmegaCLI
import numpy as np
import pykmertools

import gpuori
from bench.common import median_seconds, peak_megabytes, write_fasta
from gpuori.models.catalogue import find_species

WINDOW, STEP = 300, 10
IFEATUREOMEGA = ("Kmer type 1", "CKSNAP type 1", "PseEIIP", "DPCP", "TPCP", "PseDNC", "PseKNC", "SCPseTNC")


def throughput(bases: bytes, folder: Path) -> dict[str, object]:
    """gpuori slides along a FASTA file. The peers cannot slide, and are handed the windows already cut."""
    write_fasta(folder / "one.fa", [bases])
    windows = [bases[at : at + WINDOW].decode() for at in range(0, len(bases) - WINDOW + 1, STEP)]
    few = windows[:200]
    write_fasta(folder / "windows.fa", [window.encode() for window in few])
    counter = pykmertools.OligoComputer(4)

    def ifeatureomega() -> int:
        """At its own defaults, which ask for fewer columns."""
        peer, columns = iFeatureOmegaCLI.iDNA(str(folder / "windows.fa")), 0
        for descriptor in IFEATUREOMEGA:
            peer.get_descriptor(descriptor)
            columns += peer.encodings.shape[1]
        return columns

    def in_memory(encoding: str) -> None:
        gpuori.encode(folder / "one.fa", encoding, window=WINDOW, step=STEP, threads=1)

    def streamed(encoding: str) -> None:
        for _ in gpuori.encode_blocks(folder / "one.fa", encoding, window=WINDOW, step=STEP, threads=1):
            pass

    def yoripred_scan() -> None:
        """At its own step, which costs more for each window."""
        gpuori.scan_to_files(folder / "one.fa", folder / "one.bed", model=stack, device="cpu", threads=1)

    stack = gpuori.load_model(find_species("sc").model_path("yoripred"))
    seconds = median_seconds(
        {
            "all_streamed": lambda: streamed("all"),
            # On a virtual the first touch of a page can cost more than encoding into it. This pays that.
            "first_touch_of_memory": lambda: np.ones((len(windows), 3597), np.float32),
            "all_in_memory": lambda: in_memory("all"),
            "ifeatureomega": ifeatureomega,
            "yoripred_scan": yoripred_scan,
            "4mers_streamed": lambda: streamed("kmer:k=4"),
            "4mers_in_memory": lambda: in_memory("kmer:k=4"),
            "pykmertools": lambda: counter.vectorise_batch(windows),
        }
    )
    rates = {name: len(few if name == "ifeatureomega" else windows) / time for name, time in seconds.items()}
    rates["yoripred_scan"] *= STEP / stack.step
    peers = {"all": "ifeatureomega", "4mers": "pykmertools"}
    return {
        "windows": len(windows),
        "ifeatureomega_columns": ifeatureomega(),
        "windows_per_s": {name: round(rate) for name, rate in rates.items()},
        "times_peer": {
            f"{job}_{way}": round(rates[f"{job}_{way}"] / rates[peer], 1)
            for job, peer in peers.items()
            for way in ("streamed", "in_memory")
        }
        | {"yoripred_scan": round(rates["yoripred_scan"] / rates["ifeatureomega"], 1)},
    }


def memory(records: list[bytes], folder: Path) -> dict[str, int]:
    write_fasta(folder / "genome.fa", records)
    write_fasta(folder / "long.fa", records, copies=10, one_record=True)
    sliding = ["--encoding", "all", "--window", WINDOW, "--step"]
    jobs = {
        "1.5 Mb, step 10, npy": [folder / "one.fa", *sliding, 10, "-o", folder / "out.npy"],
        "12 Mb, step 100, tsv": [folder / "genome.fa", *sliding, 100, "-o", os.devnull],
        "12 Mb, step 100, parquet": [folder / "genome.fa", *sliding, 100, "-o", folder / "out.parquet"],
        "12 Mb, step 1, 2-mers, npy": [
            *(folder / "genome.fa", "--encoding", "kmer:k=2", "--window", WINDOW, "--step", 1, "-o", folder / "out.npy")
        ],
        "one 120-Mb record, whole": [folder / "long.fa", "--encoding", "all", "-o", os.devnull],
    }
    return {name: peak_megabytes("encode", *arguments) for name, arguments in jobs.items()}
