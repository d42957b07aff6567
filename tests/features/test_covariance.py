import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.exceptions import NotFittedError

from benchmarks.peers.multikernel_reference import describe
from fastsets.features import RegionCovariance


def draw(*shape):
    return np.random.default_rng(0).random(shape)


@pytest.mark.parametrize("channels", [(), (3,)], ids=["grey", "colour"])
def test_covariances_agree_with_numpy_on_scikit_image_codes(channels):
    images = draw(4, 21, 30, *channels)
    expected = describe(images, np.ptp(images))[1]
    assert_allclose(RegionCovariance().fit_transform(images), expected, atol=1e-12)


def test_the_unit_and_origin_of_brightness_do_not_matter():
    images = np.round(255 * draw(3, 16, 16, 3))
    expected = RegionCovariance().fit_transform(images.astype(np.uint8))
    for changed in [images / 255, images + 1e6]:
        assert_allclose(RegionCovariance().fit_transform(changed), expected, atol=1e-10)


def test_flat_grey_and_overbright_images_stay_definite_among_colour():
    colour, grey = draw(16, 16, 3), draw(16, 16)
    model = RegionCovariance().fit([colour, grey])
    matrices = model.transform([grey, np.dstack([grey] * 3), 0 * colour, 1e8 * grey])
    assert_allclose(matrices[0], matrices[1], atol=1e-12)
    assert (np.linalg.cholesky(matrices).diagonal(axis1=1, axis2=2) > 0).all()
    assert_allclose(model.transform([grey])[0], matrices[0], atol=1e-12)


def test_the_training_images_fix_the_size_of_the_descriptor():
    with pytest.raises(NotFittedError):
        RegionCovariance().transform(draw(2, 9, 9))
    model = RegionCovariance().fit(draw(2, 9, 9))
    assert [s.shape for s in model.transform([draw(3, 9, 9, 3)])] == [(3, 8, 8)]
