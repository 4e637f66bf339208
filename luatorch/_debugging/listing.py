"""Lines of the user's Lua files."""

import os
from pathlib import Path


class Sources:
    """Finds files by the names that Lua loaded them under, even after the script changes folder."""

    def __init__(self) -> None:
        self._first_folder = os.getcwd()

    def lines(self, name: str) -> list[str]:
        """Nothing for a chunk that is not a file."""
        for path in (Path(self._first_folder, name), Path(name)):
            if os.path.isfile(path):
                lines = path.read_bytes().splitlines()
                return [line.decode("utf-8-sig", "replace").expandtabs(4) for line in lines]
        return []
