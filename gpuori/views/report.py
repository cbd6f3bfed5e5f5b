"""The HTML report: one file, which needs no network. Long lists go in as data, and the page draws what is in view."""

from collections import defaultdict
from heapq import nlargest
from itertools import pairwise
from typing import Any, BinaryIO, NamedTuple

import numpy as np

from gpuori.formats.survey import Survey
from gpuori.models.locator import HALF_CORE, HALF_WIDTH, Locator
from gpuori.scanning.scan import Scan
from gpuori.views.pages import render
from gpuori.views.ticks import round_step

GAPS_LISTED = 10
SPACING_BINS = 20


class Gap(NamedTuple):
    length: int
    chrom: str
    start: int
    end: int
    between_calls: bool  # If not, it runs to an end of what was scanned.


def gaps_of(survey: Survey) -> list[Gap]:
    calls = defaultdict(list)
    for origin in survey.origins:
        calls[origin.call.chrom].append(origin.call)
    gaps = []
    for name, start, end in survey.scanned:
        places = sorted(call.position for call in calls.get(name, ()))
        gaps += [Gap(right - left, name, left, right, True) for left, right in pairwise(places)]
        if places and calls[name][0].circle == end - start:
            gaps.append(Gap(places[0] + end - places[-1], name, places[-1], places[0], True))
        else:
            ends = [(start, places[0]), (places[-1], end)] if places else [(start, end)]
            gaps += [Gap(right - left, name, left, right, False) for left, right in ends if left < right]
    return gaps


def _spacing(gaps: list[Gap]) -> dict[str, Any] | None:
    lengths = np.array([gap.length for gap in gaps if gap.between_calls])
    if not len(lengths):
        return None
    width = round_step(max(float(np.quantile(lengths, 0.99)), 1000) / SPACING_BINS)
    counts = np.bincount(np.minimum(lengths // width, SPACING_BINS), minlength=SPACING_BINS + 1)
    return {"median": float(np.median(lengths)), "width": width, "counts": counts.tolist()}


def _logo(model: Locator) -> dict[str, Any]:
    """Each column's letters from the bottom up, with their heights in bits."""
    frequencies = model.motif_frequencies
    bits = frequencies * (2 + (frequencies * np.log2(np.maximum(frequencies, 1e-12))).sum(axis=1, keepdims=True))
    columns = [sorted(zip(heights, "ACGT", strict=True)) for heights in bits.tolist()]
    return {"columns": columns, "core": HALF_WIDTH + int(model.motifs.cores[0]) - HALF_CORE, "width": 2 * HALF_CORE + 1}


def write_report(survey: Survey, scan: Scan, min_score: float, title: str, stream: BinaryIO) -> None:
    model, gaps = scan.model, gaps_of(survey)
    number = {span.chrom: index for index, span in enumerate(survey.scanned)}
    calls = [
        [
            number[call.chrom],
            call.position,
            call.start,
            call.end,
            round(call.probability, 6),
            call.strand,
            motif,
            call.known,
        ]
        for call, motif, _, _ in survey.origins
    ]
    known = [[number[span.chrom], span.start, span.end, name, bool(call)] for span, name, call in survey.known or ()]
    page = render(
        "report.html",
        title=title,
        survey=survey,
        model=model,
        bases=sum(end - start for _, start, end in survey.scanned),
        min_score=min_score,
        accuracy=model.baseline.precision_and_recall(min_score) if model.baseline else None,
        warning=scan.species_warning,
        spacing=_spacing(gaps),
        gaps=nlargest(GAPS_LISTED, gaps),
        logo=_logo(model) if isinstance(model, Locator) else None,
        found=sum(row[-1] is True for row in known),
        new=sum(not origin.call.known for origin in survey.origins),
        data={"records": survey.scanned, "calls": calls, "known": None if survey.known is None else known},
    )
    stream.write(page)
