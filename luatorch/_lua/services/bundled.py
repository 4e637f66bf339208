"""Finds the files that we ship: the Lua packages and the C header."""

import os

from luatorch._locations import INCLUDE_FOLDER, LUA_FOLDER, rocks_tree


def modules_below(package: str) -> str:
    """The module names in the package's subfolders, such as 'nn.base.Module', space-separated."""
    root = os.path.join(LUA_FOLDER, package)
    return " ".join(
        f"{package}.{folder}.{file.removesuffix('.lua')}"
        for folder in sorted(os.listdir(root))
        if os.path.isdir(os.path.join(root, folder))
        for file in sorted(os.listdir(os.path.join(root, folder)))
        if file.endswith(".lua")
    )


def include_folder() -> str:
    """The folder of luatorch.h."""
    return INCLUDE_FOLDER


EXPORTS = {
    "rocks_tree": rocks_tree,
    "include_folder": include_folder,
    "modules_below": modules_below,
}
