"""The kernels' device versions, a family to a file."""

import importlib
import pkgutil

from luatorch._device.table import Entries
from luatorch._native import door


def serve() -> None:
    for family in pkgutil.iter_modules(__path__):
        importlib.import_module(f"{__name__}.{family.name}")
    door.serve_devices(Entries())
