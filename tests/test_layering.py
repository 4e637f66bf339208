"""A room imports only the rooms on the lines before its own. Python modules form no circle."""

import ast
import graphlib
import re
from pathlib import Path

PACKAGE = Path(__file__).parents[1] / "luatorch"
LUA = PACKAGE.parent / "lua"
PYTHON_LAYERS = """
    _locations
    _native
    _distributed _files _ops
    _autograd _device _rocks
    _tensor
    _lua autograd cuda distributed linalg
    _files.t7 accelerator backends _help _lua.autograd _repl
    _debugging _notebook nn utils
    _files.checkpoint optim vision
    _convert _lua.services
    _cli
    __init__ __main__
"""
# Every other Lua package lies above all of these.
LUA_LAYERS = """
    bit ffi jit string table luatorch.setup
    luatorch.compat52 luatorch.errors luatorch.providers
    luatorch.ffi.finalisers
    luatorch.class
    luatorch.ffi
    luatorch.bridge
    luatorch.boot paths
    sys
    torch
    graph nn
    nngraph
"""


def levels(layers):
    return {room: n for n, line in enumerate(layers.splitlines()) for room in line.split()}


def room_of(parts, rooms):
    """The longest listed name that the dotted name starts with."""
    names = (".".join(parts[:count]) for count in range(len(parts), 0, -1))
    return next((name for name in names if name in rooms), None)


def imported(node, for_types):
    """The dotted names that are imported, also inside functions, and perhaps for annotations."""
    if isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        yield from (f"{node.module}.{alias.name}" for alias in node.names)
    elif for_types or not (isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING"):
        for child in ast.iter_child_nodes(node):
            yield from imported(child, for_types)


def dotted(path, root):
    return ".".join(path.relative_to(root).with_suffix("").parts)


def python_imports(for_types):
    """module -> the modules of the package that it imports."""
    trees = {dotted(path, PACKAGE): ast.parse(path.read_text()) for path in PACKAGE.rglob("*.py")}

    def module_of(parts):
        names = (".".join(parts[:count]) for count in range(len(parts), -1, -1))
        files = (file for name in names for file in (name, f"{name}.__init__".lstrip(".")))
        return next(file for file in files if file in trees)

    return {
        module: {
            module_of(name.split(".")[1:])
            for name in imported(tree, for_types)
            if name.split(".")[0] == "luatorch" and name != "luatorch.__version__"
        }
        for module, tree in trees.items()
    }


def lua_imports():
    """module -> what it requires by a literal name, also inside functions."""
    required = re.compile(r"\brequire[(,] ?'([\w.-]+)'[,)]")
    return {
        dotted(path, LUA).removesuffix(".init"): set(
            required.findall(re.sub("--.*", "", path.read_text()))
        )
        for path in LUA.rglob("*.lua")
    }


def upward(imports, layers):
    rooms = levels(layers)
    for module, names in imports.items():
        own = room_of(module.split("."), rooms)
        for name in names if own else ():
            room = room_of(name.split("."), rooms)
            if room != own and (room is None or rooms[room] >= rooms[own]):
                yield f"{module} imports {name}"


def test_python_imports_point_one_way():
    imports, rooms = python_imports(for_types=True), levels(PYTHON_LAYERS)
    assert [module for module in imports if not room_of(module.split("."), rooms)] == []
    assert list(upward(imports, PYTHON_LAYERS)) == []


def test_the_lua_base_imports_nothing_above_it():
    assert list(upward(lua_imports(), LUA_LAYERS)) == []


def test_python_modules_form_no_circle():
    imports = python_imports(for_types=False)
    assert "_native.library" in imports["_native.handles"]
    graphlib.TopologicalSorter(imports).prepare()  # its error names the circle
