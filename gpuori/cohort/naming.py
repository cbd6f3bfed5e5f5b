"""What each sample's results are called. No two samples get one name, in one batch or from one batch to the next."""

import hashlib
import os
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import count
from pathlib import Path

from gpuori.cohort.folder import SUMMARY, Receipt
from gpuori.cohort.samples import GENOME_ENDING, Sample
from gpuori.cohort.work import digest_of
from gpuori.errors import InputError

MAX_STEM_BYTES = 200

_UNSAFE = re.compile(r'^[.-]|[/\\%:*?"<>|\x00-\x1f\x7f]')
_RESERVED = Path(SUMMARY).stem


def _as_stem(name: str) -> str:
    """A name as one file name, which is no path, no hidden file and no option."""
    return _UNSAFE.sub(lambda unsafe: f"%{ord(unsafe[0]):02X}", name)


def _candidates(sample: Sample) -> Iterator[str]:
    """The file's name; then with its folder's before it; then with a checksum of its path."""
    path = Path(os.path.abspath(sample.path))
    plain = _as_stem((GENOME_ENDING.sub("", path.name) if GENOME_ENDING.search(path.name) else path.stem) or "genome")
    plain = os.fsdecode(os.fsencode(plain)[: MAX_STEM_BYTES // 2])
    yield plain
    yield f"{_as_stem(path.parent.name)[:20]}_{plain}"
    for attempt in count():
        yield f"{plain}-{hashlib.sha256(ascii((sample.source, attempt)).encode()).hexdigest()[:8]}"


def name_results(samples: Sequence[Sample], receipts: Mapping[str, Receipt]) -> list[str]:
    """Letter case does not tell names apart, since on some file systems it does not tell files apart."""
    taken = {_RESERVED}
    for stem in (_as_stem(sample.name) for sample in samples if sample.name):
        if stem.casefold() in taken:
            raise InputError(f"the sample name {stem!r} is used twice, or is the summary's; letter case does not count")
        if len(os.fsencode(stem)) > MAX_STEM_BYTES:
            raise InputError(f"the sample name {stem[:30]!r}... is over the limit of {MAX_STEM_BYTES} bytes")
        taken.add(stem.casefold())
    unnamed = [sample for sample in samples if not sample.name]
    wanted = Counter(name.casefold() for one in unnamed for name, _ in zip(_candidates(one), range(2), strict=False))
    owners = {stem.casefold(): receipt for stem, receipt in receipts.items()}

    def choose(sample: Sample) -> str:
        for stem in _candidates(sample):
            owner = owners.get(stem.casefold())
            if stem.casefold() not in taken and (_is_own(owner, sample) if owner else wanted[stem.casefold()] <= 1):
                break
        taken.add(stem.casefold())
        return stem

    earlier = {receipt.source: stem for stem, receipt in receipts.items()}

    def again(sample: Sample) -> str | None:
        stem = earlier.get(sample.source)
        if stem is None or stem.casefold() in taken or sources[sample.source] > 1:
            return None
        taken.add(stem.casefold())
        return stem

    sources = Counter(sample.source for sample in samples)
    return [_as_stem(sample.name) or again(sample) or choose(sample) for sample in samples]


def _is_own(receipt: Receipt, sample: Sample) -> bool:
    """The same file, or one that has moved."""
    with suppress(InputError):
        return receipt.source == sample.source or (
            not os.path.exists(receipt.source) and digest_of(sample.path) == receipt.genome
        )
    return False
