// Put before every kernel source, after the constants that gpuori/backends/cuda/sources.py takes from Python.
// NVRTC has no standard headers, so none is used. Barriers are the only synchronisation: with no warp intrinsics,
// the same sources also run on the host, in the tests.

typedef unsigned char u8;
typedef unsigned int u32;
typedef unsigned long long u64;
typedef long long i64;

// Room for four blocks allows 64 registers a thread. Left to itself, the compiler aims lower and spills.
#define KERNEL extern "C" __global__ void __launch_bounds__(BLOCK, 4)

// The last record that starts at or before `position`.
__device__ inline int record_at(const i64* __restrict__ starts, int records, int position) {
    int low = 0, high = records - 1;
    while (low < high) {
        const int middle = (low + high + 1) / 2;
        if (starts[middle] <= position) low = middle;
        else high = middle - 1;
    }
    return low;
}
