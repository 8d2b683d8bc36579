"""All that a model of your own needs to import. docs/own-models.md describes it; jobs/my_model.py is an example."""

from binvqa.datasets.scenes import Scenes
from binvqa.models.model import Context
from binvqa.models.network import Network, Reader
from binvqa.models.settings import Need, NetworkSettings
from binvqa.models.training import Batch
from binvqa.scenes.features import feature_matrix, feature_width

__all__ = [
    "Batch",
    "Context",
    "Need",
    "Network",
    "NetworkSettings",
    "Reader",
    "Scenes",
    "feature_matrix",
    "feature_width",
]
