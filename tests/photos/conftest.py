import numpy as np
import pytest
from PIL import Image

from tests.photos.tiny_models import write_tiny_models


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    return write_tiny_models(tmp_path_factory.mktemp("models"))


@pytest.fixture
def photo():
    """120 × 80 pixels of coloured blotches."""
    blotches = np.random.default_rng(0).integers(0, 256, (8, 12, 3), dtype=np.uint8)
    return Image.fromarray(blotches).resize((120, 80))
