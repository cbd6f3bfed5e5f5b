"""Why a site scores as it does, and what variants do to origins."""

import sys
from collections.abc import Collection, Iterator

from gpuori.api.models import choose_model
from gpuori.backends import select_backend
from gpuori.errors import InputError, UsageError
from gpuori.explaining.explanation import Explanation, explain_stretch
from gpuori.explaining.variants import Effect, check_reference, effects
from gpuori.formats.genome import GenomeReader, Sequences
from gpuori.formats.intervals import check_names
from gpuori.formats.pieces import whole_records
from gpuori.formats.region import Region
from gpuori.formats.source import PathLike, label_of
from gpuori.formats.vcf import read_variants
from gpuori.models.file import Model
from gpuori.models.locator import Locator
from gpuori.scanning.edits import Question, Record
from gpuori.scanning.finders import finder_of

LONGEST_EXPLAINED = 100_000


def explain(
    genome: Sequences,
    region: str | None = None,
    *,
    species: str | None = None,
    model: Model | PathLike | None = None,
    circular: bool = False,
    off_below: float | None = None,
    threads: int | None = None,
) -> Explanation:
    """Explain the best site of a region, or of a genome of one short record, such as {"insert": "ACGT..."}.

    `off_below` is the probability under which a site counts as switched off. Default: half the model's threshold.
    The other arguments are those of `scan`.
    """
    chosen, wanted = choose_model(species, model, None), None if region is None else Region.parse(region)
    if not isinstance(chosen, Locator):
        raise UsageError(f"only a locator has a motif and context to explain, and this model is {chosen.method}")
    off_below = max(chosen.min_score / 2, 1e-6) if off_below is None else off_below
    if not 0 < off_below < 1:
        raise UsageError(f"the limit for a site that is off is a probability between 0 and 1, not {off_below}")
    reader = GenomeReader(genome, Region(wanted.name) if wanted else None)
    records = whole_records(reader)
    name, codes = next(records, ("", None))
    if codes is None or next(records, None):
        raise UsageError(f"{reader.label} does not have just one record; name a region, as NAME:START-END")
    wanted = wanted or Region(name, 0, sys.maxsize)
    wanted.check_start(len(codes))
    end = min(wanted.end, len(codes))
    if end - wanted.start > LONGEST_EXPLAINED:
        raise UsageError(
            f"{end - wanted.start:,} bases are over the limit of {LONGEST_EXPLAINED:,}; name a smaller region"
        )
    if len(codes) < finder_of(chosen).shortest:
        raise InputError(f"{name!r} has {len(codes)} bases, and the motif needs {finder_of(chosen).shortest}")
    stretch = Question(Record(name, codes, circular or name in reader.circles), wanted.start, end)
    return explain_stretch(chosen, select_backend("cpu", threads), stretch, off_below)


def variants(
    genome: Sequences,
    vcf: PathLike,
    *,
    species: str | None = None,
    model: Model | PathLike | None = None,
    method: str | None = None,
    sample: str | None = None,
    circular: bool | Collection[str] = False,
    device: str = "auto",
    threads: int | None = None,
) -> Iterator[Effect]:
    """The effect of each ALT allele of a VCF file, in its order. Each is scored alone, on the reference genome.

    Every REF is checked before the first is scored. With a `sample`, only the alleles of its genotypes count. The
    other arguments are those of `scan`.
    """
    chosen = choose_model(species, model, method)
    if chosen.calibration is None:
        raise UsageError(
            f"the model {chosen.card.name} was trained on sets of sequences, and has no genome's threshold"
        )
    found, reader = read_variants(vcf, sample), GenomeReader(genome, circular=circular)
    backend = select_backend(device, threads, model=chosen, bases=8 * finder_of(chosen).reach * len(found))
    wanted, names, records = dict.fromkeys(variant.chrom for variant in found), [], {}
    for name, codes in whole_records(reader):
        names.append(name)
        if name in wanted:
            records[name] = Record(name, codes, name in reader.circles)
    check_names(wanted, label_of(vcf), dict.fromkeys(names))
    for variant in found:
        check_reference(variant, records[variant.chrom], label_of(vcf))
    return effects(found, records, chosen, chosen.calibration, backend)
