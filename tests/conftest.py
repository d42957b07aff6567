import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("quick", max_examples=25, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")

if os.environ.get("FASTSETS_DATA"):  # Some tests change the working folder.
    os.environ["FASTSETS_DATA"] = os.path.abspath(os.environ["FASTSETS_DATA"])


@pytest.fixture(scope="session")
def data_dir():
    """The folder of real data sets; tests that ask for it skip without FASTSETS_DATA."""
    if not os.environ.get("FASTSETS_DATA"):
        pytest.skip("FASTSETS_DATA is not set")
    return Path(os.environ["FASTSETS_DATA"])
