"""The locator in plain Python and NumPy, a record at a time. Slow, and the definition that both backends meet."""

import math
import re
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from gpuori import Call
from gpuori.features.tracks import Track


class Site(NamedTuple):
    position: int  # on the forward strand
    motif: int
    reverse: bool
    values: list[int]
    score: int


def reverse_complement(sequence):
    return sequence.translate(str.maketrans("ACGT", "TGCA"))[::-1]


def codes_of(sequence):
    return np.array(["ACGTN".index(base) for base in sequence], int)


def covered(sequence, pattern):
    """Which bases lie in a match; matches may overlap."""
    track = np.zeros(len(sequence), bool)
    for match in re.finditer(f"(?=({pattern}))", sequence):
        track[slice(*match.span(1))] = True
    return track


def without_repeats(sequence):
    """Exact tandem repeats of 36 bases or more, with a unit of up to 12, count as unknown."""
    masked = np.zeros(len(sequence), bool)
    for unit in range(1, 13):
        masked |= covered(sequence, rf"(?:([ACGT])(?=.{{{unit - 1}}}\2)){{{36 - unit}}}.{{{unit}}}")
    return "".join(np.where(masked, "N", list(sequence))) if sequence else ""


def tracks_of(sequence):
    frame = "(?:(?!TAA|TAG|TGA)[ACGT]{3}){100}"
    patterns = {
        Track.KNOWN: "[ACGT]",
        Track.A: "A",
        Track.C: "C",
        Track.G: "G",
        Track.T: "T",
        Track.WEAK: "[AT]",
        Track.A_TRACT: "AAAA",
        Track.T_TRACT: "TTTT",
        Track.TRACT: "AAAA|TTTT",
        Track.LONG_TRACT: "A{6}|T{6}",
        Track.WEAK_RUN: "[AT]{8}",
        Track.TA_STEP: "TA",
        Track.FORWARD_FRAME: frame,
    }
    tracks = {track: covered(sequence, pattern) for track, pattern in patterns.items()}
    joined_runs = covered(sequence, "[AT]{3}(?:[GC][AT]{3})?")
    tracks[Track.ISLAND] = covered("".join(np.where(joined_runs, "x", "-")), "x{64}")
    tracks[Track.REVERSE_FRAME] = covered(reverse_complement(sequence), frame)[::-1]
    tracks[Track.FRAME] = tracks[Track.FORWARD_FRAME] | tracks[Track.REVERSE_FRAME]
    return tracks


def motif_starts(codes, penalties, limit):
    """Within the limit, better than the 25 places before, and no worse than the 25 after."""
    if len(codes) < 54:
        return []
    with_unknown = np.column_stack([penalties, penalties.max(axis=1)]).astype(int)
    sums = with_unknown[np.arange(54), sliding_window_view(codes, 54)].sum(axis=1)
    return [
        int(start)
        for start in np.flatnonzero(sums <= limit)
        if (sums[max(start - 25, 0) : start] > sums[start]).all() and (sums[start : start + 26] >= sums[start]).all()
    ]


def values_at(codes, tracks, position, motif, features):
    bases = codes[position - 27 : position + 27]
    values = features.readouts[motif, np.arange(53), bases[:-1], bases[1:]].sum(axis=0).tolist()
    for (track, start, stop), fill in zip(features.windows.tolist(), features.fills.tolist(), strict=True):
        window = slice(max(position + start, 0), max(position + stop, 0))
        missing = stop - start - np.count_nonzero(tracks[Track.KNOWN][window])
        values.append(int(np.count_nonzero(tracks[track][window])) + math.floor(missing * fill / 2**15 + 0.5))
    return values


def score_of(values, scorer):
    score = sum(weight * value for weight, value in zip(scorer.weights.tolist(), values, strict=True))
    trees = (scorer.split_features.tolist(), scorer.split_thresholds.tolist(), scorer.leaves.tolist())
    for features, thresholds, leaves in zip(*trees, strict=True):
        node = 0
        while node < 7:
            node = 2 * node + (1 if values[features[node]] < thresholds[node] else 2)
        score += leaves[node - 7]
    return score


def sites_of(sequence, model):
    sites = []
    for reverse, strand in ((False, sequence), (True, reverse_complement(sequence))):
        codes, tracks = codes_of(strand), tracks_of(strand)
        for motif in range(len(model.motifs)):
            for start in motif_starts(codes, model.motifs.penalties[motif], model.motifs.limits[motif]):
                values = values_at(codes, tracks, start + 27, motif, model.features)
                position = len(sequence) - start - 27 if reverse else start + 27
                sites.append(Site(position, motif, reverse, values, score_of(values, model.scorer)))
    return sorted(sites)


def calls_of(name, sequence, model, min_score, min_distance):
    def centre(site):
        core = int(model.motifs.cores[site.motif])
        return site.position - 1 - core if site.reverse else site.position + core

    def beats(rival, site):
        if (rival.score, rival.motif) != (site.score, site.motif):
            return (rival.score, -rival.motif) > (site.score, -site.motif)
        further_5_prime = centre(rival) > centre(site) if site.reverse else centre(rival) < centre(site)
        return rival.reverse == site.reverse and further_5_prime

    sequence = without_repeats(sequence)
    sites = [site for site in sites_of(sequence, model) if sequence[centre(site)] != "N"]
    calls = []
    for site in sites:
        at = centre(site)
        probability = float(model.calibration.probabilities(np.array([site.score]))[0])
        if probability < min_score or any(abs(centre(s) - at) < min_distance and beats(s, site) for s in sites):
            continue
        left, right = model.motifs.extents[site.motif, :: -1 if site.reverse else 1].tolist()
        strand = "+-"[site.reverse] if model.motifs.stranded[site.motif] else "."
        start, end = max(at - left, 0), min(at + 1 + right, len(sequence))
        calls.append(Call(name, start, end, probability, strand, at - 8, at + 9))
    return sorted(calls, key=lambda call: (call.start, call.position))
