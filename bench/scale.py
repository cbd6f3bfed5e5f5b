"""Large jobs: 200 genomes in a batch, ten times the usual size, and a record of over 2^31 bases. Prints JSON lines.

It needs GPUORI_DATA, and 3 GB in the temporary folder. Name parts (batch, scan, training, long) to run only those.
"""

import json
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import gpuori
from bench.common import median_seconds, peak_megabytes, real_records, write_fasta
from bench.species import RECIPES

GENOMES = 200
MUTATION_RATE = 0.005  # about that between two strains
ORIGINS_PER_COPY = 1000

_OTHER_BASE = np.frombuffer(bytes.maketrans(b"ACGT", b"GTAC"), np.uint8)


def mutated(records: list[bytes], rng: np.random.Generator, rate: float = MUTATION_RATE) -> list[bytes]:
    copies = [np.frombuffer(bases, np.uint8).copy() for bases in records]
    for letters in copies:
        places = rng.integers(len(letters), size=round(rate * len(letters)))
        letters[places] = _OTHER_BASE[letters[places]]
    return [letters.tobytes() for letters in copies]


def measured(*command: object) -> dict[str, float]:
    """Of the whole process."""
    started = time.perf_counter()
    peak = peak_megabytes(*command)
    return {"seconds": round(time.perf_counter() - started, 2), "peak_mb": peak}


def batch(folder: Path) -> dict[str, object]:
    """The steady rate is that of one scan of 40 genomes in one file, on every core and without start-up."""
    rng, rows, bases = np.random.default_rng(0), [], 0
    genomes = {recipe.code: list(recipe.whole.letters().values()) for recipe in RECIPES}
    for number in range(GENOMES):
        code = RECIPES[number % len(RECIPES)].code
        bases += write_fasta(folder / f"{number}.fa", mutated(genomes[code], rng))
        rows.append(f"{number}.fa,{code}\n")
    for count in (GENOMES // 10, GENOMES):
        (folder / f"{count}.csv").write_text("path,species\n" + "".join(rows[:count]))
    sizes = {code: write_fasta(folder / f"{code}.fa", records, copies=10) for code, records in genomes.items()}
    runs = []

    def steady() -> None:
        for code in genomes:
            gpuori.scan_to_files(folder / f"{code}.fa", folder / "steady.bed", species=code, device="cpu")

    def whole() -> None:
        runs.append(measured("batch", folder / f"{GENOMES}.csv", "--device", "cpu", "-o", folder / f"out{len(runs)}"))

    seconds = median_seconds({"steady": steady, "batch": whole}, rounds=3)
    predicted = seconds["steady"] * bases / sum(sizes.values())
    return {
        "bases": bases,
        "seconds": round(seconds["batch"], 2),
        "predicted": round(predicted, 2),
        "ratio": round(seconds["batch"] / predicted, 2),
        "peak_mb": runs[-1]["peak_mb"],
        "a_tenth": measured("batch", folder / f"{GENOMES // 10}.csv", "-o", folder / "tenth"),
        "run_again": measured("batch", folder / f"{GENOMES}.csv", "--device", "cpu", "-o", folder / "out0"),
    }


def scan(folder: Path) -> dict[str, object]:
    records, report = real_records()[1], {}
    joined = b"".join(records)
    contigs = [joined[at : at + 120] for at in range(0, 12_000_000, 120)]
    for name, unit in (("genome", records), ("contigs", contigs)):
        for copies in (1, 10):
            bases = write_fasta(folder / "in.fa", unit, copies)
            figures = measured("scan", folder / "in.fa", "--species", "sc", "-o", folder / "out.bed")
            report[f"{name} x{copies}"] = {"bases": bases, "records": copies * len(unit)} | figures
    return report


def training(folder: Path) -> dict[str, object]:
    """For time and memory only: the origins are the bundled model's best calls, in diverged copies of the genome."""
    records, rng, report = real_records()[1], np.random.default_rng(0), {}
    for copies in (1, 10):
        write_fasta(folder / "in.fa", [bases for _ in range(copies) for bases in mutated(records, rng, 0.05)])
        gpuori.scan_to_files(
            folder / "in.fa", folder / "in.bed", species="sc", min_score=0, top=ORIGINS_PER_COPY * copies
        )
        inputs = ["--genome", folder / "in.fa", "--origins", folder / "in.bed"]
        report[f"{ORIGINS_PER_COPY * copies} origins"] = measured("train", *inputs, "-o", folder / "model")
    return report


def long(folder: Path) -> dict[str, object]:
    """A real origin, with its surroundings, planted beyond 2^31 in GC-rich random DNA."""
    real = real_records()[1][0]
    best = max(gpuori.scan({"a": real[20_000:-20_000]}, species="sc"), key=lambda call: call.probability)
    planted = real[20_000 + best.position - 6000 :][:12_000]
    filler = np.random.default_rng(0).choice(list(b"ACGGCT"), 1 << 24).astype(np.uint8).tobytes()
    with (folder / "in.fa").open("wb") as out:
        out.writelines([b">long\n", *[filler] * 129, planted, filler, b"\n"])
    figures = measured("scan", folder / "in.fa", "--species", "sc", "-o", folder / "out.bed", "-o", folder / "out.tsv")
    expected = 129 * len(filler) + 6000
    rows = [line.split("\t") for line in (folder / "out.tsv").read_text().splitlines()[1:]]
    (found,) = (row for row in rows if int(row[6]) == expected)
    assert float(found[4]) == best.probability
    return {"bases": 130 * len(filler) + len(planted), "planted_at": expected, "call": found} | figures


if __name__ == "__main__":
    for part in (batch, scan, training, long):
        if part.__name__ in (sys.argv[1:] or [part.__name__]):
            with tempfile.TemporaryDirectory() as scratch:
                print(json.dumps({part.__name__: part(Path(scratch))}), flush=True)
