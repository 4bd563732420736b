import pytest
from PIL import Image


@pytest.fixture(scope="session")
def portrait(data):
    """A whole person in plain view, with both hands and the face showing."""
    return Image.open(data / "photos" / "icon-22097467bffc92d4a5c4246f7d4edb75.png").convert("RGB")
