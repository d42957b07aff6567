import json
import shutil

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from sklearn.datasets import load_sample_images

from fastsets import Embed, InputError, read_dataset
from fastsets.cli import main

pytestmark = pytest.mark.usefixtures("embedding_cache")
IMAGES = np.random.default_rng(0).integers(0, 256, (4, 16, 20, 3), np.uint8)


def save(path, first, *rest):
    path.parent.mkdir(parents=True, exist_ok=True)
    pages = {"save_all": True, "append_images": list(map(Image.fromarray, rest))} if rest else {}
    Image.fromarray(first).save(path, **pages)


def test_every_layout_gives_the_vectors_of_embed_and_keeps_its_names(tmp_path, tiny_model):
    expected = Embed(tiny_model, cache=False).transform(IMAGES)
    for index, image in enumerate(IMAGES):
        save(tmp_path / f"sets/a/folder/{index}.png", image)
    save(tmp_path / "sets/a/stack.tif", *IMAGES)
    sets = read_dataset(tmp_path / "sets", embed=tiny_model)
    assert sets.sample_names.tolist() == ["a/folder", "a/stack.tif"]
    assert_allclose(np.stack(sets.X), [expected] * 2, atol=1e-5)

    np.savez(tmp_path / "images.npz", X=IMAGES, y=[0, 0, 1, 1])
    rows = "".join(f"sets/a/folder/{index}.png,a\n" for index in range(4))
    (tmp_path / "images.csv").write_text("path,label\n" + rows)
    (tmp_path / "sets/a/stack.tif").unlink()
    for name in ("sets/a", "images.npz", "images.csv"):
        data = read_dataset(tmp_path / name, embed=tiny_model)
        assert data.kind == "vectors"
        assert_allclose(data.X, expected, atol=1e-5)
        for query in ("sets/a/folder", "images.npz", "images.csv"):
            assert_allclose(read_dataset(tmp_path / query, like=data).X, expected, atol=1e-5)


def test_a_cached_clip_is_not_decoded_even_when_moved(tmp_path, tiny_model, monkeypatch):
    save(tmp_path / "old/a/1.tif", *IMAGES)
    data = read_dataset(tmp_path / "old", embed=tiny_model, frames=2)
    assert len(read_dataset(tmp_path / "old", embed=tiny_model, frames=3).X[0]) == 3
    shutil.move(tmp_path / "old", tmp_path / "new")
    monkeypatch.setattr("fastsets.datasets.readers.embedding.read_clips", None)
    stored = json.loads(json.dumps(data.reading))
    assert stored["revision"] == Embed(tiny_model).fit(IMAGES).revision_
    assert_array_equal(read_dataset(tmp_path / "new", **stored).X[0], data.X[0])


def test_each_file_is_embedded_on_the_scale_of_its_own_type(tmp_path, tiny_model):
    grey = IMAGES[0, :16, :16, 0]
    save(tmp_path / "a/dark.png", (grey % 2).astype(np.uint16) * 257)
    save(tmp_path / "b/unit.tif", grey.astype(np.float32) / 255)
    found = read_dataset(tmp_path, embed=str(tiny_model)).X
    assert_allclose(found, Embed(tiny_model).transform([grey % 2, grey]), atol=1e-5)


def test_vectors_cannot_be_embedded(tmp_path, tiny_model):
    (tmp_path / "table.csv").write_text("label,a,b\nx,1,5\ny,7,2\n")
    with pytest.raises(InputError, match="needs images"):
        read_dataset(tmp_path / "table.csv", embed=tiny_model)


def test_the_commands_tell_new_views_apart_with_a_real_model(tmp_path, hub_model, capsys):
    for label, photo in zip(("temple", "flower"), load_sample_images().images, strict=True):
        save(tmp_path / f"train/{label}/1.png", photo[:, :500])
        save(tmp_path / f"train/{label}/2.png", photo[60:, 100:])
        save(tmp_path / f"new/{label}.jpg", photo[:, ::-1].mean(axis=2).astype(np.uint8))
    train, embed = str(tmp_path / "train"), ["--embed", hub_model]
    assert main(["classify", train, str(tmp_path / "new"), "--method", "NN", *embed]) == 0
    rows = [row.replace('"', "").split(",")[:2] for row in capsys.readouterr().out.splitlines()]
    assert rows[1:] == [["flower.jpg", "flower"], ["temple.jpg", "temple"]]
    assert main(["bench", train, "--methods", "NN", *embed]) == 0
    assert "4 vectors of 384 features" in capsys.readouterr().err
