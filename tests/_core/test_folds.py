import numpy as np

from fastsets._core.folds import held_out_masks


def test_copies_are_held_out_together():
    originals = np.random.default_rng(0).permutation(np.arange(36) % 12)
    samples, labels = np.eye(12)[originals].reshape(36, 3, 4), originals % 2
    masks = held_out_masks(samples, labels, 3, seed=0)
    assert (np.sum(masks, axis=0) == 1).all()
    for held in masks:
        assert not set(originals[held]) & set(originals[~held])
        assert np.bincount(labels[held]).tolist() == [6, 6]


def test_a_class_of_copies_always_trains():
    samples, labels = np.array([[1.0], [1.0], [2.0], [3.0]]), np.array([0, 0, 1, 1])
    assert np.sum(held_out_masks(samples, labels, 2, seed=0), axis=0).tolist() == [0, 0, 1, 1]
    assert held_out_masks(samples[:3], labels[:3], 2, seed=0) == []
