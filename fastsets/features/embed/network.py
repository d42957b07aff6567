"""Running a model with PyTorch and transformers."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache

import torch
from PIL import Image
from transformers import AutoImageProcessor, AutoModel
from transformers.utils import logging

from fastsets.errors import InputError
from fastsets.features.embed.checkpoint import Checkpoint
from fastsets.typing import Array

_SAFELY = {"local_files_only": True, "trust_remote_code": False}


@contextmanager
def _quietly() -> Iterator[None]:
    """Hide the loading bar, and the report that a classifier's head goes unused."""
    verbosity, has_bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        if has_bars:
            logging.enable_progress_bar()


def _device(name: str | None) -> torch.device:
    try:
        device = name or torch.accelerator.current_accelerator(check_available=True) or "cpu"
        return torch.empty(0, device=device).device
    except (RuntimeError, AssertionError) as error:
        raise InputError(f"PyTorch cannot use the device {name!r}: {error}") from error


class Network:
    """A model with its own preprocessing, which gives one vector for each image."""

    def __init__(self, checkpoint: Checkpoint, device: str | None) -> None:
        self.name, self.device = checkpoint.name, _device(device)
        try:
            with _quietly():
                # Pillow gives the same pixels whether or not torchvision is installed.
                self.prepare = AutoImageProcessor.from_pretrained(
                    checkpoint.folder, backend="pil", **_SAFELY
                )
                model, report = AutoModel.from_pretrained(
                    checkpoint.folder,
                    use_safetensors=True,
                    dtype=torch.float32,
                    output_loading_info=True,
                    **_SAFELY,
                )
        except MemoryError:
            raise
        except Exception as error:  # Damaged or foreign files raise many types.
            reason = str(error).strip().partition("\n")[0]
            raise InputError(f"The model {self.name} cannot be loaded: {reason}") from error
        # Missing weights are drawn at random. A classifier's checkpoint often has no pooler.
        missing = sorted(key for key in report["missing_keys"] if "mask_token" not in key)
        if lacking := [key for key in missing if not key.startswith("pooler.")]:
            raise InputError(f"The model {self.name} lacks weights, such as {lacking[0]}.")
        self.has_pooler = not missing
        self.model = model.to(self.device).eval()

    @torch.inference_mode()
    def __call__(self, images: Sequence[Array]) -> Array:
        """Return ``(n_images, n_features)`` in float32, for RGB images of bytes."""
        try:
            inputs = self.prepare([Image.fromarray(each) for each in images], return_tensors="pt")
            output = getattr(self.model, "get_image_features", self.model)(**inputs.to(self.device))
        except (ValueError, TypeError) as error:
            raise InputError(f"The model {self.name} cannot embed images: {error}") from error
        vectors = getattr(output, "pooler_output", None) if self.has_pooler else None
        if vectors is None:
            states = output.last_hidden_state
            vectors = states[:, 0] if states.ndim == 3 else states.mean(dim=(2, 3))
        return vectors.flatten(1).cpu().numpy().copy()


load_network = lru_cache(maxsize=1)(Network)
