"""Transformers from images, alone or in sets, to images and feature vectors."""

from fastsets.features.covariance import RegionCovariance
from fastsets.features.embed.transformer import Embed
from fastsets.features.hog import HOG
from fastsets.features.lbp import LBP
from fastsets.features.patches import PatchFeatures
from fastsets.features.pixels import Equalize, Resize
from fastsets.features.volterra import VolterraFeatures

__all__ = [
    "HOG",
    "LBP",
    "Embed",
    "Equalize",
    "PatchFeatures",
    "RegionCovariance",
    "Resize",
    "VolterraFeatures",
]
