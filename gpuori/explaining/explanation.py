"""All that `gpuori explain` says about the best site of a stretch."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from gpuori.backends.cpu import CpuBackend
from gpuori.backends.interface import SITE_SHIFT, Backend, split_sites
from gpuori.bases import LETTERS, Codes, reverse_complement
from gpuori.explaining.knockout import Search, substitutions_at
from gpuori.explaining.reasons import reasons_for
from gpuori.models.locator import HALF_CORE, HALF_WIDTH, SITE_RADIUS, Locator
from gpuori.scanning.edits import Answer, Edit, Question, Record, answers, batch_of
from gpuori.scanning.finders import finder_of

MOST_MUTATED = 5000  # bases; in a longer stretch, those nearest to the site
BACKUP_SHARE = 0.5  # of the limit under which a site is off; weaker ones are not listed


class Site(NamedTuple):
    position: int  # of the core's middle, 0-based
    strand: str
    probability: float
    core: str  # on its strand


class Substitution(NamedTuple):
    position: int
    ref: str
    alt: str
    probability: float  # of the best site afterwards: the call's or a backup, or with no call, any in the stretch
    site_probability: float  # of the explained site afterwards; 0 if it no longer matches the motif


class Change(NamedTuple):
    """`alt` in place of `ref`, which starts at `position`. A deletion has an empty `alt`."""

    position: int
    ref: str
    alt: str


@dataclass(frozen=True, eq=False)
class Explanation:
    """Positions are 0-based. A stretch in which no site matches a motif has no `site` and no `reasons`."""

    chrom: str
    start: int
    end: int
    circle: int  # the record's length if it is one, or 0
    threshold: float
    off_below: float
    substitutions: list[Substitution]
    site: Site | None = None
    motif: range = range(0)  # the site's whole match
    called: bool = False
    rival: Site | None = None  # a better site nearby, which a scan calls in its place
    other_calls: list[Site] = field(default_factory=list)  # elsewhere in the stretch
    reasons: dict[str, float] = field(default_factory=dict)  # log-odds that add up to the site's
    backups: list[Site] = field(default_factory=list)
    knockout: list[Change] | None = None  # None if the site is not called, or the search found none
    after_knockout: float | None = None  # the best probability that is left

    @property
    def most_harmful(self) -> list[Substitution]:
        return sorted(self.substitutions, key=lambda one: (one.probability, one.site_probability))


def _text(codes: Codes) -> str:
    return LETTERS[codes].tobytes().decode()


def _sites(model: Locator, record: Record, found: Answer) -> list[Site]:
    _, motifs, reverse = split_sites(found.sites)
    sites = []
    probabilities = model.calibration.probabilities(found.scores).tolist()
    for position, motif, is_reverse, probability in zip(
        found.positions.tolist(), motifs, reverse, probabilities, strict=True
    ):
        core = record.codes.take(range(position - HALF_CORE, position + HALF_CORE + 1), mode="wrap")
        strand = "." if not model.motifs.stranded[motif] else "-" if is_reverse else "+"
        sites.append(Site(position, strand, probability, _text(reverse_complement(core) if strand == "-" else core)))
    return sites


def explain_stretch(model: Locator, backend: Backend[Any], stretch: Question, off_below: float) -> Explanation:
    record, start, end, _ = stretch
    circle = len(record.codes) * record.circular
    found = next(answers([stretch], finder_of(model), backend))
    if not len(found.scores):
        effects = _substitutions(model, backend, stretch, stretch, (start + end) // 2, None)
        return Explanation(record.name, start, end, circle, model.min_score, off_below, effects)
    best = int(np.argmax(found.scores))
    sites = _sites(model, record, found)
    site, kind = sites[best], int(found.sites[best]) & ((1 << SITE_SHIFT) - 1)
    around = Question(record, site.position - model.min_distance + 1, site.position + model.min_distance)
    others = _sites(model, record, next(answers([around], finder_of(model), backend)))
    # An AT-rich stretch can match on both strands, and is one site to the reader.
    distinct = {other[:2]: other for other in sorted(others, key=lambda other: other.probability)}
    others = sorted((other for other in distinct.values() if other[:2] != site[:2]), key=lambda one: -one.probability)
    rival = others[0] if others and others[0].probability > site.probability else None
    called = site.probability >= model.min_score and not rival

    knockout = Search(model, backend, around, off_below).run() if called else None
    offset = int(model.motifs.cores[kind >> 1])
    middle = site.position + 1 + offset if kind & 1 else site.position - offset
    return Explanation(
        chrom=record.name,
        start=start,
        end=end,
        circle=circle,
        threshold=model.min_score,
        off_below=off_below,
        site=site,
        motif=range(middle - HALF_WIDTH, middle + HALF_WIDTH),
        called=called,
        rival=rival,
        other_calls=_other_calls(model, record, sites, site),
        reasons=_reasons(model, stretch, int(found.sites[best])),
        substitutions=_substitutions(model, backend, stretch, around if called else stretch, site.position, kind),
        backups=[other for other in others if other.probability >= BACKUP_SHARE * off_below] if called else [],
        knockout=[_change(record, edit) for edit in knockout.edits] if knockout else None,
        after_knockout=knockout.probability if knockout else None,
    )


def _other_calls(model: Locator, record: Record, sites: list[Site], explained: Site) -> list[Site]:
    good = sorted((site for site in sites if site.probability >= model.min_score), key=lambda site: -site.probability)
    return [
        site
        for rank, site in enumerate(good)
        if site != explained
        and all(record.distance(site.position, other.position) >= model.min_distance for other in good[:rank])
    ]


def _reasons(model: Locator, stretch: Question, site: int) -> dict[str, float]:
    with CpuBackend().load(batch_of([stretch], finder_of(model))) as loaded:
        values = CpuBackend().measure(loaded, np.array([site]), model.features)
    return reasons_for(model, int(split_sites(np.array([site]))[1][0]), values[:, 0])


def _change(record: Record, edit: Edit) -> Change:
    return Change(edit.start, _text(record.codes[edit.start : edit.end]), _text(edit.codes))


def _substitutions(
    model: Locator, backend: Backend[Any], stretch: Question, watched: Question, centre: int, kind: int | None
) -> list[Substitution]:
    record, start, end, _ = stretch
    first, last = start, end
    if end - start > MOST_MUTATED:
        first = centre - MOST_MUTATED // 2
        if not (record.circular and end - start == len(record.codes)):
            first = max(min(first, end - MOST_MUTATED), start)
        last = first + MOST_MUTATED
        watched = Question(record, first, last) if watched is stretch else watched
    edits = [*substitutions_at(record, range(first, last))]
    effects = []
    for edit, found in zip(
        edits, answers((watched._replace(edit=one) for one in edits), finder_of(model), backend), strict=True
    ):
        probabilities = model.calibration.probabilities(found.scores)
        same = (found.sites & ((1 << SITE_SHIFT) - 1) == kind) & (
            record.distance(found.positions, centre) <= SITE_RADIUS
        )
        best, own = (float(some.max(initial=0)) for some in (probabilities, probabilities[same]))
        effects.append(Substitution(*_change(record, edit), best, own))
    return effects
