import os
from pathlib import Path

import pytest

if "PYTEST_XDIST_WORKER" in os.environ:  # Each worker has one core, on which torch's threads would spin.
    os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"


@pytest.fixture(scope="session")
def data():
    """The folder of test photos, people and training assets."""
    if not os.environ.get("HILO_TEST_DATA"):
        pytest.skip("HILO_TEST_DATA is not set")
    return Path(os.environ["HILO_TEST_DATA"])


@pytest.fixture(scope="session")
def example_fit():
    from hilo_core import pipeline

    return pipeline.fit(Path(__file__).parents[1] / "examples" / "person.png")


@pytest.fixture(scope="session")
def example_avatar(example_fit):
    from hilo_core import Settings, pipeline

    return pipeline.build(example_fit, Settings(quality="draft"))
