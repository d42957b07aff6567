"""Readers for users' data, the catalogue of public data sets, and embedded stand-ins."""

from fastsets.datasets.catalogue.contents import CATALOGUE, find_entry, load_dataset, load_stand_in
from fastsets.datasets.catalogue.embedded import (
    digit_domains,
    digit_images,
    digit_sets,
    digit_vectors,
    photo_textures,
)
from fastsets.datasets.catalogue.entry import Entry, MissingDataError
from fastsets.datasets.catalogue.fetching import fetch_dataset
from fastsets.datasets.dataset import Dataset, Kind, as_collection, transfer_pair
from fastsets.datasets.readers.reading import read_dataset

__all__ = [
    "CATALOGUE",
    "Dataset",
    "Entry",
    "Kind",
    "MissingDataError",
    "as_collection",
    "digit_domains",
    "digit_images",
    "digit_sets",
    "digit_vectors",
    "fetch_dataset",
    "find_entry",
    "load_dataset",
    "load_stand_in",
    "photo_textures",
    "read_dataset",
    "transfer_pair",
]
