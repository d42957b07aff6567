"""The transformer from images, alone or in sets, to a pretrained network's embeddings."""

import os
from functools import partial
from pathlib import Path
from typing import ClassVar

import numpy as np

from fastsets.errors import InputError
from fastsets.features.embed.checkpoint import Checkpoint, find_checkpoint
from fastsets.features.embed.store import Store, content_key, default_folder
from fastsets.features.image_input import ImageInput
from fastsets.features.transformer import BaseImageTransformer
from fastsets.parameters import BOOLEAN, COUNT, NONE, Rule
from fastsets.typing import Array

_TEXT = Rule("a name", lambda value: isinstance(value, str) and value != "")
_PATH = _TEXT | Rule("a path", lambda value: isinstance(value, os.PathLike))
# Preprocessing enlarges the shorter side, so a thin strip would become enormous.
_MOST_ELONGATED = 100


def _as_bytes(image: Array, *, is_unit: bool) -> Array:
    """Return an image as RGB bytes. ``is_unit`` says that floats run from 0 to 1."""
    if max(image.shape[:2]) > _MOST_ELONGATED * min(image.shape[:2]):
        raise InputError(
            f"An image of shape {image.shape} is over {_MOST_ELONGATED} times as long as wide."
        )
    if image.dtype != np.uint8:
        if image.dtype.kind not in "fiub" or not 0 <= image.min() <= image.max() <= 255:
            raise InputError(
                "Embed needs pixels from 0 to 255, or floats from 0 to 1, since the model does "
                "its own scaling; an image has other values."
            )
        is_scaled = image.dtype.kind == "b" or (is_unit and image.dtype.kind == "f")
        image = np.rint(image * (255.0 if is_scaled else 1.0)).astype(np.uint8)
    return image if image.ndim == 3 else np.dstack([image] * 3)


class Embed(BaseImageTransformer):
    """Each image's embedding by a pretrained network; needs ``pip install 'fastsets[embed]'``.

    Images may be grey or RGB and of any sizes, with values from 0 to 255; floats run from 0 to 1
    if none in the call is above 1. The model's own preprocessing is applied. The
    vector is the model's pooled output, or its class token if it has no trained pooler.
    Only safetensors weights are loaded, and no code that comes with a model is run.

    Parameters
    ----------
    model : str or path
        A name on the Hugging Face hub, or a folder that ``save_pretrained`` wrote.
    revision : str, optional
        The hub's branch, tag or commit; for a folder, the ``revision_`` that it must have.
    batch_size : int, default 16
        How many images pass through the network at once.
    device : str, optional
        A PyTorch device; by default a GPU if there is one.
    cache : bool or path, default True
        Whether, or in which folder, to keep embeddings by image content and model revision.
        The default folder is ``$FASTSETS_EMBEDDINGS``, or else in the user's cache.
    verbose : bool, default True
        Whether to show progress on a terminal.

    Attributes
    ----------
    revision_ : str
        The commit, or the hash of the folder's files. ``transform`` keeps to it after ``fit``.

    Examples
    --------
    >>> Embed("facebook/dinov2-small").transform(np.zeros((2, 48, 64, 3))).shape  # doctest: +SKIP
    (2, 384)
    """

    _rules: ClassVar[dict[str, Rule]] = {
        "model": _PATH,
        "revision": _TEXT | NONE,
        "batch_size": COUNT,
        "device": _TEXT | NONE,
        "cache": BOOLEAN | _PATH,
        "verbose": BOOLEAN,
    }
    _needs_one_size = False

    def __init__(
        self,
        model: str | os.PathLike[str],
        *,
        revision: str | None = None,
        batch_size: int = 16,
        device: str | None = None,
        cache: bool | str | os.PathLike[str] = True,
        verbose: bool = True,
    ) -> None:
        self.model = model
        self.revision = revision
        self.batch_size = batch_size
        self.device = device
        self.cache = cache
        self.verbose = verbose

    def checkpoint(self) -> Checkpoint:
        """Return the model's files and revision, downloading them if need be."""
        self._check_parameters()
        return find_checkpoint(os.fspath(self.model), getattr(self, "revision_", self.revision))

    def _fit(self, source: ImageInput, /) -> None:
        """Settle the model's revision; nothing is learned."""
        self.revision_ = find_checkpoint(os.fspath(self.model), self.revision).revision

    def _store(self, checkpoint: Checkpoint) -> Store:
        if isinstance(self.cache, str | os.PathLike):
            return Store.of(checkpoint.revision, Path(self.cache))
        return Store.of(checkpoint.revision, default_folder()) if self.cache else Store(None)

    def _transform_all(self, source: ImageInput, /) -> Array:
        """Return float32 ``(n_images, n_features)``."""
        checkpoint = self.checkpoint()
        images = [image for array in source.arrays for image in array]
        # Judged by itself, a dark frame among floats up to 255 would be made bright.
        is_unit = all(array.max() <= 1 for array in source.arrays if array.dtype.kind == "f")
        as_bytes = partial(_as_bytes, is_unit=is_unit)
        keys = [content_key(image.tobytes(), image.shape) for image in map(as_bytes, images)]

        def compute(batch: list[int]) -> Array:
            from fastsets.features.embed.network import load_network  # Takes seconds.

            network = load_network(checkpoint, self.device)
            return network([as_bytes(images[index]) for index in batch])[:, None]

        rows = self._store(checkpoint).fetch(keys, compute, self.batch_size, verbose=self.verbose)
        return np.concatenate(rows)
