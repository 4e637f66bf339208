"""Lets lua/torch/init.lua ask for the declared ops, once its classes exist."""

import functools
from typing import Any

from luatorch._lua.bridge import Bridge
from luatorch._lua.registry import register_declarations


def exports(bridge: Bridge) -> dict[str, Any]:
    return {"register": functools.partial(register_declarations, bridge)}
