"""Label propagation from one domain to another, alone or on top of a classifier."""

from typing import Any, ClassVar

import numpy as np
from sklearn.base import clone
from sklearn.utils.validation import has_fit_parameter

from fastsets._core.arrays import one_hot
from fastsets.parameters import NONE, Rule
from fastsets.transfer.beliefs import Propagation
from fastsets.transfer.domains import TransferClassifier
from fastsets.transfer.graph import NeighborIndex, adjacency
from fastsets.transfer.walks import class_ballots, vote_shares
from fastsets.typing import Floats, Ints


class DomainPropagation(TransferClassifier):
    """Spreads the source's labels to the target over neighbour graphs. Ours, from no paper.

    A random walk on the graph of both domains, mixed with a classifier as far as the domains
    touch, labels the target and estimates its class shares on the way. Where the domains lie
    apart, a second walk can do far better by assuming the source's shares. It is believed only if
    its labels look as they would under those shares. ``predict`` gives a new row the vote of its
    nearest fitted rows, of either domain.

    Parameters
    ----------
    estimator : classifier, optional
        Fitted on the source, and given ``X_target`` if it takes one, as :class:`SC`, :class:`GSC`
        and :class:`TSC` do. By default the classifier is a ridge regression on the features.
    n_neighbors : int
        Neighbours of each row in the graphs, limited to the mean size of a class.
    class_balance : float
        How far labels lean towards the source's class shares once those are assumed, from 0 (not
        at all) to 1 (fully).
    class_shares : "auto" or "source"
        "source" assumes the source's shares without a test.

    Attributes
    ----------
    transduction_ : array of shape (n_target,)
        The label of each row of ``X_target``.
    label_distributions_ : array of shape (n_target, n_classes)
        The probabilities behind those labels.
    class_shares_ : array of shape (n_classes,)
        The source's shares if they were assumed, and otherwise an estimate of the target's.
    estimator_ : classifier
        The fitted copy of ``estimator``, if there is one and a target.

    Examples
    --------
    >>> X, y = [[1, 0, 0], [0.9, 0.1, 0], [0, 0, 1], [0, 0.1, 0.9]], ["a", "a", "b", "b"]
    >>> DomainPropagation().fit(X, y, X_target=[[0.8, 0.2, 0], [0.1, 0, 1]]).transduction_.tolist()
    ['a', 'b']
    """

    _rules: ClassVar[dict[str, Rule]] = {
        **TransferClassifier._rules,
        "estimator": NONE
        | Rule("a classifier", lambda v: hasattr(v, "predict") and not isinstance(v, type)),
    }

    def __init__(
        self,
        estimator: Any = None,
        *,
        n_neighbors: int = 5,
        class_balance: float = 0.7,
        class_shares: str = "auto",
    ) -> None:
        self.estimator = estimator
        self.n_neighbors = n_neighbors
        self.class_balance = class_balance
        self.class_shares = class_shares

    def _fit(self, X: Floats, labels: Ints, target: Floats | None = None) -> None:
        rows = np.vstack([X] if target is None else [X, target])
        self._measure(rows)
        self._index = NeighborIndex(rows)
        self.class_shares_ = np.bincount(labels) / len(labels)
        beliefs = np.empty((0, len(self.classes_)))
        if target is not None:
            graph = adjacency(self._index.search_own(self.n_neighbors_))
            settings = self.n_neighbors_, self.class_balance, self.class_shares == "source"
            propagation = Propagation(rows, labels, graph, *settings)
            opinion = None if self.estimator is None else self._classify(X, labels, target)
            beliefs, self.class_shares_ = propagation.conclude(opinion), propagation.shares
        self._label_target(beliefs)
        self._ballots = np.vstack([class_ballots(labels), beliefs])

    def _classify(self, X: Floats, labels: Ints, target: Floats) -> Floats:
        """Fit ``estimator_``, and return its probabilities for the target."""
        self.estimator_ = model = clone(self.estimator)
        options = {"X_target": target} if has_fit_parameter(model, "X_target") else {}
        model.fit(X, self.classes_[labels], **options)
        if isinstance(model, TransferClassifier):
            return model.label_distributions_
        if hasattr(model, "predict_proba"):
            return model.predict_proba(target)
        return one_hot(np.searchsorted(self.classes_, model.predict(target)), len(self.classes_))

    def _scores(self, X: Floats) -> Floats:
        neighbors = self._index.search((X - self.offset_) / self.scale_, self.n_neighbors_)
        return vote_shares(neighbors, self._ballots)
