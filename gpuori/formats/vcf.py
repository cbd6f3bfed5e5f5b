"""The alleles of a VCF or BCF file, through pysam."""

import codecs
import tempfile
from collections.abc import Iterator
from typing import Any, NamedTuple

from gpuori.errors import InputError, sample_of
from gpuori.formats.source import PathLike, label_of, read_all

MAX_VCF_BYTES = 1 << 30


class Variant(NamedTuple):
    chrom: str
    position: int  # 1-based, as in the file
    id: str
    ref: str
    alt: str


def read_variants(path: PathLike, sample: str | None = None) -> list[Variant]:
    """One for each ALT allele; or, with a `sample`, for each that its genotype has."""
    import pysam

    label = label_of(path)
    # htslib gets a plain copy. Given the name, it would refuse ordinary gzip, and would fetch what looks like a URL.
    data = read_all(path, MAX_VCF_BYTES, "a VCF file; `bcftools view -G` leaves out the genotypes")
    lines = [] if data.startswith(b"BCF") else data.removeprefix(codecs.BOM_UTF8).splitlines()
    if not data.removeprefix(codecs.BOM_UTF8).lstrip().startswith((b"##fileformat=VCF", b"BCF")):
        raise InputError(f"{label}: a VCF file begins with '##fileformat=VCF', in plain text")
    numbered = [(number, line.strip()) for number, line in enumerate(lines, 1) if line.strip()]
    places = [f"line {number}" for number, line in numbered if not line.startswith(b"#")]
    with tempfile.NamedTemporaryFile(prefix="gpuori-") as copy:
        copy.writelines((line + b"\n" for _, line in numbered) if lines else [data])
        copy.flush()
        verbosity, rows = pysam.set_verbosity(0), -1
        variants: list[Variant] = []
        try:
            with pysam.VariantFile(copy.name, drop_samples=sample is None) as file:
                if sample is not None and sample not in file.header.samples:
                    raise InputError(f"{label} has no sample {sample!r}; it has {sample_of(file.header.samples)}")
                rows = 0
                for row in file:
                    variants += _alleles(row, sample)
                    rows += 1
        except (KeyError, OSError, ValueError) as error:
            place = "its header" if rows < 0 else places[rows] if rows < len(places) else f"record {rows + 1}"
            if isinstance(error, KeyError):
                raise InputError(f"{label}, {place}: there is no genotype (GT) for {sample!r}") from error
            raise InputError(f"{label}, {place}: this is not valid VCF; check its tabs, columns and numbers") from error
        finally:
            pysam.set_verbosity(verbosity)
    return variants


def _alleles(row: Any, sample: str | None) -> Iterator[Variant]:
    if not row.ref or row.ref == ".":
        raise ValueError("no REF")
    if sample is not None and "GT" not in row.format:
        raise KeyError("GT")
    carried = None if sample is None else row.samples[sample].allele_indices
    for number, alt in enumerate(row.alts or (), 1):
        if carried is None or number in carried:
            yield Variant(row.chrom, row.pos, row.id or ".", row.ref, alt)
