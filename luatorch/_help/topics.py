"""The signatures and description of anything that Lua code can name."""

import inspect
import itertools
import os
import re
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from luatorch._help import comments, examples
from luatorch._lua.objects import LuaObject
from luatorch._native.elements import ALL, NUMERIC
from luatorch._ops import TABLES
from luatorch._ops.declare import Op, OpTable
from luatorch._ops.forms import Form, Parameter

WIDTH = 100

# Plain words for the kinds of the declarations.
_KINDS = {
    **dict.fromkeys(("real", "accreal", "double"), "number"),
    **dict.fromkeys(("long", "int"), "integer"),
    "AnyTensor": "tensor of any type",
    "AnyStorage": "storage of any type",
    "tensors": "list of tensors",
}


@dataclass
class Topic:
    name: str
    signatures: list[str]
    description: str
    notes: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        notes = [textwrap.fill(note, WIDTH - 20, subsequent_indent="  ") for note in self.notes]
        parts = ["\n".join(self.signatures), self.description]
        if usage := examples.BY_NAME.get(self.name):
            parts += [f"{title}:\n{textwrap.indent(text, '  ')}" for title, text in usage.parts]
        parts += notes
        return "\n\n".join(filter(None, parts))


def _kind(parameter: Parameter) -> str:
    if "|" in parameter.kind:
        return " or ".join(f"'{letter}'" for letter in parameter.kind.split("|"))
    kind = _KINDS.get(parameter.kind, parameter.kind)
    if not parameter.dims:
        return kind
    shape = {1: "vector", 2: "matrix"}.get(parameter.dims, f"tensor of {parameter.dims} dimensions")
    return shape if kind == "Tensor" else f"{kind} ({shape})"


def _spelling(parameter: Parameter) -> str:
    text = parameter.name
    if parameter.kind in ("sizes", "integers", "rest"):
        text += "..."
    elif parameter.kind not in ("Tensor", "any") or parameter.dims:
        text += f": {_kind(parameter)}"
    if parameter.default not in (None, "nil"):
        text += f" = {parameter.default!r}" if "|" in parameter.kind else f" = {parameter.default}"
    return f"[{text}]" if parameter.optional else text


def _listed(parameters: list[Parameter]) -> str:
    return ", ".join(map(_spelling, parameters))


def _method_signatures(op: Op, form: Form) -> Iterator[str]:
    receiver, *others = form.given
    if receiver.role == "*" and others:  # the first input can be the receiver
        receiver, *others = others
    if others and others[0].default == receiver.name:  # in place, or from another tensor
        yield f"{others[0].name}:{op.name}({_listed(others[1:])})"
        others[0] = replace(others[0], default=None)
    yield f"{receiver.name}:{op.name}({_listed(others)})"


def of_op(op: Op, table: OpTable) -> Topic:
    signatures: list[str] = []
    if "function" in op.styles:
        signatures += (f"torch.{op.name}({_listed(form.given)})" for form in op.forms("function"))
    if "method" in op.styles:
        for form in op.forms("method"):
            signatures += _method_signatures(op, form) if form.given else ()
    name = f"torch.{op.name}" if "function" in op.styles else f"{table.owner}:{op.name}"
    topic = Topic(name, list(dict.fromkeys(signatures)), inspect.cleandoc(op.doc))
    if set(op.types) not in (set(NUMERIC), set(ALL)):
        topic.notes.append(f"Types: {', '.join(element.name for element in op.types)}.")
    return topic


def _declared(installed_as: str) -> Iterator[Topic]:
    """For 'torch.add', 'torch.FloatTensor.add' and the like."""
    owner = "Storage" if "Storage." in installed_as else "Tensor"
    name = installed_as.rpartition(".")[2]
    return (of_op(table[name], table) for table in TABLES if table.owner == owner and name in table)


def _of_python(name: str, value: Any) -> Topic:
    try:
        parameters = list(inspect.signature(value).parameters.values())
    except (TypeError, ValueError):
        return Topic(name, [f"{name}(...)"], inspect.getdoc(value) or "")
    names = [
        "..." if parameter.kind is parameter.VAR_POSITIONAL else parameter.name
        for parameter in parameters
        if parameter.name != "self" and not parameter.name.startswith("_")
    ]
    return Topic(name, [f"{name}({', '.join(names)})"], inspect.getdoc(value) or "")


def _comment(name: str, facts: dict[str, Any]) -> str:
    text = comments.for_name(name)
    if path := facts.get("file"):
        text = text or comments.above(path, facts["line"])
        if os.path.basename(path) == re.split("[.:]", name)[-1] + ".lua":
            text = text or comments.heading(path)
    return text


def _split_signatures(text: str) -> tuple[list[str], str]:
    """A comment may open with signatures, and the last may be the subject of a sentence."""
    signatures = []
    while opening := re.match(r"\w+[.:][\w.:]+(?=[({])", text):
        depths = itertools.accumulate((c in "({") - (c in ")}") for c in text[opening.end() :])
        end = (
            opening.end() + 1 + next((i for i, depth in enumerate(depths) if not depth), len(text))
        )
        signatures.append(text[:end])
        text = re.sub(r"^[,:]?\s*(?:(?:and|or)\s+(?=\w+\.\w+\())?", "", text[end:])
    return signatures, text[:1].upper() + text[1:] if re.match(r"[a-z]+s ", text) else text


def _of_lua(name: str, facts: dict[str, Any]) -> Topic:
    signatures, description = _split_signatures(_comment(name, facts))
    if facts["kind"] == "function" and "parameters" not in facts:
        description = description or "Built into LuaJIT, or defined by a C module."
    if not signatures:
        parameters = facts.get("parameters", ["..."])
        if facts["kind"] == "class" or ":" in name:
            parameters = [parameter for parameter in parameters if parameter != "self"]
        signatures.append(f"{name}({', '.join(parameters)})")
    return Topic(name, signatures, description)


def of_subject(subject: LuaObject) -> Topic:
    """From what lua/luatorch/repl/subjects.lua has found out about a value."""
    facts = subject.to_python()
    kind, name = facts["kind"], facts.get("name") or facts["kind"]
    members = ", ".join(member for member in facts.get("members", ()) if member[0] != "_")
    if kind == "package":
        return Topic(name, [name], "", [f"Members: {members or 'none'}."])
    if kind not in ("function", "class"):
        return Topic(name, [], f"{facts.get('name', 'That')} is a {kind}.")
    if declared := list(_declared(facts.get("declared", ""))):
        topic = declared[0]
        for other in declared[1:]:
            topic.signatures += [s for s in other.signatures if s not in topic.signatures]
        return topic
    topic = _of_python(name, facts["python"]) if "python" in facts else _of_lua(name, facts)
    if kind == "class":
        generic = re.sub(r"^torch\.[A-Z][a-z]+(?=Tensor$|Storage$)", "torch.", name)
        if not topic.description and generic != name:
            topic = _of_lua(generic, facts)
        topic.notes += [f"Inherits from {facts['parent']}."] if "parent" in facts else []
        topic.notes += [f"Methods: {members}."] if members else []
    return topic
