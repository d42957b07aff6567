"""KA-TSC and the three methods that it extends, each adding one term to the last."""

from typing import Any, ClassVar

import numpy as np
from scipy.sparse import csr_array
from scipy.special import log_softmax

from fastsets.transfer.adaptation import Adaptation
from fastsets.transfer.base import CodingClassifier
from fastsets.transfer.beliefs import Propagation
from fastsets.transfer.coding import Coupler
from fastsets.transfer.compliance import Compliance
from fastsets.transfer.discrepancy import JointDiscrepancy, marginal
from fastsets.transfer.walks import class_ballots, vote_shares
from fastsets.typing import Floats, Ints, Seed


def _weight(setting: float | str, automatic: float) -> float:
    return automatic if setting == "auto" else float(setting)


class SC(CodingClassifier):
    """Sparse coding of both domains, then logistic regression (Lee et al., NIPS 2006).

    Ours is only that the dictionary shrinks on few rows; :meth:`as_published` keeps 128 atoms.

    Minimises ``|X - A D|^2 / 2 + alpha |A|_1`` over codes ``A`` and atoms ``|D_j| <= 1``.
    Parameters and attributes are described under :class:`KATSC`.

    Examples
    --------
    >>> X, y = [[1, 0, 0], [0.9, 0.1, 0], [0, 0, 1], [0, 0.1, 0.9]], ["a", "a", "b", "b"]
    >>> SC().fit(X, y, X_target=[[0.9, 0.1, 0], [0, 0, 1]]).transduction_.tolist()
    ['a', 'b']
    """

    def __init__(
        self,
        *,
        n_atoms: int | None = None,
        alpha: float = 0.2,
        init: str = "random",
        n_iter: int = 10,
        tol: float = 1e-3,
        code_solver: str = "auto",
        dictionary_solver: str = "coordinate",
        C: float = 100.0,
        random_state: Seed = 0,
    ) -> None:
        self.n_atoms = n_atoms
        self.alpha = alpha
        self.init = init
        self.n_iter = n_iter
        self.tol = tol
        self.code_solver = code_solver
        self.dictionary_solver = dictionary_solver
        self.C = C
        self.random_state = random_state


class GSC(CodingClassifier):
    """Graph-regularised sparse coding (Zheng et al., IEEE TIP 2011).

    Ours is only that the dictionary shrinks on few rows; :meth:`as_published` keeps 128 atoms.

    Adds ``graph_weight tr(A' L A) / 2`` to :class:`SC`, for the Laplacian ``L`` of the neighbour
    graph of both domains. Parameters and attributes are described under :class:`KATSC`.
    """

    def __init__(
        self,
        *,
        n_atoms: int | None = None,
        alpha: float = 0.1,
        graph_weight: float = 1.0,
        n_neighbors: int = 5,
        init: str = "random",
        n_iter: int = 10,
        tol: float = 1e-3,
        code_solver: str = "auto",
        dictionary_solver: str = "coordinate",
        C: float = 100.0,
        random_state: Seed = 0,
    ) -> None:
        self.n_atoms = n_atoms
        self.alpha = alpha
        self.graph_weight = graph_weight
        self.n_neighbors = n_neighbors
        self.init = init
        self.n_iter = n_iter
        self.tol = tol
        self.code_solver = code_solver
        self.dictionary_solver = dictionary_solver
        self.C = C
        self.random_state = random_state


class TSC(CodingClassifier):
    """Transfer sparse coding (Long et al., CVPR 2013).

    Ours is only that the dictionary and ``mmd_weight`` shrink on few rows; :meth:`as_published`
    keeps the paper's values.

    Adds to :class:`GSC` ``mmd_weight / 2`` times the squared distance between the mean codes of
    the two domains. Parameters and attributes are described under :class:`KATSC`, except that
    ``mmd_weight="auto"`` is the paper's 1e5 here, lowered for domains of under 142 rows.
    """

    _published: ClassVar[dict[str, Any]] = {"n_atoms": 128, "mmd_weight": 1e5}

    def __init__(
        self,
        *,
        n_atoms: int | None = None,
        alpha: float = 0.1,
        graph_weight: float = 1.0,
        n_neighbors: int = 5,
        mmd_weight: float | str = "auto",
        init: str = "random",
        n_iter: int = 10,
        tol: float = 1e-3,
        code_solver: str = "auto",
        dictionary_solver: str = "coordinate",
        C: float = 100.0,
        random_state: Seed = 0,
    ) -> None:
        self.n_atoms = n_atoms
        self.alpha = alpha
        self.graph_weight = graph_weight
        self.n_neighbors = n_neighbors
        self.mmd_weight = mmd_weight
        self.init = init
        self.n_iter = n_iter
        self.tol = tol
        self.code_solver = code_solver
        self.dictionary_solver = dictionary_solver
        self.C = C
        self.random_state = random_state

    def _coupler(self, X: Floats, source_labels: Ints, graph: csr_array) -> Coupler | None:
        n_source, n_target = len(source_labels), len(X) - len(source_labels)
        # The term adds weight / n^2 to each row's curvature, and would freeze a small domain.
        self.mmd_weight_ = _weight(self.mmd_weight, min(1e5, 5.0 * min(n_source, n_target) ** 2))
        if n_target == 0:
            return None
        return lambda codes: marginal(n_source, n_target, self.mmd_weight_)


class KATSC(CodingClassifier):
    """K-means initialised transfer sparse coding (Meng, Fu, Shen and Li), with our propagation.

    The defaults are not the paper's method. Ours are the labels spread as by
    :class:`DomainPropagation`, which give most of the gain over :class:`TSC`, the values of
    ``alpha`` and ``mmd_weight``, and ``weigh_classes``. :meth:`as_published` has none of these.
    It keeps the cap on ``beta``, without which the objective has no minimum.

    Over codes ``A`` and atoms ``|D_j| <= 1`` of both domains it lowers::

        |X - A D|^2 / 2 + alpha |A|_1 + tr(A' Q A) / 2
        Q = graph_weight L + mmd_weight (M0 + sum_c Mc - beta Mb)

    ``L`` is the Laplacian of the neighbour graph. ``M0`` measures the distance between the mean
    codes of the domains, ``Mc`` that between class ``c`` of the source and the target rows
    pseudo-labelled ``c``, and ``Mb`` that between each source class and the others. Logistic
    regression on the source's codes then labels the target, together with the propagated beliefs.
    ``predict`` averages its probabilities with the beliefs of a new row's nearest fitted rows.

    Parameters
    ----------
    n_atoms : int, optional
        The size of the dictionary (the paper's k): by default 128, or a third of the rows if
        that is less.
    alpha : float
        The l1 penalty (lambda). Rows are first scaled by one factor to a mean square length of 1.
    graph_weight : float
        The weight of the graph term (gamma).
    n_neighbors : int
        Neighbours of each row in the graph, limited to the mean size of a class.
    mmd_weight : float or "auto"
        The weight of the discrepancies (mu). "auto" is ``30 ns nt / ((ns + nt) n_classes)`` for
        ``ns`` source and ``nt`` target rows, or 0 if propagation finds other class shares in the
        target.
    beta : float
        The weight of the between-class term.
    beta_mode : "capped" or "rescaled"
        "capped" lowers beta to 0.9 of the largest value at which the objective has a minimum.
        "rescaled" keeps it and scales the discrepancies to the norm of ``M0``; codes then grow
        without bound if iterated long enough.
    pseudo_labels : "propagated" or "ridge"
        "propagated" spreads the source's labels over the neighbour graph. "ridge" only regresses
        labels on the codes.
    class_balance : float
    class_shares : "auto" or "source"
        As in :class:`DomainPropagation`.
    weigh_classes : bool
        Whether the logistic regression weighs all classes equally, or all rows.
    init : "kmeans" or "random"
        The starting dictionary.
    n_iter : int
        Iterations, each one pass over the codes and one update of the dictionary.
    tol : float
        The accuracy to which each code and each dictionary is solved.
    code_solver : "auto" or "feature-sign"
        "auto" is coordinate descent, or an active-set method where the codes are independent.
    dictionary_solver : "coordinate" or "lagrange-dual"
        Block coordinate descent, or the paper's dual. The choice of solvers changes only time.
    C : float
        The inverse penalty of the logistic regression.
    random_state : int, RandomState or None
        Seeds the order of the rows and the starting dictionary.

    Attributes
    ----------
    transduction_ : array of shape (n_target,)
        The label of each row of ``X_target``.
    label_distributions_ : array of shape (n_target, n_classes)
        The probabilities behind those labels.
    dictionary_ : array of shape (n_atoms, n_features)
        The atoms, for ``(X - offset_) / scale_``. An atom that no code uses is zero.
    offset_ : array of shape (n_features,)
        Zero, unless the rows lie far from the origin for their spread.
    codes_ : array of shape (n_source + n_target, n_atoms)
        The codes of ``X`` above those of ``X_target``.
    objective_ : array of shape (n_iter,)
        The objective after each iteration. It can rise when pseudo-labels change.
    beta_ : float
        The effective beta of the last iteration.
    class_shares_ : array of shape (n_classes,)
        The shares expected in the target; with ``pseudo_labels="ridge"``, the source's.
    mmd_weight_ : float
        The weight that "auto" stood for, or the one given.
    n_unconverged_ : int
        How many solves of a code or a dictionary stopped short of ``tol``.

    Examples
    --------
    >>> import numpy as np
    >>> rng = np.random.default_rng(0)
    >>> y = np.arange(90) % 3
    >>> X = np.eye(8)[y] + rng.normal(0, 0.1, (90, 8))
    >>> X_target = np.eye(8)[y] + rng.normal(0.3, 0.1, (90, 8))
    >>> bool((KATSC().fit(X, y, X_target=X_target).transduction_ == y).all())
    True
    """

    _published: ClassVar[dict[str, Any]] = {
        "n_atoms": 128,
        "alpha": 0.01,
        "mmd_weight": 1e5,
        "pseudo_labels": "ridge",
        "weigh_classes": False,
    }

    def __init__(
        self,
        *,
        n_atoms: int | None = None,
        alpha: float = 0.1,
        graph_weight: float = 1.0,
        n_neighbors: int = 5,
        mmd_weight: float | str = "auto",
        beta: float = 0.1,
        beta_mode: str = "capped",
        pseudo_labels: str = "propagated",
        class_balance: float = 0.7,
        class_shares: str = "auto",
        weigh_classes: bool = True,
        init: str = "kmeans",
        n_iter: int = 10,
        tol: float = 1e-3,
        code_solver: str = "auto",
        dictionary_solver: str = "coordinate",
        C: float = 100.0,
        random_state: Seed = 0,
    ) -> None:
        self.n_atoms = n_atoms
        self.alpha = alpha
        self.graph_weight = graph_weight
        self.n_neighbors = n_neighbors
        self.mmd_weight = mmd_weight
        self.beta = beta
        self.beta_mode = beta_mode
        self.pseudo_labels = pseudo_labels
        self.class_balance = class_balance
        self.class_shares = class_shares
        self.weigh_classes = weigh_classes
        self.init = init
        self.n_iter = n_iter
        self.tol = tol
        self.code_solver = code_solver
        self.dictionary_solver = dictionary_solver
        self.C = C
        self.random_state = random_state

    def _coupler(self, X: Floats, source_labels: Ints, graph: csr_array) -> Adaptation | None:
        n_source, n_target = len(source_labels), len(X) - len(source_labels)
        self.class_shares_ = source_shares = np.bincount(source_labels) / n_source
        # What it costs to move a class's codes as a whole grows with the size of the class.
        automatic = 30.0 * n_source * n_target / (len(X) * len(self.classes_))
        propagation = None
        if n_target and self.pseudo_labels == "propagated":
            settings = self.n_neighbors_, self.class_balance, self.class_shares == "source"
            propagation = Propagation(X, source_labels, graph, *settings)
            self.class_shares_ = propagation.shares
            # A scarce class gets mostly wrong pseudo-labels, which the terms would lock in.
            automatic = 0.0 if propagation.is_shifted else automatic
        self.mmd_weight_ = _weight(self.mmd_weight, automatic)
        if n_target == 0:
            return None
        compliance = Compliance(self.graph_weight * graph) if self.beta_mode == "capped" else None
        terms = source_labels, self.mmd_weight_, self.beta, compliance
        return Adaptation(JointDiscrepancy(*terms, self.class_shares_ / source_shares), propagation)

    def _conclude(self, probabilities: Floats, couple: Coupler | None) -> Floats:
        self.beta_ = couple.beta if isinstance(couple, Adaptation) else 0.0
        self._ballots: Floats | None = None
        if isinstance(couple, Adaptation) and couple.propagation is not None:
            probabilities = couple.propagation.conclude(probabilities)
            source = class_ballots(couple.discrepancy.source_labels)
            self._ballots = np.vstack([source, probabilities])
        return probabilities

    def _scores(self, X: Floats) -> Floats:
        if self._ballots is None:
            return super()._scores(X)
        # The classifier saw only the source. What propagation found reaches a new row by this vote.
        codes, neighbors = self._encode(X)
        with np.errstate(divide="ignore"):
            votes = np.log(vote_shares(neighbors, self._ballots))
        return np.logaddexp(log_softmax(self._linear(codes), axis=1), votes) - np.log(2)
