"""A part of the Python package imports only the parts on the lines before its own."""

import ast
from pathlib import Path

PACKAGE = Path(__file__).parents[1] / "luatorch"
LAYERS = """
    _atomic _files
    _native
    _distributed _ops
    _autograd
    _tensor
    _lua autograd cuda distributed linalg
    _help _lua_autograd _plotting _repl _t7
    nn utils
    _checkpoint optim vision
    _convert _packages
    _cli
    __init__ __main__
"""
LEVELS = {part: n for n, line in enumerate(LAYERS.splitlines()) for part in line.split()}


def imported(node):
    """The dotted names that are imported at run time, also inside functions."""
    if isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        yield from (f"{node.module}.{alias.name}" for alias in node.names)
    elif not (isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING"):
        for child in ast.iter_child_nodes(node):
            yield from imported(child)


def test_imports_point_one_way():
    upward = []
    for path in PACKAGE.rglob("*.py"):
        own = path.relative_to(PACKAGE).parts[0].removesuffix(".py")
        for name in imported(ast.parse(path.read_text())):
            package, part, *_ = *name.split("."), "__init__"
            if package == "luatorch" and part not in (own, "__version__"):
                upward += [f"{path} imports {name}"] * (LEVELS[part] >= LEVELS[own])
    assert upward == []
