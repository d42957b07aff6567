"""The SetFusion classifier."""

from collections.abc import Sequence
from functools import partial
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from fastsets._core.blas_limit import single_threaded_blas
from fastsets.errors import InputError
from fastsets.parameters import NONE, Rule, draw_seed, one_of, sequence_of
from fastsets.sets.baselines._safeguards.lift import Lift
from fastsets.sets.constant_frames import only_telling_frames, shared_frames, telling_frames
from fastsets.sets.dsrid.distances import SetMatch, match_sets, restore_blanks, set_distances
from fastsets.sets.dsrid.views import DEFAULT_ALPHAS, SPACES
from fastsets.sets.fusion.gallery import Gallery
from fastsets.sets.fusion.inputs import INPUTS, UnitLength, patch_shape
from fastsets.sets.fusion.measures import MEASURES, Kernel
from fastsets.sets.weighing.blocks import BLOCK_SIZE, BLOCK_SIZES, Block
from fastsets.sets.weighing.classifier import WeighingClassifier
from fastsets.sets.weighing.decisions import Decision, usual_decisions
from fastsets.sets.weighing.rehearsal import Measured
from fastsets.typing import Floats, Ints, Seed
from fastsets.validation import require_memory


def _is_view(view: Any) -> bool:
    if not (isinstance(view, tuple | list) and len(view) == 2):
        return False
    features, measure = view
    transforms = hasattr(features, "transform") and not isinstance(features, type)
    return (transforms or one_of(*INPUTS).accepts(features)) and (
        callable(measure) or one_of(*MEASURES).accepts(measure)
    )


_VIEW = Rule(
    f"pairs of features ({', '.join(INPUTS)} or a transformer) and a measure "
    f"({', '.join(MEASURES)} or a function)",
    _is_view,
)


class SetFusion(WeighingClassifier):
    """The recommended classifier of image sets. It is this library's own, and from no paper.

    A view is a kind of features with a measure of distance between sets. Each view scores the
    classes, and the scores are summed with non-negative weights. These are learned on held-out
    training sets, whole and cut short, and a query gets the weights for its number of distinct
    images. Constant frames are dropped, and the order of frames does not matter.

    Parameters
    ----------
    views : sequence of (features, measure), optional
        By default ``SetFusion.default_views``. Features are "raw" (images of unit length),
        "standardised", "whitened", "patches" and "whitened patches" (both left out unless the sets
        hold grey or colour images of 6x6 or more), or a transformer of single images, fitted
        without labels.
        A measure is one of DSRID's spaces ("euclidean", "spd", "grassmann"), "vote" (each image's
        nearest image), "kernel" (a kernel ridge classifier of images) or a function
        ``f(queries, training_sets)`` that returns their matrix of distances.
    block_size : int or None
        A gallery of 1.5 times this size or more is dealt to blocks of about this many sets. Only
        the pairs inside a block are measured, so fitting takes linear time, at some cost in
        accuracy. None measures all pairs.
    n_jobs : int, optional
        Threads: None is one and -1 is all. The result does not depend on it.
    random_state : int, RandomState or None
        Seeds the patch dictionary, the folds and every sample of images.

    Attributes
    ----------
    views_ : list of (features, measure)
    view_weights_ : ndarray of shape (n_views,)
        Each view's share for queries like the training sets. Prediction skips a view of weight 0.
    query_lengths_ : ndarray of shape (n_lengths,)
        The numbers of distinct images for which weights were learned.
    length_weights_ : ndarray of shape (n_lengths, n_views)
        The shares at each of these.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> sets = [rng.normal(np.eye(20)[label], 0.1, (9, 20)) for label in [0, 0, 1, 1, 1]]
    >>> model = SetFusion().fit(sets[:4], ["cat", "cat", "dog", "dog"])
    >>> model.predict([sets[4], sets[4][:1]]).tolist()
    ['dog', 'dog']
    """

    default_views: ClassVar[tuple[tuple[str, str], ...]] = (
        *(("raw", measure) for measure in (*SPACES, "vote")),
        ("standardised", "kernel"),
        *(("whitened", measure) for measure in ("spd", "grassmann", "vote", "kernel")),
        *(("patches", measure) for measure in ("spd", "grassmann")),
        *(("whitened patches", measure) for measure in ("grassmann", "vote", "kernel")),
    )
    _rules: ClassVar[dict[str, Rule]] = {
        "views": sequence_of(_VIEW) | NONE,
        "block_size": BLOCK_SIZES,
    }

    def __init__(
        self,
        views: Sequence[tuple[Any, Any]] | None = None,
        *,
        block_size: int | None = BLOCK_SIZE,
        n_jobs: int | None = None,
        random_state: Seed = 0,
    ) -> None:
        self.views = views
        self.block_size = block_size
        self.n_jobs = n_jobs
        self.random_state = random_state

    def _choose_views(self) -> None:
        self.views_, self._shape = [], self._layout.image_shape
        for features, measure in self.default_views if self.views is None else self.views:
            wanted = features not in ("patches", "whitened patches") or patch_shape(self._shape)
            if wanted and (features, measure) not in self.views_:
                self.views_.append((features, measure))
        if not self.views_:
            raise InputError("Views of patches need sets of grey or colour images of 6x6 or more.")
        self._seed = draw_seed(self.random_state)

    def _fit(self, sets: list[Floats], labels: Ints, /) -> None:
        self._choose_views()
        self._train([images.copy() for images in sets], labels, self._groups)

    def _learned(self) -> dict[str, Any]:
        measures = (pair for c in self._galleries[0].channels.values() for pair in c.others.items())
        kernels = [[view, vars(each)] for view, each in measures if isinstance(each, Kernel)]
        return super()._learned() | {"kernels": kernels}

    def _restore_gallery(self, sets: list[Floats], learned: dict[str, Any]) -> None:
        self._choose_views()
        self._shared = shared_frames(sets, self._labels)
        clean = only_telling_frames(sets, self._shared)
        self._sets, self._raw = sets, UnitLength(Lift.if_needed(clean))
        used = np.flatnonzero(self.length_weights_.any(axis=0)).tolist()
        kernels = {view: Kernel(**values) for view, values in learned.get("kernels", ())}
        first, *others = (block.pick(clean) for block in self._blocks)
        gallery, _ = Gallery.build(
            first, self.views_, self._shape, self._seed, self.n_jobs, used, kernels
        )
        further = (gallery.holding(part, self._seed, self.n_jobs, measure=False) for part in others)
        self._galleries = [gallery, *(other for other, _ in further)]

    def _build(self, sets: list[Floats]) -> tuple[Gallery, Measured]:
        n_sets, n_views = len(sets), len(self.views_)
        require_memory(8 * (2 * n_views + 6) * n_sets**2, f"{n_views} views of {n_sets} sets")
        gallery, distances = Gallery.build(sets, self.views_, self._shape, self._seed, self.n_jobs)
        measure = partial(gallery.distances, n_jobs=self.n_jobs)
        return gallery, Measured(distances, measure, Lift.if_needed(sets) is None)

    def _measure(self, sets: list[Floats]) -> Measured:
        return self._build(sets)[1]

    def _train(self, sets: list[Floats], labels: Ints, groups: list[Any]) -> None:
        shared, blocks = shared_frames(sets, labels), self._deal(labels)
        clean = only_telling_frames(sets, shared)
        first, others = blocks[0].pick(clean), []
        gallery, measured = self._build(first)

        def compare(block: Block, views: list[int]) -> Floats:
            other, own = gallery.keeping(views).holding(block.pick(clean), self._seed, self.n_jobs)
            others.append(other)
            return own

        self._learn(blocks, labels, groups, first, measured, compare)
        self._sets, self._shared, self._raw = sets, shared, UnitLength(Lift.if_needed(clean))
        used = np.flatnonzero(self.length_weights_.any(axis=0)).tolist()
        self._galleries = [gallery.keeping(used), *others]

    def _decisions(self, labels: Ints) -> list[Decision]:
        decisions = []
        for view, (_, measure) in enumerate(self.views_):
            if measure == "kernel":
                decisions += [Decision(view, "linear"), Decision(view, "mean")]
            else:
                decisions += usual_decisions(view, labels, 1 if measure == "euclidean" else 2)
        return decisions

    def _covariance_views(self) -> list[int]:
        return [view for view, (_, measure) in enumerate(self.views_) if measure == "spd"]

    def _scores(self, sets: list[Floats], /) -> Floats:
        return super()._scores(only_telling_frames(sets, self._shared))

    def _query_distances(self, sets: list[Floats], views: Sequence[int]) -> list[Floats]:
        return [gallery.keeping(views).distances(sets, self.n_jobs) for gallery in self._galleries]

    @single_threaded_blas()
    def enrol(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Add training sets, of known or new classes.

        The model becomes the one that ``fit`` gives on the old sets followed by the new, at the
        cost of that fit: the whitening and the patches depend on all sets.
        """
        check_is_fitted(self)
        sets = [images.copy() for images in self._convert(X, fitting=False)]
        classes, labels, groups = self._with_enrolled(y, groups, len(sets))
        self._train(self._sets + sets, labels, groups)
        self.classes_ = classes
        self._remember(X, sets, labels)
        return self

    @single_threaded_blas()
    def match(
        self,
        query: Any,
        index: int | None = None,
        *,
        label: Any = None,
        view: tuple[str, int] = ("euclidean", 4),
    ) -> SetMatch:
        """Return the images with which one query set comes closest to a training set.

        Parameters
        ----------
        query : array of shape (n_images, n_features) or (n_images, height, width)
        index : int, optional
            The training set; by default the nearest of class ``label``, or of the predicted class.
        view : (space, n_substructures)
            DSRID's pair problem that is solved, on the raw images.
        """
        check_is_fitted(self)
        if not (isinstance(view, tuple | list) and len(view) == 2 and view[0] in SPACES):
            raise InputError(f"view must be one of {SPACES} with a count, got {view!r}.")
        if index is None and label is None:
            label = self.predict([query])[0]
        candidates = self._candidates(index, label)
        sets = [*self._convert([query], fitting=False), *(self._sets[i] for i in candidates)]
        images, *others = map(self._raw.transform, only_telling_frames(sets, self._shared))
        options: dict[str, Any] = {"space": view[0], "n_substructures": view[1]}
        options |= {"alpha": DEFAULT_ALPHAS[view[0]], "random_state": self._seed}
        best = int(set_distances([images], others, n_jobs=self.n_jobs, **options).argmin())
        found = match_sets(images, others[best], **options)
        kept = telling_frames(sets[0], self._shared), telling_frames(sets[best + 1], self._shared)
        return restore_blanks(found, *kept, int(candidates[best]))
