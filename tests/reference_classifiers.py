"""The window methods in plain Python and float64: the definition that both backends meet."""

import math

import numpy as np

import gpuori
from gpuori.models.classifiers import Forest, Svm
from tests.reference import without_repeats


def _leaf(features, values, row):
    node = 0
    while features[node] >= 0:
        splits_before = sum(feature >= 0 for feature in features[:node])
        node = 2 * splits_before + 1 + int(row[features[node]] > values[node])
    return float(values[node])


def classify(classifier, rows):
    if isinstance(classifier, Forest):
        bounds = np.cumsum(classifier.sizes)[:-1]
        trees = [*zip(np.split(classifier.features, bounds), np.split(classifier.values, bounds), strict=True)]
        return np.array([classifier.bias + sum(_leaf(*tree, row) for tree in trees) for row in rows])
    inputs = classifier.inputs
    standard = ((rows[:, inputs.columns] - inputs.centres) * inputs.scales).astype(float)
    if isinstance(classifier, Svm):
        units = np.exp(-classifier.gamma * ((standard[:, :, None] - classifier.vectors / 8) ** 2).sum(axis=1))
    else:
        units = np.maximum(standard @ classifier.matrix + classifier.offsets, 0)
    return units @ classifier.weights + classifier.bias


def stack_log_odds(stack, rows):
    probabilities = np.empty((len(rows), 0), np.float32)
    for index, member in enumerate(stack.members):
        scores = classify(member.classifier, rows if index < len(stack.bases) else probabilities)
        log_odds = member.slope * scores + member.intercept
        probabilities = np.column_stack([probabilities, (1 / (1 + np.exp(-log_odds))).astype(np.float32)])
    return log_odds


def sequence_log_odds(model, sequences):
    return stack_log_odds(model.scorer.stack, gpuori.encode(sequences, model.scorer.encoding)[:, model.scorer.columns])


def window_calls(name, bases, model, step):
    """(name, start, end, probability) of every peak."""
    bases, width = without_repeats(bases), model.window
    windows = {start: bases[start : start + width] for start in range(0, len(bases) - width + 1, step)}
    windows = {at: text for at, text in windows.items() if text.count("N") <= width / 5 and text[width // 2] != "N"}
    scores = dict(zip(windows, sequence_log_odds(model, [*windows.values()]), strict=True)) if windows else {}
    line = model.calibration
    return [
        (name, start, start + width, 1 / (1 + math.exp(-line.slope * score - line.intercept)))
        for start, score in scores.items()
        if all(
            (scores[other], -other) <= (score, -start) for other in scores if abs(other - start) < model.min_distance
        )
    ]
