"""Tracks: yes-or-no properties of each base. A locator's context features count them in windows around a site."""

from enum import IntEnum

import numpy as np

SHORT_TRACT = 4
LONG_TRACT = 6
WEAK_RUN = 8
ISLAND, ISLAND_RUN = 64, 3
FRAME_CODONS = 100

# How far from a base the sequence can still change its tracks.
RUN_REACH = WEAK_RUN
ISLAND_REACH = ISLAND + ISLAND_RUN
FRAME_REACH = 3 * FRAME_CODONS


class Track(IntEnum):
    """Model files store these numbers, so they never change. An unknown base is in no track, and ends every run."""

    KNOWN = 0
    A = 1
    C = 2
    G = 3
    T = 4
    WEAK = 5  # A or T
    A_TRACT = 6  # in a run of SHORT_TRACT As or more
    T_TRACT = 7
    TRACT = 8  # in either
    LONG_TRACT = 9  # in a run of LONG_TRACT As, or as many Ts
    WEAK_RUN = 10  # in a run of WEAK_RUN bases that are A or T
    TA_STEP = 11  # in the dinucleotide TA
    ISLAND = 12  # in ISLAND bases or more of weak runs, each of ISLAND_RUN or more, with single Gs or Cs between
    FORWARD_FRAME = 13  # in a run of FRAME_CODONS codons with no stop
    REVERSE_FRAME = 14
    FRAME = 15  # on either strand


TRACK_COUNT = len(Track)
FRAME_TRACKS = (Track.FORWARD_FRAME, Track.REVERSE_FRAME, Track.FRAME)

# What each track is called when seen from the other strand.
MIRROR = np.arange(TRACK_COUNT)
for _one, _other in (
    (Track.A, Track.T),
    (Track.C, Track.G),
    (Track.A_TRACT, Track.T_TRACT),
    (Track.FORWARD_FRAME, Track.REVERSE_FRAME),
):
    MIRROR[_one], MIRROR[_other] = _other, _one


def reach_of(track: int) -> int:
    return FRAME_REACH if track in FRAME_TRACKS else ISLAND_REACH if track == Track.ISLAND else RUN_REACH
