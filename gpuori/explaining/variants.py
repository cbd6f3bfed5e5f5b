"""What each variant alone does to the origins around it."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np

from gpuori.backends.interface import Backend
from gpuori.bases import LETTERS
from gpuori.errors import InputError
from gpuori.formats.pieces import encode_bases
from gpuori.formats.vcf import Variant
from gpuori.models.calibration import Calibration
from gpuori.models.file import Model
from gpuori.scanning.edits import Answer, Edit, Question, Record, answers
from gpuori.scanning.finders import finder_of

LONGEST_ALLELE = 1000
FAINTEST = 0.001  # A site under this probability counts as none.
NOTABLE_CHANGE = 0.1

Kind = Literal["lost", "gained", "weakened", "strengthened", "none", "unscored"]
Scored = list[tuple[int, float]]  # positions and probabilities

_BASES = re.compile(r"[ACGTUNRYSWKMBDHV]+", re.IGNORECASE)


class Effect(NamedTuple):
    """Of a variant on the origin, called or not, that it changes most."""

    variant: Variant
    kind: Kind
    site: int | None = None  # 0-based, on the reference
    before: float | None = None
    after: float | None = None


def check_reference(variant: Variant, record: Record, label: str) -> None:
    if variant.ref.upper() == "N" and not _BASES.fullmatch(variant.alt):  # So callers write a structural variant.
        return
    start = variant.position - 1
    there = record.codes[max(start, 0) : start + len(variant.ref)]
    if start < 0 or not (_BASES.fullmatch(variant.ref) and np.array_equal(there, encode_bases(variant.ref, ""))):
        found = LETTERS[there[:30]].tobytes().decode() or f"only {len(record.codes):,} bases"
        raise InputError(
            f"{label}: REF at {variant.chrom}:{variant.position} is {variant.ref[:30]}, but the genome has {found}; "
            "were the variants called against another assembly?"
        )


def _is_small(variant: Variant) -> bool:
    return bool(_BASES.fullmatch(variant.alt)) and max(len(variant.ref), len(variant.alt)) <= LONGEST_ALLELE


def effects(
    variants: Sequence[Variant], records: Mapping[str, Record], model: Model, line: Calibration, backend: Backend[Any]
) -> Iterator[Effect]:
    finder = finder_of(model)

    def questions() -> Iterator[Question]:
        for variant in filter(_is_small, variants):
            record, start = records[variant.chrom], variant.position - 1
            edit, radius = (
                Edit(start, start + len(variant.ref), encode_bases(variant.alt, "")),
                finder.reach + model.min_distance,
            )
            yield Question(record, edit.start - radius, edit.end + radius)
            yield Question(record, edit.start - radius, edit.end + radius, edit)

    def scored(found: Answer) -> Scored:
        probabilities = line.probabilities(found.scores)
        kept = probabilities >= FAINTEST
        return [*zip(found.positions[kept].tolist(), probabilities[kept].tolist(), strict=True)]

    results = map(scored, answers(questions(), finder, backend))
    for variant in variants:
        if _is_small(variant):
            yield _greatest(variant, records[variant.chrom], next(results), next(results), model, finder.reach)
        else:
            yield Effect(variant, "unscored")


def _greatest(variant: Variant, record: Record, before: Scored, after: Scored, model: Model, reach: int) -> Effect:
    """An origin's score is that of its best site, so a site that a backup replaces changes it little."""

    def best_near(sites: Scored, place: int) -> float:
        return max((score for at, score in sites if record.distance(at, place) < model.min_distance), default=0.0)

    def effect_at(place: int) -> Effect:
        old, new = best_near(before, place), best_near(after, place)
        kind: Kind = "none"
        if (old >= model.min_score) != (new >= model.min_score):
            kind = "gained" if new > old else "lost"
        elif old >= model.min_score and abs(new - old) >= NOTABLE_CHANGE:
            kind = "strengthened" if new > old else "weakened"
        return Effect(variant, kind, place, old, new)

    def weight(effect: Effect) -> tuple[bool, bool, float]:
        return effect.kind in ("gained", "lost"), effect.kind != "none", abs((effect.after or 0) - (effect.before or 0))

    away = {at: record.distance(at, variant.position - 1) for at, _ in before + after}
    peaks = [
        at
        for sites in (before, after)
        for at, score in sites
        if away[at] <= reach + len(variant.ref) and score == best_near(sites, at)
    ]
    return max(
        map(effect_at, sorted(peaks, key=away.__getitem__)), key=weight, default=Effect(variant, "none", None, 0, 0)
    )
