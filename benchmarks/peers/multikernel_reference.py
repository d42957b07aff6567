"""RMKL-RFE from scikit-image, pyRiemann, scikit-learn and NumPy, with the derivative ranking."""

import warnings
from typing import Any

import numpy as np
from pyriemann.geometry.mean import mean_riemann
from pyriemann.geometry.tangentspace import tangent_space
from skimage.feature import local_binary_pattern
from sklearn import config_context
from sklearn.svm import SVC

from fastsets.typing import Array, Floats, Ints

N_BINS = 26


def describe(images: Array, value_range: float = 255.0) -> tuple[Floats, Floats]:
    """Return the LBP(24, 3) histograms and the region covariances of images."""
    histograms, covariances = [], []
    height, width = images.shape[1] - 6, images.shape[2] - 6
    channels = np.empty((10 if images.ndim == 4 else 8, height, width))
    channels[1], channels[0] = np.mgrid[:height, :width] / np.array([height, width])[:, None, None]
    for image in images.astype(np.float64):
        # In whole numbers, scikit-image seldom breaks a tie by a rounding error.
        grey = image @ [299, 587, 114] if image.ndim == 3 else 1000 * image
        with warnings.catch_warnings(action="ignore"):
            codes = local_binary_pattern(grey, 24, 3, "uniform")[3:-3, 3:-3]
        histograms.append(np.bincount(codes.astype(int).ravel(), minlength=N_BINS) / codes.size)
        g = grey / (1000.0 * value_range)
        left, right, up, down = g[3:-3, 2:-4], g[3:-3, 4:-2], g[2:-4, 3:-3], g[4:-2, 3:-3]
        twice = 2 * g[3:-3, 3:-3]
        channels[2], channels[3] = np.abs(right - left) / 2, np.abs(down - up) / 2
        channels[4], channels[5] = np.abs(left + right - twice), np.abs(up + down - twice)
        channels[6] = codes / 25
        channels[7:] = np.atleast_3d(image)[3:-3, 3:-3].transpose(2, 0, 1) / value_range
        flat = channels.reshape(len(channels), -1)
        flat = flat - flat.mean(axis=1, keepdims=True)
        covariances.append(flat @ flat.T / (codes.size - 1))
    return np.array(histograms), np.array(covariances) + 1e-6 * np.eye(len(channels))


def raw_kernels(V: Floats, Z: Floats, train_V: Floats, train_Z: Floats) -> Floats:
    """Return the linear, Gaussian, cubic and Riemannian kernels."""
    products, p = V @ train_V.T, V.shape[1]
    distances = (V * V).sum(axis=1)[:, None] + (train_V * train_V).sum(axis=1) - 2 * products
    base = products / p + 1
    return np.array([products, np.exp(distances * (-1 / p)), base * base * base, Z @ train_Z.T])


def signed_duals(svc: SVC, n_samples: int) -> Floats:
    """Return one row of signed duals for each pair of classes."""
    n_classes = len(svc.classes_)
    pair = np.zeros((n_classes, n_classes), int)
    pair[np.triu_indices(n_classes, 1)] = np.arange(n_classes * (n_classes - 1) // 2)
    own = np.repeat(np.arange(n_classes), svc.n_support_)
    others = np.arange(n_classes - 1)[:, None]
    B = np.zeros((pair.max() + 1, n_samples))
    B[(pair + pair.T)[own, others + (others >= own)], svc.support_] = svc.dual_coef_
    return B


def fit_ensemble(K: Floats, y: Ints, w: Floats, tol: float) -> tuple[SVC, Floats, Floats, Floats]:
    """Return the SVM, the weights, ``B`` and ``K_w`` for normalised kernels."""
    mu = 1 / len(y)
    for n_solves in range(1, 11):
        mixed = np.tensordot(w, K, 1)
        effective = mu * (mixed @ mixed.T) + np.tensordot(w * w, K, 1)
        svc = SVC(kernel="precomputed", C=10, tol=tol, break_ties=True).fit(effective, y)
        B = signed_duals(svc, len(y))
        flat = K.reshape(len(K), -1)
        q = mu * (flat @ (B.T @ (B @ mixed)).ravel()) + w * (flat @ (B.T @ B).ravel())
        new = np.sqrt(w) * np.exp(q / (8 * (np.abs(B).sum() - w @ q / 2)))
        new /= new.sum()
        if np.abs(new - w).max() < 5e-3 or n_solves == 10:
            break
        w = new
    return svc, w, B, mixed


@config_context(assume_finite=True, skip_parameter_validation=True)
def classify(
    train: Any, y: Ints, test: Any, n_rounds: int, tol: float = 1e-3
) -> tuple[Array, Ints]:
    """Return the labels of described ``test`` images, and the columns that were kept."""
    reference = mean_riemann(train[1])
    X, Q = (np.hstack([h, tangent_space(S, reference)]) for h, S in (train, test))
    means, scales = X.mean(axis=0), X.std(axis=0)
    scales[scales < 1e-12] = 1
    X, Q = X - means, Q - means
    kept, w, mu = np.arange(X.shape[1]), np.full(4, 0.25), 1 / len(y)
    for done in range(n_rounds + 1):
        tangent, p = kept >= N_BINS, len(kept)
        V, Z = X[:, kept] / scales[kept], X[:, kept[tangent]]
        raw = raw_kernels(V, Z, V, Z)
        row_means = raw.mean(axis=1)
        offsets = row_means - row_means.mean(axis=1, keepdims=True)
        K = raw - row_means[:, :, None]
        K -= offsets[:, None]
        s = np.einsum("kii->k", K) / len(y)
        K /= s[:, None, None]
        svc, w, B, mixed = fit_ensemble(K, y, w, tol)
        if done == n_rounds:
            break
        T, M = B.T @ B, B.T @ (B @ mixed)
        M += M.T
        E = [(w[i] ** 2 / s[i]) * T + (mu * w[i] / s[i]) * M for i in range(4)]
        R = E[1] * raw[1]
        A = E[0] + (3 / p) * E[2] * (raw[0] / p + 1) ** 2 + (2 / p) * R
        scores = (V * (A @ V)).sum(axis=0) - (2 / p) * R.sum(axis=1) @ (V * V)
        scores[tangent] += (Z * (E[3] @ Z)).sum(axis=0)
        scores = np.abs(scores)
        scores[np.argmax(np.where(tangent, scores, -1))] = np.inf
        kept = np.sort(kept[np.argsort(scores, kind="stable")[max(1, int(0.2 * p)) :]])
    rows = raw_kernels(Q[:, kept] / scales[kept], Q[:, kept[tangent]], V, Z)
    rows = (rows - rows.mean(axis=2, keepdims=True) - offsets[:, None]) / s[:, None, None]
    effective = mu * np.tensordot(w, rows, 1) @ mixed + np.tensordot(w * w, rows, 1)
    return svc.predict(effective), kept
