"""Cutting a large gallery into blocks, so that only the pairs inside a block are measured.

Each block has its own ridge classifiers, and a class's score is the mean over the blocks that hold
it. With few classes that is divide-and-conquer kernel ridge regression. With many, a class stays
whole, and the other classes of its block are its counter-examples.
"""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from fastsets._core.arrays import offsets_of
from fastsets.parameters import COUNT, NONE, Rule
from fastsets.sets.weighing.decisions import Scorer
from fastsets.typing import Floats, Ints

BLOCK_SIZE = 2000
BLOCK_SIZES = NONE | Rule("an integer of at least 20", lambda n: COUNT.accepts(n) and n >= 20)
# A block that lacks a query's class gives it to another, with a confidence that falls as the block
# has more classes. So a block has all classes, or about this many at least.
_MANY_CLASSES = 128
# Where every block has all classes, a small class is repeated to give each this many sets.
_LEAST_SETS = 5


class Block(NamedTuple):
    """Training sets by their numbers, the ``classes`` among them, and ``labels`` into those."""

    members: Ints
    classes: Ints
    labels: Ints

    @classmethod
    def of(cls, members: Ints, labels: Ints) -> Self:
        """Make the block of ``members``, given the labels of all training sets."""
        return cls(members, *np.unique(labels[members], return_inverse=True))

    def pick[Item](self, items: Sequence[Item]) -> list[Item]:
        """Return the members' items, given one for each training set."""
        return [items[member] for member in self.members]


def deal_blocks(labels: Ints, size: int | None, seed: int) -> list[Block]:
    """Deal the sets to the number of like blocks that is nearest to ``len(labels) / size``."""
    if size is None or (n_blocks := int(len(labels) / size + 0.5)) < 2:
        return [Block.of(np.arange(len(labels)), labels)]
    sizes, rng = np.bincount(labels), np.random.default_rng(seed)
    order = np.lexsort((rng.random(len(labels)), labels))
    owners, own_size = labels[order], sizes.repeat(sizes)
    ranks = np.arange(len(labels)) - offsets_of(sizes)[owners]
    if len(sizes) <= max(_MANY_CLASSES, 4 * n_blocks):
        shares = np.maximum(-(-own_size // n_blocks), _LEAST_SETS)
        masks = [(ranks - b * own_size // n_blocks) % own_size < shares for b in range(n_blocks)]
    else:
        n_pieces = np.clip(sizes // max(size // _MANY_CLASSES, 2), 1, n_blocks)
        by_size, firsts = np.lexsort((rng.random(len(sizes)), -sizes)), np.empty_like(sizes)
        firsts[by_size] = offsets_of(n_pieces[by_size])[:-1]
        places = (firsts[owners] + ranks % n_pieces[owners]) % n_blocks
        masks = [places == b for b in range(n_blocks)]
    return [Block.of(np.sort(order[mask]), labels) for mask in masks]


def pooled_scores(
    scorers: Sequence[Scorer], blocks: Sequence[Block], distances: Floats, labels: Ints
) -> Floats:
    """Score all classes by one decision, which has a scorer in each block."""
    if len(blocks) == 1 or scorers[0].coef is None:
        return scorers[0].scores(distances, labels)
    totals, counts = np.zeros((len(distances), labels.max() + 1)), np.zeros(labels.max() + 1)
    for scorer, block in zip(scorers, blocks, strict=True):
        scores = scorer.scores(distances.take(block.members, axis=1), block.labels)
        if scorer.decision.kind == "linear":  # Its scores are in proportion to a class's weight.
            scores *= len(block.classes) / len(blocks[0].classes)
        totals[:, block.classes] += scores
        counts[block.classes] += 1
    return totals / counts


def side_by_side(parts: Sequence[Floats], blocks: Sequence[Block]) -> Floats:
    """Join distances to each block's sets, on the last axis, in the training sets' order."""
    if len(blocks) == 1:
        return parts[0]
    whole = np.empty((*parts[0].shape[:-1], max(block.members[-1] for block in blocks) + 1))
    for part, block in zip(parts, blocks, strict=True):
        whole[..., block.members] = part
    return whole
