// Just enough of CUDA to run the kernels' sources as host C++.
// Each thread of a block is a fiber that runs until its next barrier. Blocks take turns at running their threads in
// rising and in falling order, so a missing barrier shows up as a wrong result. Memory ordering is not modelled.

#define _XOPEN_SOURCE 700
#include <ucontext.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <functional>
#include <utility>
#include <vector>

#define __global__
#define __device__
#define __shared__ static
#define __launch_bounds__(...)

using std::exp;
using std::max;
using std::min;

struct Index { unsigned x; };
static Index threadIdx, blockIdx, gridDim;

struct alignas(8) uint2 { unsigned x, y; };
struct alignas(16) uint4 { unsigned x, y, z, w; };
struct alignas(16) ulonglong2 { unsigned long long x, y; };
inline ulonglong2 make_ulonglong2(unsigned long long x, unsigned long long y) { return {x, y}; }
inline float __uint_as_float(unsigned bits) { return std::bit_cast<float>(bits); }
inline int __popcll(unsigned long long word) { return __builtin_popcountll(word); }
template <class T> T atomicAdd(T* target, T amount) { return std::exchange(*target, *target + amount); }

namespace host {

enum Status { DONE, WRONG_ARGUMENTS, DIVERGENT_BARRIER };
constexpr size_t STACK_BYTES = 1 << 16;

static ucontext_t scheduler;
static std::vector<ucontext_t> fibers;
static std::function<void()> body;
static unsigned finished;

static void run_thread() {
    body();
    finished++;
}

static Status run_grid(unsigned blocks, unsigned threads) {
    static std::vector<char> stacks;
    stacks.resize(threads * STACK_BYTES);
    fibers.resize(threads);
    gridDim.x = blocks;
    for (blockIdx.x = 0; blockIdx.x < blocks; blockIdx.x++) {
        for (unsigned i = 0; i < threads; i++) {
            getcontext(&fibers[i]);
            fibers[i].uc_stack.ss_sp = &stacks[i * STACK_BYTES];
            fibers[i].uc_stack.ss_size = STACK_BYTES;
            fibers[i].uc_link = &scheduler;
            makecontext(&fibers[i], run_thread, 0);
        }
        for (finished = 0; finished < threads;) {
            for (unsigned i = 0; i < threads; i++) {
                threadIdx.x = blockIdx.x % 2 ? threads - 1 - i : i;
                swapcontext(&scheduler, &fibers[threadIdx.x]);
            }
            if (finished % threads) return DIVERGENT_BARRIER;
        }
    }
    return DONE;
}

// As the driver does, takes the address of each argument. It also checks their number and sizes.
template <class... Parameters>
Status launch(void (*kernel)(Parameters...), unsigned blocks, unsigned threads, void** arguments, const int* sizes,
              unsigned count) {
    const std::vector<int> expected{sizeof(Parameters)...};
    if (expected != std::vector<int>(sizes, sizes + count)) return WRONG_ARGUMENTS;
    [&]<size_t... I>(std::index_sequence<I...>) {
        body = [=] { kernel(*static_cast<Parameters*>(arguments[I])...); };
    }(std::index_sequence_for<Parameters...>{});
    return run_grid(blocks, threads);
}

}  // namespace host

inline void __syncthreads() { swapcontext(&host::fibers[threadIdx.x], &host::scheduler); }

#define EXPORT_LAUNCHER(kernel)                                                                                     \
    extern "C" int launch_##kernel(unsigned blocks, unsigned threads, void** arguments, const int* sizes, unsigned n) { \
        return host::launch(kernel, blocks, threads, arguments, sizes, n);                                          \
    }
