"""The notation for one overload of an op. docs/extending.md describes it."""

import re
from dataclasses import dataclass, replace
from typing import Literal

from luatorch._native.elements import FLOATS, ElementType

Style = Literal["function", "method"]

_PARAMETER = re.compile(
    r"(?P<role>[*!+]?)(?P<name>\w+)(?::\s*(?P<kind>[\w|]+))?(?:~(?P<dims>\d)D)?"
    r"(?:\s*=\s*(?P<default>\S+))?"
)
_FORM = re.compile(
    r"(?:(?P<only>function|method) )?\((?P<parameters>[^()]*)\)"
    r"(?: -> (?P<target>[\w.]+)(?:\((?P<arguments>[^()]*)\))?)?"
)
NUMBERS = ("real", "accreal", "double", "long", "int", "index")


@dataclass(frozen=True)
class Parameter:
    name: str
    kind: str
    role: str  # "*" a result that may be given, "!" one that must be, "+" a new one, or ""
    dims: int | None
    default: str | None

    @property
    def optional(self) -> bool:
        return self.role == "*" or self.default is not None or self.kind == "Generator"

    @property
    def is_object(self) -> bool:
        return self.kind.endswith(("Tensor", "Storage"))

    def class_name(self, element: ElementType) -> str:
        return element.name + self.kind if self.kind in ("Tensor", "Storage") else self.kind

    def describe(self, element: ElementType) -> str:
        """The parameter as "expected arguments" spells it."""
        text = {
            "real": element.c_name,
            "accreal": "double" if element in FLOATS else "long",
            "sizes": "(LongStorage | dim1 [dim2...])",
            "tensors": f"{{{element.name}Tensor+}}",
        }.get(self.kind, f"({self.kind})" if "|" in self.kind else self.class_name(element))
        if self.dims:
            text += f"~{self.dims}D"
        if self.role:
            text = f"*{text}*"
        return f"[{text}]" if self.optional else text


@dataclass(frozen=True)
class Form:
    parameters: tuple[Parameter, ...]
    target: str | None  # a kernel, a "module.function" in lua/torch, or the op's Python function
    arguments: tuple[str, ...]
    only: str | None

    @property
    def given(self) -> list[Parameter]:
        """The parameters that a caller can pass."""
        return [parameter for parameter in self.parameters if parameter.role != "+"]

    @property
    def results(self) -> list[Parameter]:
        return [parameter for parameter in self.parameters if parameter.role]

    def describe(self, element: ElementType) -> str:
        return " ".join(parameter.describe(element) for parameter in self.given)

    def as_called(self, style: Style, in_place: bool) -> "Form":
        """An in-place method must be given its result; only there may an input default to it."""
        method = style == "method" and in_place
        results = {parameter.name for parameter in self.results}
        parameters = list(self.parameters)
        for position, parameter in enumerate(parameters):
            if method and position == 0 and parameter.role == "*":
                parameters[position] = replace(parameter, role="!")
            if not method and parameter.default in results:
                parameters[position] = replace(parameter, default=None)
        return replace(self, parameters=tuple(parameters))


def _split(text: str) -> list[str]:
    return [part.strip() for part in text.split(",") if part.strip()]


def _parse_parameter(text: str) -> Parameter:
    match = _PARAMETER.fullmatch(text)
    if not match:
        raise ValueError(f"cannot read the parameter {text!r}")
    dims = int(match["dims"]) if match["dims"] else None
    return Parameter(
        match["name"], match["kind"] or "Tensor", match["role"], dims, match["default"]
    )


def parse(text: str) -> Form:
    match = _FORM.fullmatch(text)
    if not match:
        raise ValueError(f"cannot read the form {text!r}")
    parameters = tuple(map(_parse_parameter, _split(match["parameters"])))
    listed = match["arguments"]
    arguments = [p.name for p in parameters] if listed is None else _split(listed)
    return Form(parameters, match["target"], tuple(arguments), match["only"])
