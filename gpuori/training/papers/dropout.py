"""sefOri's network: one hidden layer with dropout, which scikit-learn lacks. Fitted with Adam."""

import numpy as np

from gpuori.models.calibration import logistic
from gpuori.models.classifiers import Network
from gpuori.training.papers.export import from_layers
from gpuori.training.papers.learners import fit_inputs, standardised
from gpuori.training.papers.table import Table

WIDTH_PER_INPUT = 1.6
DROPOUT = 0.4
EPOCHS, BATCH = 30, 64
LEARNING_RATE, DECAYS = 1e-3, (0.9, 0.999)


def fit_dropout_network(table: Table, seed: int) -> Network:
    rng, inputs = np.random.default_rng(seed), fit_inputs(table.values)
    values, units = standardised(table.values, inputs), round(WIDTH_PER_INPUT * len(inputs))
    parameters = [
        rng.normal(0, len(inputs) ** -0.5, (len(inputs), units)),
        np.zeros(units),
        rng.normal(0, 0.3 * units**-0.5, units),
        np.zeros(1),
    ]
    matrix, offsets, weights, bias = parameters
    means, squares = ([np.zeros_like(part) for part in parameters] for _ in range(2))
    batches = (
        rows for _ in range(EPOCHS) for rows in np.array_split(rng.permutation(len(values)), -(-len(values) // BATCH))
    )
    for step, rows in enumerate(batches, 1):
        sums = values[rows] @ matrix + offsets
        gates = (sums > 0) * (rng.random(sums.shape) >= DROPOUT) / (1 - DROPOUT)
        errors = (logistic((sums * gates) @ weights + bias) - table.labels[rows]) / len(rows)
        back = np.outer(errors, weights) * gates
        slopes = (values[rows].T @ back, back.sum(axis=0), errors @ (sums * gates), errors.sum())
        rate = LEARNING_RATE * (1 - DECAYS[1] ** step) ** 0.5 / (1 - DECAYS[0] ** step)
        for part, slope, mean, square in zip(parameters, slopes, means, squares, strict=True):
            mean += (1 - DECAYS[0]) * (slope - mean)
            square += (1 - DECAYS[1]) * (slope * slope - square)
            part -= rate * mean / (np.sqrt(square) + 1e-8)
    return from_layers(inputs, [matrix, weights], [offsets, bias])
