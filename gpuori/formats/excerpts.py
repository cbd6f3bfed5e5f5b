"""Cutting stretches out of a genome as it streams past."""

from collections import defaultdict
from collections.abc import Iterable

from gpuori.formats.bed import Interval
from gpuori.formats.pieces import Piece, by_record


def cut(pieces: Iterable[Piece], wanted: Iterable[Interval]) -> tuple[dict[str, int], dict[Interval, bytes]]:
    """Each record's length, and as much of each interval as its record has."""
    texts = dict.fromkeys(wanted, b"")
    by_name = defaultdict(list)
    for interval in sorted(texts, reverse=True):
        by_name[interval.chrom].append(interval)
    lengths: dict[str, int] = {}
    name = ""
    reached: list[Interval] = []
    for opened, letters in by_record(pieces):
        if opened is not None:
            name, reached, lengths[opened] = opened, [], 0
        if not len(letters):
            continue
        start, waiting = lengths[name], by_name.get(name)
        lengths[name] = end = start + len(letters)
        while waiting and waiting[-1].start < end:
            reached.append(waiting.pop())
        for interval in reached:
            texts[interval] += letters[max(interval.start - start, 0) : interval.end - start].tobytes()
        reached = [interval for interval in reached if interval.end > end]
    return lengths, texts
