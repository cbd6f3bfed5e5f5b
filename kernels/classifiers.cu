// Scoring rows of features with a forest, an SVM or a network (gpuori/models/classifiers.py).
// In all but the last kernel a block owns ROW_TILE rows, one to each warp. The lanes share out the row's trees, inputs
// or units, so that they read one row side by side.

constexpr int LANES = BLOCK / ROW_TILE;

struct Place {
    int lane, row;
    bool real;  // The last block's spare warps go through the barrier, and touch no memory.

    __device__ Place(int rows) : lane(threadIdx.x % LANES), row(blockIdx.x * ROW_TILE + threadIdx.x / LANES) {
        real = row < rows;
    }

    // Writes `start` plus the lanes' parts to the row's place in `out`.
    __device__ void store_sum(double part, double start, double* __restrict__ out) const {
        __shared__ double parts[BLOCK];
        parts[threadIdx.x] = part;
        __syncthreads();
        if (real && lane == 0) {
            for (int other = 0; other < LANES; other++) start += parts[threadIdx.x + other];
            out[row] = start;
        }
    }
};

// A node is (feature, the threshold's bits, child, the leaf value's bits), and is read in one load.
KERNEL score_forest(const float* __restrict__ values, int rows, int width, const uint4* __restrict__ nodes,
                    const int* __restrict__ roots, const int* __restrict__ depths, int trees, double bias,
                    double* __restrict__ scores) {
    const Place place(rows);
    const float* row = values + (i64)place.row * width;
    double sum = 0;
    for (int tree = place.lane; place.real && tree < trees; tree += LANES) {
        uint4 node = nodes[roots[tree]];
        for (int steps = depths[tree]; steps > 0; steps--) {
            node = nodes[node.z + (row[node.x] > __uint_as_float(node.y))];
        }
        sum += __uint_as_float(node.w);
    }
    place.store_sum(sum, bias, scores);
}

template <class Real>
__device__ void standardise(const float* __restrict__ values, int rows, int width, const int* __restrict__ columns,
                            const float* __restrict__ centres, const float* __restrict__ scales, int inputs,
                            Real* __restrict__ standard, double* __restrict__ squares) {
    const Place place(rows);
    double sum = 0;
#pragma unroll 4
    for (int i = place.real ? place.lane : inputs; i < inputs; i += LANES) {
        const float value = (values[(i64)place.row * width + columns[i]] - centres[i]) * scales[i];
        standard[(i64)place.row * inputs + i] = value;
        sum += (double)value * value;
    }
    place.store_sum(sum, 0, squares);
}

template <class Real>
__device__ void sum_units(const Real* __restrict__ products, int rows, int units, const double* __restrict__ offsets,
                          const double* __restrict__ weights, const double* __restrict__ squares, double gamma,
                          double bias, double* __restrict__ scores) {
    const Place place(rows);
    const double spread = place.real ? gamma * squares[place.row] : 0;
    double sum = 0;
#pragma unroll 4
    for (int unit = place.real ? place.lane : units; unit < units; unit += LANES) {
        const Real input = products[(i64)place.row * units + unit] + offsets[unit] - spread;
        sum += weights[unit] * (gamma ? exp(input) : max(input, (Real)0));
    }
    place.store_sum(sum, bias, scores);
}

KERNEL standardise_float32(const float* values, int rows, int width, const int* columns, const float* centres,
                           const float* scales, int inputs, float* standard, double* squares) {
    standardise(values, rows, width, columns, centres, scales, inputs, standard, squares);
}

KERNEL standardise_float64(const float* values, int rows, int width, const int* columns, const float* centres,
                           const float* scales, int inputs, double* standard, double* squares) {
    standardise(values, rows, width, columns, centres, scales, inputs, standard, squares);
}

KERNEL sum_units_float32(const float* products, int rows, int units, const double* offsets, const double* weights,
                         const double* squares, double gamma, double bias, double* scores) {
    sum_units(products, rows, units, offsets, weights, squares, gamma, bias, scores);
}

KERNEL sum_units_float64(const double* products, int rows, int units, const double* offsets, const double* weights,
                         const double* squares, double gamma, double bias, double* scores) {
    sum_units(products, rows, units, offsets, weights, squares, gamma, bias, scores);
}

// A thread owns a row.
KERNEL store_probabilities(const double* __restrict__ scores, int rows, double slope, double intercept,
                           float* __restrict__ out, int width, int column) {
    const int row = blockIdx.x * BLOCK + threadIdx.x;
    if (row >= rows) return;
    float* cells = out + (i64)row * width;
    cells[column] = 1 / (1 + exp(-max(slope * scores[row] + intercept, -700.0)));
    for (int later = 1; column == 0 && later < width; later++) cells[later] = 0;
}
