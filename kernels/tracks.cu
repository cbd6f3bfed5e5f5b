// Tracks as bit planes (gpuori/features/tracks.py).
// A block owns TRACK_TILE words of 64 bases, and works on a halo on each side as well. A thread holds one word of every
// plane in registers, and sees its neighbours' through shared memory.

constexpr int HALO = (BLOCK - TRACK_TILE) / 2;
static_assert(HALO * 64 >= 3 * FRAME_CODONS + 2, "the halo must hold a whole reading frame");

// Bit i of the result is bit i + distance of the plane that the block's threads hold between them.
__device__ inline u64 shifted(u64 mine, int distance, u64* tile) {
    __syncthreads();
    tile[threadIdx.x] = mine;
    __syncthreads();
    const int at = (int)threadIdx.x + (distance >> 6), bits = distance & 63;
    const u64 low = at >= 0 && at < BLOCK ? tile[at] : 0;
    const u64 high = at >= -1 && at < BLOCK - 1 ? tile[at + 1] : 0;
    return low >> bits | high << 1 << (63 - bits);
}

// Keep what lies in runs of `length` units or more. A unit is `stride` bases, and `plane` marks the first.
__device__ inline u64 keep_runs(u64 plane, int length, int stride, u64* tile) {
    for (int done = 1; done < length; done *= 2) plane &= shifted(plane, min(done, length - done) * stride, tile);
    const int span = length * stride;
    for (int done = 1; done < span; done *= 2) plane |= shifted(plane, -min(done, span - done), tile);
    return plane;
}

// One chosen bit of each of 16 codes. The product gathers a bit of four bytes into the top four.
__device__ inline u64 gather_bit(uint4 codes, int bit) {
    const u32 quads[4] = {codes.x, codes.y, codes.z, codes.w};
    u32 gathered = 0;
#pragma unroll
    for (int i = 0; i < 4; i++) gathered |= ((quads[i] >> bit & 0x01010101u) * 0x10204080u) >> 28 << 4 * i;
    return gathered;
}

KERNEL mark_tracks(const uint4* __restrict__ codes, int words, ulonglong2* __restrict__ bits) {
    __shared__ u64 tile[BLOCK];
    const int word = (int)(blockIdx.x * TRACK_TILE + threadIdx.x) - HALO;

    u64 low = 0, high = 0, known = 0;
    if (word >= 0 && word < words) {
#pragma unroll
        for (int i = 0; i < 4; i++) {
            const uint4 sixteen = codes[4 * word + i];
            low |= gather_bit(sixteen, 0) << 16 * i;
            high |= gather_bit(sixteen, 1) << 16 * i;
            known |= (gather_bit(sixteen, 2) ^ 0xFFFF) << 16 * i;
        }
    }
    const u64 a = known & ~high & ~low, c = ~high & low, g = high & ~low, t = high & low;
    const u64 a1 = shifted(a, 1, tile), c1 = shifted(c, 1, tile), g1 = shifted(g, 1, tile), t1 = shifted(t, 1, tile);
    const u64 a2 = shifted(a, 2, tile), g2 = shifted(g, 2, tile);
    const u64 codon = known & (a1 | c1 | g1 | t1) & shifted(known, 2, tile);
    const u64 forward_stop = t & ((a1 & (a2 | g2)) | (g1 & a2));  // TAA, TAG, TGA
    const u64 reverse_stop = a2 & ((t1 & (t | c)) | (c1 & t));    // TTA, CTA, TCA

    u64 track[TRACK_COUNT];
    track[TRACK_KNOWN] = known;
    track[TRACK_A] = a;
    track[TRACK_C] = c;
    track[TRACK_G] = g;
    track[TRACK_T] = t;
    track[TRACK_WEAK] = a | t;
    track[TRACK_A_TRACT] = keep_runs(a, SHORT_TRACT, 1, tile);
    track[TRACK_T_TRACT] = keep_runs(t, SHORT_TRACT, 1, tile);
    track[TRACK_TRACT] = track[TRACK_A_TRACT] | track[TRACK_T_TRACT];
    track[TRACK_LONG_TRACT] = keep_runs(a, LONG_TRACT, 1, tile);
    track[TRACK_LONG_TRACT] |= keep_runs(t, LONG_TRACT, 1, tile);
    track[TRACK_WEAK_RUN] = keep_runs(a | t, WEAK_RUN, 1, tile);
    track[TRACK_TA_STEP] = keep_runs(t & a1, 1, 2, tile);
    const u64 runs = keep_runs(a | t, ISLAND_RUN, 1, tile), run_follows = shifted(runs, 1, tile);
    track[TRACK_ISLAND] = keep_runs(runs | ((c | g) & run_follows & shifted(runs, -1, tile)), ISLAND, 1, tile);
    track[TRACK_FORWARD_FRAME] = keep_runs(codon & ~forward_stop, FRAME_CODONS, 3, tile);
    track[TRACK_REVERSE_FRAME] = keep_runs(codon & ~reverse_stop, FRAME_CODONS, 3, tile);
    track[TRACK_FRAME] = track[TRACK_FORWARD_FRAME] | track[TRACK_REVERSE_FRAME];

    if (threadIdx.x >= HALO && threadIdx.x < HALO + TRACK_TILE && word < words) {
#pragma unroll
        for (int i = 0; i < TRACK_COUNT / 2; i++) {
            bits[word * (TRACK_COUNT / 2) + i] = make_ulonglong2(track[2 * i], track[2 * i + 1]);
        }
    }
}
