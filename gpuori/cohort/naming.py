"""What each sample's results are called. No two samples get one name, in one batch or from one batch to the next."""

import hashlib
import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import count, islice
from pathlib import Path

from gpuori.cohort.folder import SUMMARY, Folder, Receipt
from gpuori.cohort.samples import Sample
from gpuori.cohort.work import digest_of
from gpuori.errors import InputError
from gpuori.formats.endings import ENDING

MAX_STEM_BYTES = 200

_UNSAFE = re.compile(r'^[.-]|[/\\%:*?"<>|\x00-\x1f\x7f]')


def _as_stem(name: str) -> str:
    """A name as one file name, which is no path, no hidden file and no option."""
    return _UNSAFE.sub(lambda unsafe: f"%{ord(unsafe[0]):02X}", name)


def _candidates(sample: Sample) -> Iterator[str]:
    """The file's name; then with its folder's before it; then with a checksum of its path."""
    path = Path(sample.source)
    plain = _as_stem(ENDING.sub("", path.name) or "genome")
    plain = os.fsdecode(os.fsencode(plain)[: MAX_STEM_BYTES // 2])
    yield plain
    yield f"{_as_stem(path.parent.name)[:20]}_{plain}"
    for attempt in count():
        yield f"{plain}-{hashlib.sha256(ascii((sample.source, attempt)).encode()).hexdigest()[:8]}"


def name_results(samples: Sequence[Sample], out: Folder) -> list[str]:
    """Letter case does not tell names apart, since on some file systems it does not tell files apart."""
    taken = {Path(SUMMARY).stem}
    owners = {stem.casefold(): receipt for stem, receipt in out.receipts.items()}
    earlier = {out.absolute(receipt): stem for stem, receipt in out.receipts.items() if not receipt.sample}
    unnamed = [sample for sample in samples if not sample.name]
    wanted = Counter(stem.casefold() for sample in unnamed for stem in islice(_candidates(sample), 2))
    sources = Counter(sample.source for sample in unnamed)

    def is_own(receipt: Receipt, sample: Sample) -> bool:
        """The same file, or one that has moved."""
        source = out.absolute(receipt)
        with suppress(InputError):
            return source == sample.source or (not os.path.exists(source) and digest_of(sample.path) == receipt.genome)
        return False

    def given(sample: Sample) -> str:
        stem = _as_stem(sample.name)
        owner = owners.get(stem.casefold())
        if stem.casefold() in taken:
            raise InputError(f"the sample name {stem!r} is used twice, or is the summary's; letter case does not count")
        if len(os.fsencode(stem)) > MAX_STEM_BYTES:
            raise InputError(f"the sample name {stem[:30]!r}... is over the limit of {MAX_STEM_BYTES} bytes")
        if owner and not owner.sample and not is_own(owner, sample):
            raise InputError(f"{out.path} has results named {stem!r} of another genome, {out.absolute(owner)}")
        return stem

    def made_up(sample: Sample) -> str:
        if sources[sample.source] == 1 and earlier.get(sample.source, Path(SUMMARY).stem).casefold() not in taken:
            return earlier[sample.source]
        for stem in _candidates(sample):
            owner = owners.get(stem.casefold())
            if stem.casefold() not in taken and (is_own(owner, sample) if owner else wanted[stem.casefold()] <= 1):
                break
        return stem

    stems = {}
    for sample in sorted(samples, key=lambda sample: not sample.name):
        stems[sample] = given(sample) if sample.name else made_up(sample)
        taken.add(stems[sample].casefold())
    return [stems[sample] for sample in samples]
