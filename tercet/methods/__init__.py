"""The ways to fit answers. Each has a module of its name, and a line in `tercet.catalogue`.

The command, the site's forms, the API, the archive and the methods text all read this registry.
"""

from importlib import import_module

from tercet.catalogue import METHOD_PURPOSES
from tercet.methods.base import Method

__all__ = ["METHODS", "SETTINGS", "Method"]

METHODS: dict[str, Method] = {name: import_module(f"tercet.methods.{name}").METHOD for name in METHOD_PURPOSES}
SETTINGS = {setting.name: setting for method in METHODS.values() for setting in method.settings}
