"""The ways to fit answers. Each has a module, and a line here.

The command, the site's forms, the API, the archive and the methods text all read this registry.
"""

from tercet.methods import (
    ckl,
    distances,
    gnmds,
    map_distances,
    mixture,
    mvte,
    personal,
    reliability,
    soe,
    sparse,
    tspte,
    tste,
)
from tercet.methods.base import Method

__all__ = ["METHODS", "SETTINGS", "Method"]

_MODULES = (tspte, tste, reliability, distances, mvte, mixture, soe, ckl, gnmds, sparse, personal, map_distances)
METHODS: dict[str, Method] = {module.METHOD.name: module.METHOD for module in _MODULES}
SETTINGS = {setting.name: setting for method in METHODS.values() for setting in method.settings}
