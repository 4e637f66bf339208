"""Decides what each layer becomes: a stock module, a Sequential, a class, or lines of code."""

import collections
import functools
import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from luatorch._convert.graph.nodes import Graph, Node, Scope, nodes_in
from luatorch._convert.pytorch import forward, names
from luatorch._convert.pytorch.forward import Step
from luatorch._convert.pytorch.modules import (
    Argument,
    Module,
    holder,
    stateful_module,
    stock_module,
)

_SEQUENCES = ("nn.Sequential", "nn.gModule")
_SHORTEST_RUN = 3  # of layers in a forward method that are worth a Sequential
_FEW_OPERATIONS = 3


@dataclass(eq=False)
class Group:
    """The nodes of one call of a layer, with a group for each layer inside it."""

    scope: Scope
    items: list["Node | Group"]

    @functools.cached_property
    def nodes(self) -> list[Node]:
        return [node for item in self.items for node in _nodes(item)]

    @functools.cached_property
    def has_tensors(self) -> bool:
        return any(x.op == "tensor" for node in self.nodes for x in node.operands)


Item = Node | Group


def _nodes(item: Item) -> list[Node]:
    return item.nodes if isinstance(item, Group) else [item]


def _grouped(graph: Graph) -> Group:
    groups = {graph.root: Group(graph.root, [])}

    def group_of(scope: Scope) -> Group:
        if scope not in groups:
            groups[scope] = Group(scope, [])
            group_of(scope.parent or graph.root).items.append(groups[scope])
        return groups[scope]

    for node in graph.nodes:
        if node.op not in ("input", "tensor"):
            group_of(node.scope).items.append(node)
    return groups[graph.root]


def _tuples(structure: Any) -> Any:
    if isinstance(structure, dict):
        return {key: _tuples(item) for key, item in structure.items()}
    return tuple(map(_tuples, structure)) if isinstance(structure, list) else structure


def _given_name(group: Group) -> str | None:
    scope = group.scope
    text = scope.name or (scope.key if isinstance(scope.key, str) else None)
    inner = group.items[0] if len(group.items) == 1 else None
    return (
        names.identifier(text, "layer")
        if text
        else _given_name(inner)
        if isinstance(inner, Group)
        else None
    )


def _class_name(group: Group) -> str:
    scope, last = group.scope, [x.scope.stock for x in group.items[-2:] if isinstance(x, Group)]
    if scope.kind not in _SEQUENCES:
        return names.class_name(scope.kind)
    return "Residual" if "nn.CAddTable" in last else "Block"


class Structure:
    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._users: dict[Node, list[Node | None]] = collections.defaultdict(list)
        for node in graph.nodes:
            for operand in node.operands:
                self._users[operand].append(node)
        for node in nodes_in(graph.output):
            self._users[node].append(None)
        self.lua_layers: list[Node] = []
        self._ends = functools.cache(self._find_ends)

    def _find_ends(self, item: Item) -> tuple[list[Node], list[Node]]:
        """What comes in from outside, and what is used outside: first those that Lua passed."""
        inside = dict.fromkeys(_nodes(item))
        inputs = dict.fromkeys(
            x for node in inside for x in node.operands if x not in inside and x.op != "tensor"
        )
        outputs = dict.fromkeys(
            x for x in inside if any(user not in inside for user in self._users[x])
        )
        if isinstance(item, Group):
            inputs = dict.fromkeys(x for x in item.scope.arguments if x in inputs) | inputs
            outputs = dict.fromkeys(x for x in item.scope.results if x in outputs) | outputs
        return list(inputs), list(outputs)

    def _is_link(self, item: Item) -> bool:
        """Whether it can be a member of a Sequential."""
        inputs, outputs = self._ends(item)
        is_simple = len(inputs) == len(outputs) == 1 and not inputs[0].is_size
        return is_simple and (isinstance(item, Group) or stock_module(item) is not None)

    def _follows(self, first: Item, second: Item) -> bool:
        if not (self._is_link(first) and self._is_link(second)):
            return False
        (value,), inside = self._ends(first)[1], set(_nodes(second))
        return self._ends(second)[0] == [value] and all(
            x in inside for x in self._users[value] if x not in _nodes(first)
        )

    def _dissolves(self, group: Group) -> bool:
        """Whether it reads better as lines of a class around it than as a module."""
        scope = group.scope
        if not scope.stock and not any(isinstance(item, Node) for item in group.items):
            return len(group.items) == 1 and not self._is_link(group)
        if not scope.stock or scope.stock in _SEQUENCES:
            count = sum(node.op != "item" and not node.is_size for node in group.nodes)
            is_small = count <= _FEW_OPERATIONS and not group.has_tensors
            return len(group.items) == 1 if not scope.stock else len(group.items) == 1 or is_small
        return True

    def _is_ready(self, item: Item) -> bool:
        """Whether it is a module without a class made just for the purpose."""
        if isinstance(item, Node) or len(item.nodes) == 1:
            return stock_module(_nodes(item)[0]) is not None or not item.scope.stock
        return item.has_tensors or not self._dissolves(item)

    def _is_chain(self, items: Sequence[Item]) -> bool:
        links = all(itertools.starmap(self._follows, itertools.pairwise(items)))
        return (
            links and self._is_link(items[0]) and 2 * sum(map(self._is_ready, items)) > len(items)
        )

    def _sequential(self, items: Sequence[Item], kind: str) -> Module:
        members = [self._module(item) for item in items]
        given = [_given_name(item) if isinstance(item, Group) else None for item in items]
        if not any(given):
            return Module(
                "nn.Sequential", "layers", members={str(i): x for i, x in enumerate(members)}
            )
        keys = names.distinct([name or x.noun for name, x in zip(given, members, strict=True)])
        return Module(kind, "layers", members=dict(zip(keys, members, strict=True)), is_own=True)

    def _module(self, item: Item, kind: str | None = None) -> Module:
        if len(_nodes(item)) == 1 and (module := stock_module(_nodes(item)[0])):
            return module
        assert isinstance(item, Group)
        if len(item.items) == 1 and isinstance(item.items[0], Group):
            return self._module(
                item.items[0], kind or (None if item.scope.stock else _class_name(item))
            )
        kind = kind or _class_name(item)
        if self._is_chain(item.items):
            return self._sequential(item.items, kind)
        inputs, outputs = self._ends(item)
        return self._class(kind, item.items, inputs, tuple(outputs) if outputs[1:] else outputs[0])

    def _dissolved(
        self, items: Sequence[Item], name: str | None
    ) -> Iterator[tuple[Item, str | None]]:
        """The items of a class, each with the name that it inherits."""
        for item in items:
            own = _given_name(item) if isinstance(item, Group) else None
            if isinstance(item, Group) and self._dissolves(item):
                yield from self._dissolved(item.items, own or (name if len(items) == 1 else None))
            else:
                yield item, own or (name if isinstance(item, Node) or len(items) == 1 else None)

    def _runs(self, items: Sequence[Item]) -> Iterator[tuple[Item, str | None]]:
        """The same, with each long run of unnamed modules as one group."""
        runs: list[list[tuple[Item, str | None]]] = []
        for item, name in self._dissolved(items, None):
            last, last_name = runs[-1][-1] if runs else (None, None)
            if last and not (name or last_name) and self._follows(last, item):
                runs[-1].append((item, name))
            else:
                runs.append([(item, name)])
        for run in runs:
            members = [item for item, _ in run]
            learning = sum(Group(self._graph.root, [item]).has_tensors for item in members)
            if len(run) >= _SHORTEST_RUN and learning > 1 and self._is_chain(members):
                yield Group(Scope(None, "nn.Sequential", "nn.Sequential"), members), None
            else:
                yield from run

    def _step(self, item: Item) -> tuple[Step, Module | None]:
        if isinstance(item, Group):
            inputs, outputs = self._ends(item)
            return Step(inputs, [*outputs], unpacks=len(outputs) > 1), self._module(item)
        step = Step(item.operands, [item], item, unpacks=item.dtype == object)
        if step.unpacks:
            used = {user.arguments[1]: user for user in self._users[item] if user}
            step.outputs = [used.get(position) for position in range(item.options.get("count", 2))]
        module = stateful_module(item)
        if module:
            step.node, step.inputs = (
                None,
                [x for x in step.inputs if x not in module.tensors.values()],
            )
        elif item.op == "layer":
            self.lua_layers.append(item)
            number = Argument("number", len(self.lua_layers) - 1, True)
            step.node, module = (
                None,
                Module("LuaLayer", names.snake_case(item.scope.kind), [number]),
            )
        return step, module

    def _class(self, kind: str, items: Sequence[Item], inputs: list[Any], returned: Any) -> Module:
        steps, wanted = [], dict[Any, tuple[str, Module]]()
        keys: dict[Step | Node, Any] = {}

        def want(user: Step | Node, module: Module, name: str) -> None:
            is_shared = any(member.tensors for _, member in module.walk())
            keys[user] = module.identity if is_shared else user
            wanted.setdefault(keys[user], (name, module))

        for item, name in self._runs(items):
            if isinstance(item, Node) and item.op == "item":
                continue
            step, module = self._step(item)
            steps.append(step)
            if module:
                is_branch = module.noun in ("layers", "block") and _is_branch(item)
                want(step, module, name or ("branch" if is_branch else module.noun))
            for x in (x for x in step.inputs if x.op == "tensor"):
                noun = names.identifier(x.name or "", "constant")
                want(x, holder(x), f"{name}_{noun}" if name else noun)
        for x in (x for x in nodes_in(returned) if x.op == "tensor"):
            want(x, holder(x), names.identifier(x.name or "", "constant"))
        attributes = dict(
            zip(wanted, names.distinct([name for name, _ in wanted.values()]), strict=True)
        )
        for step in steps:
            step.attribute = attributes.get(keys.get(step), "")
        held = {x: f"self.{attributes[key]}" for x, key in keys.items() if isinstance(x, Node)}
        lines = forward.method(inputs, steps, returned, held, named=kind == "Net")
        members = {attributes[key]: module for key, (_, module) in wanted.items()}
        return Module(kind, names.snake_case(kind), members=members, forward=lines, is_own=True)

    def root(self) -> Module:
        """The class `Net`."""
        graph, group = self._graph, _grouped(self._graph)
        while len(group.items) == 1 and isinstance(group.items[0], Group):
            group = group.items[0]
        inputs, outputs = self._ends(group)
        if inputs == graph.inputs and outputs == [graph.output] and self._is_chain(group.items):
            module = self._sequential(group.items, "Net")
            module.callee, module.is_own = "Net", True
            return module
        return self._class("Net", group.items, graph.inputs, _tuples(graph.output))


def _is_branch(item: Item) -> bool:
    parent = item.scope.parent
    return parent is not None and parent.stock not in (*_SEQUENCES, None)
