"""Where the native library and the Lua packages are, in an installation or a checkout."""

import os
import site
import sys

_PACKAGE = os.path.dirname(os.path.abspath(__file__))
_CHECKOUT = os.path.dirname(_PACKAGE)
_LIBRARY = "libluatorch.so"


def _bundled_or(name: str, in_checkout: str) -> str:
    bundled = os.path.join(_PACKAGE, "_lib", name)
    return bundled if os.path.isdir(bundled) else os.path.join(_CHECKOUT, in_checkout)


LUA_FOLDER = _bundled_or("lua", "lua")
INCLUDE_FOLDER = _bundled_or("include", "native/include")
CMAKE_FOLDER = _bundled_or("cmake", "native/th/cmake")


def rocks_tree() -> str:
    """Where LuaRocks installs: LUATORCH_ROCKS, or a folder of the environment that we are in."""
    if chosen := os.environ.get("LUATORCH_ROCKS"):
        return os.path.abspath(chosen)
    for_user = site.ENABLE_USER_SITE and os.path.dirname(_PACKAGE) == site.getusersitepackages()
    return os.path.join(site.getuserbase() if for_user else sys.prefix, "share", "luatorch-rocks")


def native_library() -> str:
    """The path of the shared library. LUATORCH_LIBRARY names another build of it."""
    if chosen := os.environ.get("LUATORCH_LIBRARY"):
        return os.path.abspath(chosen)
    folders = [os.path.join(_PACKAGE, "_lib"), os.path.join(_CHECKOUT, "build", "native")]
    # Python started in a checkout imports the checkout, whose library may be an installed one.
    folders += [os.path.join(entry, "luatorch", "_lib") for entry in sys.path]
    for folder in folders:
        if os.path.isfile(path := os.path.join(folder, _LIBRARY)):
            return os.path.abspath(path)
    raise ImportError(f"luatorch's {_LIBRARY} is not built: run `pip install .` or `make`")
