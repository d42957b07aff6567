"""Training sets prepared in all of SetFusion's views."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from fastsets._core.stacks import even_runs
from fastsets.sets.dsrid.views import SPACES
from fastsets.sets.fusion.inputs import PARENTS, Shape, Step, apply_steps, fit_input
from fastsets.sets.fusion.measures import Custom, Kernel, Spaces, Vote, fit_measure
from fastsets.typing import Floats

# Queries are transformed about this many values at a time, which bounds the memory of prediction.
_BATCH_VALUES = 2**23


@dataclass(frozen=True)
class Channel:
    """One kind of features, and its measures under the numbers of their views.

    ``steps`` make the features from the images, or from those of the channel named ``parent``.
    """

    parent: str | None
    steps: list[Step]
    spaces: dict[int, str]
    described: Spaces | None
    others: dict[int, Vote | Kernel | Custom]

    def keeping(self, views: Sequence[int]) -> Self:
        """Forget the other views."""
        spaces = {view: space for view, space in self.spaces.items() if view in views}
        described = (
            self.described.keeping([*spaces.values()]) if self.described and spaces else None
        )
        others = {view: measure for view, measure in self.others.items() if view in views}
        return replace(self, spaces=spaces, described=described, others=others)

    def holding(self, features: list[Floats], seed: int, n_jobs: int | None) -> Self:
        """Return the same measures for other transformed training sets."""
        spaces = [*self.spaces.values()]
        others = {view: old.holding(features, seed, n_jobs) for view, old in self.others.items()}
        described = Spaces.fit(features, spaces, n_jobs) if spaces else None
        return replace(self, described=described, others=others)

    def distances(self, features: list[Floats], own: bool, n_jobs: int | None) -> dict[int, Floats]:
        """Return the distances of transformed sets in each view."""
        found = {
            view: other.distances(features, own, n_jobs) for view, other in self.others.items()
        }
        if self.described:
            matrices = self.described.distances(features, [*self.spaces.values()], own, n_jobs)
            found.update(zip(self.spaces, matrices, strict=True))
        return found


@dataclass(frozen=True)
class Gallery:
    """It follows from the training sets, the views and the seed; labels play no part."""

    channels: dict[str, Channel]

    @classmethod
    def build(
        cls,
        sets: list[Floats],
        views: Sequence[tuple[Any, Any]],
        shape: Shape,
        seed: int,
        n_jobs: int | None,
        only: Sequence[int] | None = None,
        kernels: dict[int, Kernel] | None = None,
    ) -> tuple[Self, Floats]:
        """Return the gallery and its own distances, ``(n_views, n_sets, n_sets)``.

        With ``only``, just these views are prepared, and no distance is measured. ``kernels``
        are the measures of some views, where an earlier build has made them.
        """
        # Views of one input share a channel, which comes after its parent.
        sharing: dict[str, tuple[Any, dict[int, Any]]] = {}
        for view, (kind, measure) in enumerate(views):
            if only is not None and view not in only:
                continue
            first = next(i for i, other in enumerate(views) if other[0] is kind)
            name = kind if isinstance(kind, str) else f"transformer {first}"
            if name in PARENTS:
                sharing.setdefault(PARENTS[name], (PARENTS[name], {}))
            sharing.setdefault(name, (kind, {}))[1][view] = measure
        channels, distances = {}, np.empty((len(views), len(sets), len(sets)))
        made: dict[str | None, list[Floats]] = {None: sets}
        for name, (kind, measures) in sharing.items():
            parent = PARENTS.get(name)
            steps, features = fit_input(kind, made[parent], shape, seed, n_jobs)
            if name in PARENTS.values():
                made[name] = features
            spaces = {view: measure for view, measure in measures.items() if measure in SPACES}
            described = Spaces.fit(features, [*spaces.values()], n_jobs) if spaces else None
            others = {
                view: (kernels or {}).get(view) or fit_measure(measure, features, seed, n_jobs)
                for view, measure in measures.items()
                if view not in spaces
            }
            channels[name] = Channel(parent, steps, spaces, described, others)
            if only is None:
                for view, matrix in channels[name].distances(features, True, n_jobs).items():
                    distances[view] = matrix
        return cls(channels), distances

    def keeping(self, views: Sequence[int]) -> Self:
        """Forget the other views, and the features that only they use."""
        channels = {name: channel.keeping(views) for name, channel in self.channels.items()}
        needed = {
            n for name, c in channels.items() if c.spaces or c.others for n in (name, c.parent)
        }
        return replace(self, channels={name: c for name, c in channels.items() if name in needed})

    def holding(
        self, sets: list[Floats], seed: int, n_jobs: int | None, *, measure: bool = True
    ) -> tuple[Self, Floats]:
        """Return a gallery of other sets with the same features, and on request its distances."""
        channels = {}
        found: dict[int, Floats] = {}
        made: dict[str | None, list[Floats]] = {None: sets}
        for name, channel in self.channels.items():
            made[name] = apply_steps(channel.steps, made[channel.parent], n_jobs)
            channels[name] = channel.holding(made[name], seed, n_jobs)
            if measure:
                found |= channels[name].distances(made[name], True, n_jobs)
        return replace(self, channels=channels), np.array([found[view] for view in sorted(found)])

    def distances(self, sets: list[Floats], n_jobs: int | None) -> Floats:
        """Return the queries' distances in the views that remain, in their order."""
        batches = []
        width = max(sets[0].shape[1], 512) + max(map(len, sets))
        for run in even_runs(np.cumsum([0, *map(len, sets)]), max(_BATCH_VALUES // width, 1)):
            found: dict[int, Floats] = {}
            made: dict[str | None, list[Floats]] = {None: sets[run]}
            for name, channel in self.channels.items():
                made[name] = apply_steps(channel.steps, made[channel.parent], n_jobs)
                found |= channel.distances(made[name], False, n_jobs)
            batches.append([found[view] for view in sorted(found)])
        return np.concatenate(batches, axis=1)
