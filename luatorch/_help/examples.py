"""Shapes and an example for the names that programs use most. They are kept in examples.toml."""

import tomllib
from importlib import resources
from typing import NamedTuple


class Usage(NamedTuple):
    shapes: str
    example: str

    @property
    def parts(self) -> list[tuple[str, str]]:
        return [("Shapes", self.shapes), ("Example", self.example)]


BY_NAME = {
    name: Usage(entry["shapes"].strip(), entry["example"].strip())
    for name, entry in tomllib.loads(
        resources.files(__package__).joinpath("examples.toml").read_text("utf-8")
    ).items()
}
