import json
import shutil
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from sklearn.base import clone
from sklearn.datasets import load_sample_images

from fastsets import Embed, InputError

pytestmark = pytest.mark.usefixtures("embedding_cache")
IMAGES = np.random.default_rng(0).integers(0, 256, (5, 16, 16, 3), np.uint8)


@pytest.fixture
def model(tiny_model, tmp_path):
    return shutil.copytree(tiny_model, tmp_path / "model")


def test_without_the_extra_the_message_gives_the_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(InputError, match=r"pip install 'fastsets\[embed\]'"):
        Embed("any/model").transform(IMAGES)


def test_a_real_model_matches_its_published_preprocessing(hub_model):
    import torch
    from transformers import AutoModel

    photos = load_sample_images().images
    crops = [np.array(Image.fromarray(p).resize((383, 256), 3))[16:240, 79:303] for p in photos]
    pixels = (np.array(crops) / 255 - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]
    with torch.no_grad():
        network = AutoModel.from_pretrained(hub_model)
        expected = network(torch.tensor(pixels).float().permute(0, 3, 1, 2)).pooler_output
    embed = Embed(hub_model).fit(photos)
    assert len(embed.revision_) == 40
    assert_allclose(embed.transform(photos), expected, atol=1e-3)


def test_a_classifier_without_a_pooler_gives_its_class_token(model):
    import torch
    from transformers import ViTForImageClassification

    pixels = torch.tensor(IMAGES / 127.5 - 1).float().permute(0, 3, 1, 2)
    with torch.no_grad():
        states = ViTForImageClassification.from_pretrained(model).vit(pixels).last_hidden_state
    assert_allclose(Embed(model).transform(IMAGES), states[:, 0], atol=1e-5)


def test_the_form_of_the_input_does_not_matter(model):
    embed = clone(Embed(model, cache=False, batch_size=2))
    expected = Embed(model).transform(IMAGES)
    sets = embed.fit_transform([IMAGES[:1], IMAGES[1:]])
    assert [len(each) for each in sets] == [1, 4]
    for found in np.concatenate(sets), embed.transform(IMAGES / 255), embed.transform(IMAGES * 1.0):
        assert_allclose(found, expected, atol=1e-5)
    grey = IMAGES[0, :9, :, 0]
    mixed = embed.transform([grey, np.dstack([grey] * 3), IMAGES[0]])
    assert_allclose(mixed[[0, 2]], [mixed[1], expected[0]], atol=1e-5)


def test_a_dark_frame_among_floats_up_to_255_stays_dark(model):
    images = np.concatenate([IMAGES[:1] % 2, IMAGES])
    assert_allclose(Embed(model).transform(images * 1.0), Embed(model).transform(images), atol=1e-5)


@pytest.mark.parametrize("image", [-np.ones((9, 9)), np.full((9, 9), np.nan), np.ones((1, 999))])
def test_images_that_would_be_garbled_are_refused(model, image):
    with pytest.raises(InputError, match=r"0 to 255|as long as wide"):
        Embed(model).transform([image])


def test_cached_images_need_no_network_in_any_order(model, monkeypatch):
    expected = Embed(model).transform(IMAGES)
    monkeypatch.setitem(sys.modules, "fastsets.features.embed.network", None)
    assert_array_equal(Embed(model).transform(IMAGES[[3, 0, 3]]), expected[[3, 0, 3]])


def test_a_changed_model_is_neither_served_from_the_cache_nor_taken_for_the_old(model):
    fitted = Embed(model).fit(IMAGES)
    before = fitted.transform(IMAGES)
    settings = model / "preprocessor_config.json"
    settings.write_text(json.dumps(json.loads(settings.read_text()) | {"do_normalize": False}))
    assert not np.allclose(Embed(model).transform(IMAGES), before)
    with pytest.raises(InputError, match="revision"):
        fitted.transform(IMAGES)


def test_a_damaged_cache_is_passed_over(model, embedding_cache):
    expected = Embed(model).transform(IMAGES)
    next(embedding_cache.iterdir()).write_bytes(b"damaged" * 99)
    with pytest.warns(UserWarning, match="without the cache"):
        assert_array_equal(Embed(model).transform(IMAGES), expected)


def test_pickled_weights_are_refused(model):
    (model / "model.safetensors").rename(model / "pytorch_model.bin")
    with pytest.raises(InputError, match="safetensors"):
        Embed(model).transform(IMAGES)


def test_a_models_own_code_is_not_run(model):
    (model / "own.py").write_text(f"open({str(model / 'ran')!r}, 'w')")
    classes = {"AutoConfig": "own.Config", "AutoModel": "own.Model"}
    (model / "config.json").write_text(json.dumps({"model_type": "own", "auto_map": classes}))
    with pytest.raises(InputError, match="cannot be loaded"):
        Embed(model).transform(IMAGES)
    assert not (model / "ran").exists()


def test_missing_weights_are_not_drawn_at_random(model):
    config = model / "config.json"
    config.write_text(json.dumps(json.loads(config.read_text()) | {"num_hidden_layers": 2}))
    with pytest.raises(InputError, match="lacks weights"):
        Embed(model).transform(IMAGES)
