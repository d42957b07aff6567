"""Finding a model's files, in a folder or on the Hugging Face hub, and naming their revision."""

import hashlib
import json
from dataclasses import dataclass
from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from fastsets.errors import InputError

_CONFIG, _PREPROCESSING, _SHARDS = (
    "config.json",
    "preprocessor_config.json",
    "model.safetensors.index.json",
)
# Nothing else is downloaded: no pickled weights, and no code.
_FILES = [_CONFIG, _PREPROCESSING, _SHARDS, "model.safetensors", "model-*.safetensors"]
_USUAL_SIDE = 256


@dataclass(frozen=True)
class Checkpoint:
    """A model on disk. Its ``revision`` is the hub's commit, or the SHA-256 of a folder's files."""

    name: str
    folder: Path
    revision: str

    def settings(self, file: str) -> dict[str, Any]:
        """Return one of the model's JSON files."""
        try:
            return dict(json.loads((self.folder / file).read_bytes()))
        except (OSError, ValueError, TypeError) as error:
            raise InputError(
                f"{self.name} is not an image model for transformers: it has no readable {file}."
            ) from error

    @property
    def side(self) -> int:
        """The length of an image's shorter side, past which the model sees no more detail."""
        settings = self.settings(_PREPROCESSING)
        size = settings.get("size") or _USUAL_SIDE
        sides = [side for side in size.values() if side] if isinstance(size, dict) else [size]
        return round(max(sides) / (settings.get("crop_pct") or 1))


def _files(folder: Path) -> list[Path]:
    return sorted(path for pattern in _FILES for path in folder.glob(pattern))


@lru_cache
def _digest(path: Path, version: tuple[int, ...]) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()


def _folder_revision(folder: Path) -> str:
    digest = hashlib.sha256()
    for path in _files(folder):
        status = path.stat()
        digest.update(_digest(path, (status.st_size, status.st_mtime_ns, status.st_ctime_ns)))
    return digest.hexdigest()


def _download(name: str, revision: str | None) -> Path:
    from huggingface_hub import hf_hub_download, snapshot_download

    try:
        # This asks the hub which commit is meant, unless a cached commit is named.
        folder = Path(hf_hub_download(name, _CONFIG, revision=revision)).parent
        if not all((folder / file).exists() for file in (_PREPROCESSING, "model.safetensors")):
            snapshot_download(name, revision=folder.name, allow_patterns=_FILES)
    except Exception as error:  # The hub and its HTTP client share no base class.
        reason = str(error).strip().partition("\n")[0]
        raise InputError(
            f"{name} is not a folder, and the Hugging Face hub did not give it: {reason}"
        ) from error
    return folder


def _require_safetensors(checkpoint: Checkpoint) -> None:
    weights = ["model.safetensors"]
    if (checkpoint.folder / _SHARDS).exists():
        weights = list(checkpoint.settings(_SHARDS).get("weight_map", {}).values())
    if named := checkpoint.settings(_CONFIG).get("transformers_weights"):
        weights.append(named)
    present = {path.name for path in _files(checkpoint.folder) if path.suffix == ".safetensors"}
    if not weights or not present.issuperset(weights):
        raise InputError(
            f"{checkpoint.name} lacks its weights as model.safetensors. Other formats can run "
            "code, so they are not loaded."
        )


def can_embed() -> bool:
    """Whether the extra ``embed`` is installed."""
    return all(map(find_spec, ("torch", "transformers")))


def find_checkpoint(name: str, revision: str | None) -> Checkpoint:
    """Return the model in the folder ``name``, or else the hub's, which is downloaded once."""
    if not can_embed():
        raise InputError("Embedding needs PyTorch and transformers: pip install 'fastsets[embed]'")
    if (folder := Path(name).expanduser()).is_dir():
        checkpoint = Checkpoint(name, folder.resolve(), _folder_revision(folder.resolve()))
        if revision not in (None, checkpoint.revision):
            raise InputError(
                f"The model in {name} is revision {checkpoint.revision}, but {revision} is needed."
            )
    else:
        folder = _download(name, revision)
        checkpoint = Checkpoint(name, folder, folder.name)
    _require_safetensors(checkpoint)
    checkpoint.settings(_PREPROCESSING)
    return checkpoint
