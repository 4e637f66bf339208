"""A room imports only the rooms on the lines before its own."""

import ast
from pathlib import Path

PACKAGE = Path(__file__).parents[1] / "luatorch"
PYTHON_LAYERS = """
    _locations
    _native
    _distributed _files _ops
    _autograd _device _rocks
    _tensor
    _lua autograd cuda distributed linalg
    _files.t7 _help _lua.autograd _repl
    _debugging _notebook nn utils
    _files.checkpoint optim vision
    _convert _lua.services
    _cli
    __init__ __main__
"""


def levels(layers):
    return {room: n for n, line in enumerate(layers.splitlines()) for room in line.split()}


def room_of(parts, rooms):
    """The longest listed name that the dotted name starts with."""
    names = (".".join(parts[:count]) for count in range(len(parts), 0, -1))
    return next((name for name in names if name in rooms), None)


def imported(node):
    """The dotted names that are imported at run time, also inside functions."""
    if isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        yield from (f"{node.module}.{alias.name}" for alias in node.names)
    elif not (isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING"):
        for child in ast.iter_child_nodes(node):
            yield from imported(child)


def test_python_imports_point_one_way():
    rooms, upward = levels(PYTHON_LAYERS), []
    for path in PACKAGE.rglob("*.py"):
        own = room_of(path.relative_to(PACKAGE).with_suffix("").parts, rooms)
        for name in imported(ast.parse(path.read_text())):
            package, *parts = name.split(".")
            if package == "luatorch" and parts != ["__version__"]:
                room = room_of(parts or ["__init__"], rooms)
                if room != own and rooms[room] >= rooms[own]:
                    upward.append(f"{path} imports {name}")
    assert upward == []
