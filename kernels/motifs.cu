// The motif pass (Motifs in gpuori/models/locator.py).
// A block owns MOTIF_TILE start positions, and scores a halo on each side so that it can compare rivals. One lookup
// scores two columns on both strands, in the halves of a word. A step's 25 entries lie in 25 banks: no conflicts.

constexpr int PER_THREAD = 8;
constexpr int SCORED = BLOCK * PER_THREAD;
constexpr int HALO = (SCORED - MOTIF_TILE) / 2;
constexpr int PAIRS = 25;
constexpr int QUADS = (SCORED + MOTIF_WIDTH + 3) / 4;
static_assert(HALO % 4 == 0 && MOTIF_TILE % 4 == 0, "a block must start at a whole quad of codes");
static_assert(HALO >= SITE_RADIUS, "the halo must hold every rival");

// Whether `own` is the lowest penalty from `before` places back to `after` places on. Of equals, the 5' one wins.
__device__ inline bool is_minimum(const u32* own, int before, int after, int reverse) {
    const int half = 16 * reverse, penalty = *own >> half & 0xFFFF;
    for (int distance = 1; distance <= SITE_RADIUS; distance++) {
        if (distance <= before && (int)(own[-distance] >> half & 0xFFFF) < penalty + 1 - reverse) return false;
        if (distance <= after && (int)(own[distance] >> half & 0xFFFF) < penalty + reverse) return false;
    }
    return true;
}

KERNEL find_sites(const u32* __restrict__ quads, int length, const i64* __restrict__ starts,
                  const i64* __restrict__ ends, int records, const u32* __restrict__ tables,
                  const u8* __restrict__ limits, int motifs, i64* __restrict__ sites, int* __restrict__ count) {
    __shared__ u32 pair_quads[QUADS];
    const u8* pairs = (const u8*)pair_quads;
    __shared__ u32 table[HALF_WIDTH * PAIRS];
    __shared__ u32 penalties[SCORED];
    const int first = (int)blockIdx.x * MOTIF_TILE - HALO;

    // Four codes a load, and their four pairs at once. A place off the batch reads its guard, which is all unknown.
    for (int i = threadIdx.x; i < QUADS; i += BLOCK) {
        const int at = min(max(first / 4 + i, 0), length / 4 - 2);
        pair_quads[i] = 5 * quads[at] + (quads[at] >> 8 | quads[at + 1] << 24);
    }
    for (int motif = 0; motif < motifs; motif++) {
        for (int i = threadIdx.x; i < HALF_WIDTH * PAIRS; i += BLOCK) table[i] = tables[motif * HALF_WIDTH * PAIRS + i];
        __syncthreads();
        for (int i = threadIdx.x; i < SCORED; i += BLOCK) {
            u32 sum = 0;
#pragma unroll
            for (int step = 0; step < HALF_WIDTH; step++) sum += table[step * PAIRS + pairs[i + 2 * step]];
            penalties[i] = sum;
        }
        __syncthreads();
        const u32 limit = limits[motif];
        for (int i = HALO + threadIdx.x; i < HALO + MOTIF_TILE; i += BLOCK) {
            for (int reverse = 0; reverse < 2; reverse++) {
                if ((penalties[i] >> 16 * reverse & 0xFFFF) > limit) continue;
                const int start = first + i, record = record_at(starts, records, start);
                const int before = start - (int)starts[record], after = (int)ends[record] - MOTIF_WIDTH - start;
                if (before >= 0 && after >= 0 && is_minimum(penalties + i, before, after, reverse)) {
                    sites[atomicAdd(count, 1)] = (i64)(start + HALF_WIDTH) << SITE_SHIFT | motif << 1 | reverse;
                }
            }
        }
    }
}
