"""Loads the extension (native/extension/), which lies beside the library. core.pyi describes it."""

import importlib.util
import os
import sys

from luatorch._locations import native_library

_library = native_library()
_path = os.path.join(os.path.dirname(_library), "core.abi3.so")
_spec = importlib.util.spec_from_file_location(__name__, _path)
sys.modules[__name__] = _extension = importlib.util.module_from_spec(_spec)
_extension.open_library(os.fsencode(_library))
