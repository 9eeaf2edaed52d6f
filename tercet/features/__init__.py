"""From a table of numbers, a table of texts or a folder of images to the features of the items in some answers."""

from tercet.features.matching import attach_features
from tercet.features.sources import compute_features, read_features
from tercet.features.tables import write_features

__all__ = ["attach_features", "compute_features", "read_features", "write_features"]
