"""What a method answered in one run: its labels, its scores, and the rank of the right class."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from fastsets.typing import Array, Ints


@dataclass(frozen=True, eq=False)
class Predictions:
    """The answers of one run; ``Results.predictions`` holds them under the run's ``key``.

    Attributes
    ----------
    classes : ndarray of shape (n_classes,)
        The labels of the split's training and test samples.
    samples : ndarray of shape (n_test,)
        The positions of the test samples in the data set.
    true, predicted : ndarray of shape (n_test,)
        Indices into ``classes``. A prediction that is none of them is -1.
    ranks : ndarray of shape (n_test,), optional
        The place of the true class, from 1. The predicted class comes first, so rank 1 gives the
        accuracy; the others follow by score, and a tie counts against the true class.
    scores : float32 ndarray of shape (n_test, n_classes), optional
        Larger is better; ``-inf`` for a class that the method never saw.

    Examples
    --------
    >>> labels = np.array(["a", "b", "c"])
    >>> scores = np.array([[3.0, 1, 2], [3, 1, 2], [3, 1, 2]])
    >>> Predictions.of(labels, np.arange(3), labels, ["a", "a", "a"], scores).ranks
    array([1, 3, 2])
    """

    classes: Array
    samples: Ints
    true: Ints
    predicted: Ints
    ranks: Ints | None = None
    scores: Array | None = None

    @classmethod
    def of(
        cls, classes: Array, samples: Ints, truth: Any, labels: Any, scores: Array | None
    ) -> Self:
        """Return the record of predicted ``labels`` and of ``scores`` for each of ``classes``."""
        true, predicted = positions(classes, truth), positions(classes, labels)
        if scores is None:
            return cls(classes, samples, true, predicted)
        rows = np.arange(len(true))
        ahead = ~(scores < scores[rows, true, None])  # With the true class, and any NaN.
        ahead[rows[predicted >= 0], predicted[predicted >= 0]] = True
        ranks = np.where(predicted == true, 1, np.maximum(ahead.sum(axis=1), 2))
        with np.errstate(over="ignore"):
            return cls(classes, samples, true, predicted, ranks, scores.astype(np.float32))


def positions(classes: Array, labels: Any) -> Ints:
    """Return the index of each label in ``classes``, or -1."""
    index = {label: position for position, label in enumerate(classes.tolist())}
    return np.array([index.get(label, -1) for label in np.asarray(labels).tolist()], dtype=np.intp)
