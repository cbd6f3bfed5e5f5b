// The encodings of windows (gpuori/features/plan.py).
// A block owns `run` consecutive windows. It keeps one window's sums in shared memory, moves them on to the next by the
// words that leave and enter, and writes each row with all its threads side by side. Counts that do not fit in shared
// memory go to the block's part of `spill`. Given `sums`, it writes those in place of the columns.

// The word of this shape at `at`, in base 4, or NONE if it has an unknown base.
__device__ inline int word_at(const u8* __restrict__ codes, int at, int first, int second, int lag) {
    int word = 0, all = 0;
    for (int i = 0; i < first + second; i++) {
        const int code = codes[at + (i < first ? i : lag + i - first)];
        word = word << 2 | (code & 3);
        all |= code;
    }
    return all & UNKNOWN ? NONE : word;
}

// The positions whose words leave, and those whose words enter, as one list.
struct Changes {
    int leave_from, leaving, enter_from, count;

    __device__ Changes(int old_start, int old_end, int start, int end, int span) {
        const int old_stop = max(old_end - span + 1, old_start);
        leave_from = old_start;
        leaving = min(start, old_stop) - old_start;
        enter_from = max(old_stop, start);
        count = leaving + max(end - span + 1 - enter_from, 0);
    }
    __device__ int position(int i) const { return i < leaving ? leave_from + i : enter_from + i - leaving; }
    __device__ int sign(int i) const { return i < leaving ? -1 : 1; }
};

constexpr int TEAM = 4;  // Threads that share the changes of one tally.

KERNEL encode_windows(const u8* __restrict__ codes, const i64* __restrict__ starts, const i64* __restrict__ ends,
                      int windows, int run, const int* __restrict__ shapes, const int* __restrict__ shape_of_tally,
                      int tally_count, const int* __restrict__ tables, int count_cells,
                      const int* __restrict__ scalers, const double* __restrict__ scaler_weights, int scaler_count,
                      const int* __restrict__ terms, double least_divisor, const uint2* __restrict__ columns,
                      int column_count, int* spill, float* __restrict__ values, i64* __restrict__ sums) {
    __shared__ int near_counts[SHARED_CELLS];
    __shared__ i64 tallies[MAX_TALLIES];
    __shared__ float scales[MAX_SCALERS];
    int* const counts = count_cells <= SHARED_CELLS ? near_counts : spill + (i64)blockIdx.x * count_cells;
    const int thread = threadIdx.x, first_window = blockIdx.x * run;

    int old_start = 0, old_end = 0;
    for (int window = first_window; window < min(first_window + run, windows); window++) {
        const int start = starts[window], end = ends[window];
        if (!(old_start <= start && old_end <= end && start - old_start < old_end - start)) {
            for (int cell = thread; cell < count_cells; cell += BLOCK) counts[cell] = 0;
            for (int tally = thread; tally < tally_count; tally += BLOCK) tallies[tally] = 0;
            old_start = old_end = start;
            __syncthreads();
        }

        // The team that counts a shape's words also counts each kind of them. With few tallies, teams are larger.
        const int team = max(BLOCK / tally_count, TEAM);
        for (int job = thread; job < tally_count * team; job += BLOCK) {
            const int tally = job / team;
            const int* shape = shapes + shape_of_tally[tally] * SHAPE_FIELDS;
            const int first = shape[FIRST], second = shape[SECOND], lag = shape[LAG], cells = shape[CELLS];
            const int lane = tally - shape[WORDS] - 1, width = shape[TALLIES_END] - shape[WORDS] - 1;
            const Changes changes(old_start, old_end, start, end, shape[SPAN]);
            i64 total = 0;
            for (int i = job % team; i < changes.count; i += team) {
                const int word = word_at(codes, changes.position(i), first, second, lag), sign = changes.sign(i);
                if (word == NONE) continue;
                total += lane < 0 ? sign : sign * tables[shape[TABLE] + word * width + lane];
                if (lane < 0 && cells != NONE) atomicAdd(counts + cells + word, sign);
            }
            if (total) atomicAdd((u64*)tallies + tally, (u64)total);
        }
        old_start = start;
        old_end = end;
        __syncthreads();

        if (sums) {
            i64* const row = sums + (i64)window * (count_cells + tally_count);
            for (int i = thread; i < count_cells + tally_count; i += BLOCK) {
                row[i] = i < count_cells ? counts[i] : tallies[i - count_cells];
            }
        } else {
            for (int scaler = thread; scaler < scaler_count; scaler += BLOCK) {
                double means = 0;
                for (int term = scalers[3 * scaler + 1]; term < scalers[3 * scaler + 2]; term++) {
                    means += (double)tallies[terms[2 * term]] / (double)max(tallies[terms[2 * term + 1]], 1ll);
                }
                const double divisor = max(1 + scaler_weights[scaler] * means, least_divisor);
                scales[scaler] = (float)(1 / ((double)max(tallies[scalers[3 * scaler]], 1ll) * divisor));
            }
            __syncthreads();
            float* const row = values + (i64)window * column_count;
#pragma unroll 4
            for (int i = thread; i < column_count; i += BLOCK) {
                const uint2 column = columns[i];  // source * MAX_SCALERS + scaler, and the weight's bits
                const int source = column.x / MAX_SCALERS;
                const float sum = source < count_cells ? (float)counts[source] : (float)tallies[source - count_cells];
                row[i] = sum * __uint_as_float(column.y) * scales[column.x % MAX_SCALERS];
            }
        }
        __syncthreads();
    }
}
