import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("quick", max_examples=25, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")

os.environ["FASTSETS_QUIET"] = "1"  # Standard error must not depend on the cache.
if os.environ.get("FASTSETS_DATA"):  # Some tests change the working folder.
    os.environ["FASTSETS_DATA"] = os.path.abspath(os.environ["FASTSETS_DATA"])


@pytest.fixture(scope="session")
def data_dir():
    """The folder of real data sets; tests that ask for it skip without FASTSETS_DATA."""
    if not os.environ.get("FASTSETS_DATA"):
        pytest.skip("FASTSETS_DATA is not set")
    return Path(os.environ["FASTSETS_DATA"])


@pytest.fixture
def embedding_cache(tmp_path, monkeypatch):
    """An empty cache of embeddings in place of the user's."""
    monkeypatch.setenv("FASTSETS_EMBEDDINGS", str(tmp_path / ".embeddings"))
    return tmp_path / ".embeddings"


@pytest.fixture(scope="session")
def hub_model():
    """The name of a real model; tests that would download it skip without FASTSETS_TEST_MODEL."""
    if not os.environ.get("FASTSETS_TEST_MODEL"):
        pytest.skip("FASTSETS_TEST_MODEL is not set")
    return os.environ["FASTSETS_TEST_MODEL"]


@pytest.fixture(scope="session")
def tiny_model(tmp_path_factory):
    """The folder of a small random classifier, with no pooler; skips without the extra `embed`."""
    torch, transformers = map(pytest.importorskip, ("torch", "transformers"))
    folder = tmp_path_factory.mktemp("model")
    sizes = {"hidden_size": 12, "intermediate_size": 12, "image_size": 16, "patch_size": 8}
    config = transformers.ViTConfig(num_hidden_layers=1, num_attention_heads=2, **sizes)
    torch.manual_seed(0)
    transformers.ViTForImageClassification(config).save_pretrained(folder)
    (folder / "preprocessor_config.json").write_text(
        '{"image_processor_type": "ViTImageProcessor", "size": {"height": 16, "width": 16}}'
    )
    return folder


@pytest.fixture(scope="session")
def unfetched(data_dir):
    """Find a path that `fastsets fetch` does not make, or skip the test."""
    return lambda name: path if (path := data_dir / name).exists() else pytest.skip(f"no {name}")
