import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def data():
    """The folder of test photos, people and training assets."""
    if not os.environ.get("HILO_TEST_DATA"):
        pytest.skip("HILO_TEST_DATA is not set")
    return Path(os.environ["HILO_TEST_DATA"])
