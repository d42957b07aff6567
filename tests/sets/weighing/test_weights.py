import numpy as np

from fastsets.sets.weighing.weights import lean_on_shorter


def test_shorter_queries_settle_what_easy_long_ones_cannot():
    labels = np.arange(6) % 2
    right, wrong = np.eye(2)[labels], np.eye(2)[1 - labels]
    for long_scores, expected in ([right, right], [1.5, 0.5]), ([wrong, right], [1.0, 1.0]):
        strengths = np.array([[2.0, 0.0], [1.0, 1.0]])
        scores = [np.array([right, wrong]), np.array(long_scores)]
        lean_on_shorter(strengths, np.ones((2, 2)), scores, [labels, labels])
        assert strengths[1].tolist() == expected
