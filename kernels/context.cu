// The features of sites (SiteFeatures in gpuori/models/locator.py).
// A block owns one site at a time. It counts every track between each two neighbouring window edges, sums those counts
// into a running table, and reads each window off that table. Neighbouring threads read neighbouring tracks of a word.

constexpr int READOUT_GROUPS = BLOCK / READOUT_COUNT;

__device__ inline int count_between(const u64* __restrict__ track, int from, int to) {
    int count = 0;
    for (int word = from >> 6; word << 6 < to; word++) {
        u64 set = track[word * TRACK_COUNT];
        if (word == from >> 6) set &= ~0ull << (from & 63);
        if (word == to >> 6) set &= ~(~0ull << (to & 63));
        count += __popcll(set);
    }
    return count;
}

__device__ inline int motif_code(const u8* __restrict__ codes, int position, int reverse, int column) {
    const int code = codes[reverse ? position + HALF_WIDTH - 1 - column : position - HALF_WIDTH + column];
    return reverse && code != UNKNOWN ? 3 - code : code;
}

KERNEL measure_sites(const u8* __restrict__ codes, const i64* __restrict__ starts, const i64* __restrict__ ends,
                     const i64* __restrict__ horizons, int records, const u64* __restrict__ bits,
                     const i64* __restrict__ sites, int site_count,
                     const short* __restrict__ readouts, const int* __restrict__ edges, int edge_count,
                     const uint4* __restrict__ plan, const int* __restrict__ windows, const int* __restrict__ fills,
                     int window_count, short* __restrict__ values) {
    __shared__ int running[MAX_EDGES * TRACK_COUNT];
    __shared__ int partial[BLOCK];
    const int thread = threadIdx.x;

    for (int i = blockIdx.x; i < site_count; i += gridDim.x) {
        const int position = sites[i] >> SITE_SHIFT, kind = sites[i] & ((1 << SITE_SHIFT) - 1);
        const int motif = kind >> 1, reverse = kind & 1;
        const int record = record_at(starts, records, position), horizon = horizons[record];
        const int start = max((int)starts[record], position - horizon), end = min((int)ends[record], position + horizon);

        int sum = 0;
        for (int step = thread / READOUT_COUNT; step < MOTIF_STEPS; step += READOUT_GROUPS) {
            const int code = motif_code(codes, position, reverse, step);
            const int pair = 5 * code + motif_code(codes, position, reverse, step + 1);
            sum += readouts[((motif * MOTIF_STEPS + step) * 25 + pair) * READOUT_COUNT + thread % READOUT_COUNT];
        }
        partial[thread] = sum;
        for (int cell = thread; cell < edge_count * TRACK_COUNT; cell += BLOCK) {
            const int edge = cell / TRACK_COUNT;
            const int from = min(max(position + edges[max(edge - 1, 0)], start), end);
            const int to = min(max(position + edges[edge], start), end);
            running[cell] = count_between(bits + cell % TRACK_COUNT, from, to);
        }
        __syncthreads();

        // The first warp and the last take these two short serial jobs side by side.
        if (thread < TRACK_COUNT) {
            int total = 0;
            for (int cell = thread; cell < edge_count * TRACK_COUNT; cell += TRACK_COUNT) {
                running[cell] = total += running[cell];
            }
        } else if (thread >= BLOCK - READOUT_COUNT) {
            const int readout = thread % READOUT_COUNT;
            int total = 0;
            for (int group = 0; group < READOUT_GROUPS; group++) total += partial[group * READOUT_COUNT + readout];
            values[(i64)readout * site_count + i] = total;
        }
        __syncthreads();

        for (int window = thread; window < window_count; window += BLOCK) {
            const uint4 cells = plan[reverse * window_count + window];
            const int missing = windows[3 * window + 2] - windows[3 * window + 1] - running[cells.w] + running[cells.z];
            const int filled = (missing * fills[window] + (1 << (FILL_BITS - 1))) >> FILL_BITS;
            values[(i64)(READOUT_COUNT + window) * site_count + i] = running[cells.y] - running[cells.x] + filled;
        }
        __syncthreads();
    }
}
