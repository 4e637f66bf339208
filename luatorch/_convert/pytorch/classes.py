"""Writes the classes of a file. Modules that differ only in numbers share one, with parameters."""

import collections
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from luatorch._convert.pytorch import names
from luatorch._convert.pytorch.expressions import literal, type_name
from luatorch._convert.pytorch.modules import Argument, Module

_MOST_PARAMETERS = 6
_INDENT = "    "


@dataclass(eq=False)
class Class:
    example: Module
    name: str = ""
    parameters: dict[Argument, str] = field(default_factory=dict)  # for the example's numbers


def _is_number(argument: Argument) -> bool:
    return type(argument.value) in (int, float, tuple)


def _arguments(module: Module) -> Iterator[Argument]:
    """Those that its class spells out: not those inside the other classes that it uses."""
    for member in module.members.values():
        yield from member.arguments
        if not member.is_own:
            yield from _arguments(member)


def _pattern(module: Module) -> Any:
    """Everything about it but its numbers."""
    arguments = tuple((x.name, None if _is_number(x) else x.value) for x in module.arguments)
    if module.definition:
        return module.definition, arguments
    types = tuple(x.dtype for x in module.tensors.values())
    members = tuple((name, _pattern(member)) for name, member in module.members.items())
    return module.callee, arguments, types, module.frozen, members, tuple(module.forward or ())


def _parameter_names(uses: list[list[Argument]]) -> list[str]:
    """For parameters that are used as these arguments."""
    chosen = []
    for arguments in uses:
        roles = {argument.name for argument in arguments}
        is_both = arguments[0].name == "in_channels" and "out_channels" in roles
        chosen.append(
            "channels" if is_both else "dilation" if "dilation" in roles else arguments[0].name
        )
    outer = [i for i, name in enumerate(chosen) if name == "out_channels"]
    for i in outer if "channels" in chosen else outer[:-1]:
        chosen[i] = "mid_channels"
    return names.distinct(chosen)


def _shared_class(modules: list[Module]) -> Class | None:
    rows = [list(_arguments(module)) for module in modules]
    columns: dict[tuple[Any, ...], list[Argument]] = collections.defaultdict(list)
    for column in zip(*rows, strict=True):
        if len(set(values := tuple(argument.value for argument in column))) > 1:
            columns[values].append(column[0])
    if len(columns) > _MOST_PARAMETERS:
        return None
    definition, labels = Class(modules[0]), _parameter_names(list(columns.values()))
    for label, (values, arguments) in zip(labels, columns.items(), strict=True):
        definition.parameters |= dict.fromkeys(arguments, label)
        for module, value in zip(modules, values, strict=True):
            module.arguments.append(Argument(label, value, positional=False))
    for module in modules:
        module.definition = definition
        for argument in module.arguments:
            if not argument.name.rstrip("0123456789").endswith(("channels", "features")):
                break
            argument.positional = True
    return definition


def _height(module: Module) -> int:
    return module.is_own + max(map(_height, module.members.values()), default=0)


def classes_of(root: Module) -> list[Class]:
    """Those that `root` needs, each after the ones that it uses."""
    own, classes = [module for _, module in root.walk() if module.is_own], []
    heights = {module: _height(module) for module in own}
    for height in sorted(set(heights.values())):
        families = collections.defaultdict(list)
        for module in own:
            if heights[module] == height:
                families[_pattern(module)].append(module)
        for family in families.values():
            if shared := _shared_class(family):
                classes.append(shared)
                continue
            twins = collections.defaultdict(list)
            for module in family:
                twins[tuple(argument.value for argument in _arguments(module))].append(module)
            classes += filter(None, map(_shared_class, twins.values()))
    for definition, name in zip(
        classes, names.distinct([x.example.callee for x in classes]), strict=True
    ):
        definition.name = name
    return classes


def _listed(head: str, modules: Any, parameters: dict[Argument, str]) -> list[str]:
    lines = [f"{head}("]
    for module in modules:
        *first, last = _construction(module, parameters)
        lines += [_INDENT + line for line in (*first, f"{last},")]
    return [*lines, ")"]


def _construction(module: Module, parameters: dict[Argument, str]) -> list[str]:
    if module.callee == "nn.Sequential":
        return _listed(module.callee, module.members.values(), parameters)
    parts = []
    for argument in module.arguments:
        value = parameters.get(argument) or literal(argument.value).code
        if argument in parameters or not argument.is_default:
            parts.append(value if argument.positional else f"{argument.name}={value}")
    if "" in module.tensors:
        tensor = module.tensors[""]
        parts = (parts or ["()"]) + [f"dtype=torch.{type_name(tensor)}"] * (
            tensor.dtype.kind != "f"
        )
        zeros = f"torch.zeros({', '.join(parts)})"
        parts = [zeros, *["requires_grad=False"] * module.frozen]
        return [zeros if module.callee == "buffer" else f"nn.Parameter({', '.join(parts)})"]
    callee = module.definition.name if module.definition else module.callee
    return [f"{callee}({', '.join(parts)})" + ".requires_grad_(False)" * module.frozen]


def _assignment(name: str, module: Module, parameters: dict[Argument, str]) -> list[str]:
    first, *rest = _construction(module, parameters)
    if module.callee == "buffer":
        return [f'self.register_buffer("{name}", {first})']
    return [f"self.{name} = {first}", *rest]


def lines_of(definition: Class, more: list[str]) -> list[str]:
    """A class, with `more` at the end of its `__init__`."""
    module, parameters = definition.example, definition.parameters
    if "0" in module.members:
        body = _listed("super().__init__", module.members.values(), parameters)
    else:
        body = ["super().__init__()"]
        for name, member in module.members.items():
            body += _assignment(name, member, parameters)
    signature = ", ".join(["self", *dict.fromkeys(parameters.values())])
    methods = [f"def __init__({signature}):", *(_INDENT + line for line in body + more), ""]
    methods = (methods if module.members else []) + (module.forward or [])
    is_chain = not module.forward or "super().forward" in module.forward[-1]
    lines = [f"class {definition.name}({'nn.Sequential' if is_chain else 'nn.Module'}):"]
    return "\n".join(lines + [(_INDENT + line).rstrip() for line in methods]).rstrip().split("\n")
