// The locator's scorer (Scorer in gpuori/models/locator.py).
// A block owns SCORER_TILE sites, one to each lane of a warp, so that a warp reads a feature's row side by side.
// Its warps share out the features and the trees. Sums are unsigned so that they wrap as the CPU's do.

constexpr int GROUPS = BLOCK / SCORER_TILE;

KERNEL score_sites(const short* __restrict__ values, int site_count, const int* __restrict__ weights, int features,
                   const int* __restrict__ split_features, const short* __restrict__ split_thresholds,
                   const int* __restrict__ leaves, int trees, int* __restrict__ scores) {
    __shared__ u32 partial[BLOCK];
    const int site = blockIdx.x * SCORER_TILE + threadIdx.x % SCORER_TILE, group = threadIdx.x / SCORER_TILE;
    const short* column = values + min(site, site_count - 1);

    u32 sum = 0;
    for (int feature = group; feature < features; feature += GROUPS) {
        sum += (u32)weights[feature] * (u32)column[(i64)feature * site_count];
    }
#pragma unroll 4
    for (int tree = group; tree < trees; tree += GROUPS) {
        int node = 0;
#pragma unroll
        for (int level = 0; level < 3; level++) {
            const int split = tree * TREE_SPLITS + node;
            node = 2 * node + 1 + (column[(i64)split_features[split] * site_count] >= split_thresholds[split]);
        }
        sum += leaves[tree * TREE_LEAVES + node - TREE_SPLITS];
    }
    partial[threadIdx.x] = sum;
    __syncthreads();

    if (group == 0 && site < site_count) {
        for (int other = 1; other < GROUPS; other++) sum += partial[other * SCORER_TILE + threadIdx.x];
        scores[site] = sum;
    }
}
