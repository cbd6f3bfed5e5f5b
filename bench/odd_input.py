"""Input that is no reference chromosome: fragments, plasmids and look-alikes. Needs `make models`; prints JSON."""

import json
import warnings
from itertools import product

import numpy as np

import gpuori
from bench.species import RECIPES, Recipe
from gpuori.bases import LETTERS, Codes
from gpuori.formats.bed import Interval
from gpuori.formats.intervals import Neighbourhoods
from gpuori.training.validation import RANKING_FLOOR, held_out_calls


def random_dna(length: int, weak: float, rng: np.random.Generator) -> bytes:
    return LETTERS[rng.choice(4, length, p=[weak / 2, 0.5 - weak / 2, 0.5 - weak / 2, weak / 2])].tobytes()


def shuffled(codes: Codes, rng: np.random.Generator) -> bytes:
    """With exactly the same dinucleotide counts: the stretches from one A to the next, in another order."""
    first, *stretches, last = LETTERS[codes].tobytes().split(b"A")
    return b"A".join([first, *(stretches[i] for i in rng.permutation(len(stretches))), last])


def look_alikes(recipe: Recipe, rng: np.random.Generator) -> dict[str, int]:
    """Calls of the bundled model. No organelle was in its training, and its decoys were other random draws."""

    def count(sequences: dict[str, bytes]) -> int:
        return len(list(gpuori.scan(sequences, species=recipe.code)))

    units = [bytes(unit) for length in range(1, 7) for unit in product(b"ACGT", repeat=length)]
    letters = recipe.whole.letters()
    return {
        "genome": count(recipe.nuclear.letters()),
        "genome_shuffled": count({name: shuffled(codes, rng) for name, codes in recipe.nuclear.records.items()}),
        **({"organelle": count({"circle": letters[recipe.organelle]})} if recipe.organelle else {}),
        **{f"1_mb_at_{weak}%_at": count({"random": random_dna(10**6, weak / 100, rng)}) for weak in (50, 62, 70, 80)},
        f"{len(units)}_microsatellites": count({unit.decode(): unit * 100 for unit in units}),
    }


def pieces(recipe: Recipe, rng: np.random.Generator) -> dict[str, object]:
    """Each piece is scanned by the model that held its chromosome out."""
    genome, folds, letters = recipe.nuclear, recipe.saved_folds(), recipe.nuclear.letters()

    def called(intervals: list[Interval], backbone: bytes = b"") -> int:
        total = 0
        for fold in folds:
            inserts = [letters[chrom][start:end] for chrom, start, end in intervals if chrom in fold.held]
            records = {str(number): backbone + insert for number, insert in enumerate(inserts)}
            calls = gpuori.scan(records, model=fold.model, circular=bool(backbone))
            total += len({call.chrom for call in calls if call.position >= len(backbone)})
        return total

    on_contigs = []
    for fold in folds:
        contigs = {
            f"{name}/{at}": letters[name][at : at + 5000]
            for name in fold.held
            for at in range(0, len(letters[name]), 5000)
        }
        for call in gpuori.scan(contigs, model=fold.model, min_score=RANKING_FLOOR):
            name, at = call.chrom.split("/")
            on_contigs.append(
                call._replace(chrom=name, core_start=call.core_start + int(at), core_end=call.core_end + int(at))
            )

    made = held_out_calls(genome, folds)
    middles = [(chrom, (start + end) // 2) for chrom, start, end in genome.origins]
    fragments = [Interval(chrom, max(middle - 200, 0), middle + 200) for chrom, middle in middles]
    assayed = {kind: recipe.intervals(f"assay_{kind}.bed") for kind in ("working", "failing")}
    centromeres = Neighbourhoods(recipe.intervals("centromeres.bed"), recipe.tolerance)
    backbone = random_dna(3000, 0.5, rng)
    return {
        "average_precision": {
            "chromosomes": round(recipe.truth.rank(held_out_calls(genome, folds, RANKING_FLOOR)).average_precision, 3),
            "5_kb_contigs": round(recipe.truth.rank(on_contigs).average_precision, 3),
        },
        "origins_found": {
            "chromosomes": int(recipe.truth.rank(made).hits.sum()),
            "400_bp_fragments": called(fragments),
            "those_in_a_3_kb_circle": called(fragments, backbone),
        },
        "assayed": {
            kind: {"all": len(rows), "called_bare": called(rows), "called_in_a_circle": called(rows, backbone)}
            for kind, rows in assayed.items()
        },
        "calls_at_centromeres": {
            name: sum(bool(centromeres.near(call.chrom, call.position)) for call in calls)
            for name, calls in (("held_out", made), ("bundled", gpuori.scan(letters, species=recipe.code)))
        },
    }


if __name__ == "__main__":
    warnings.simplefilter("ignore", gpuori.SpeciesWarning)
    generator = np.random.default_rng(12345)
    report = {recipe.code: look_alikes(recipe, generator) for recipe in RECIPES}
    print(json.dumps(report | {"sc_pieces": pieces(RECIPES[0], generator)}, indent=2))
