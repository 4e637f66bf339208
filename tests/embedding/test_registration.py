import weakref

import numpy as np
import pytest

import luatorch


class Vector:
    def __init__(self, x, y):
        self.x, self.y, self._secret = x, y, 1

    def __add__(self, other):
        return Vector(self.x + other.x, self.y + other.y)

    def __rmul__(self, factor):
        return Vector(factor * self.x, factor * self.y)

    def __neg__(self):
        return -1 * self

    def __eq__(self, other):
        return (self.x, self.y) == (other.x, other.y)

    def __lt__(self, other):
        return self.length < other.length

    def __len__(self):
        return 2

    def __getitem__(self, index):
        return (self.x, self.y)[index]

    def __call__(self, t):
        return self.x * t + self.y

    def __str__(self):
        return f"({self.x}, {self.y})"

    @property
    def length(self):
        return (self.x**2 + self.y**2) ** 0.5

    @classmethod
    def unit(cls):
        return cls(1, 0)

    def swap(self):
        self.x, self.y = self.y, self.x
        return self


@pytest.fixture
def geometry(lua):
    lua.register_class("geometry.Vector", Vector)
    lua.execute("v = require('geometry').Vector(3, 4)")
    return lua


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("type(v), torch.type(v)", ("userdata", "geometry.Vector")),
        ("v.x, v.length, v[1], v._secret, v.absent, v[7]", (3, 5, 4, None, None, None)),
        ("rawequal(v:swap(), v), v.x", (True, 4)),
        ("tostring(-(v + 2 * v)), #v, v(2)", ("(-9, -12)", 2, 10)),
        ("v == geometry.Vector(3, 4), v < geometry.Vector.unit()", (True, False)),
    ],
)
def test_a_python_class_is_a_torch_class(geometry, expression, expected):
    assert geometry.eval(expression) == expected


def test_instances_cross_as_themselves(geometry):
    mine = Vector(1, 2)
    assert geometry.execute("local w = ... w.x = 9 return w", mine) is mine
    assert mine.x == 9
    assert isinstance(geometry.globals.v, Vector)


def test_lua_can_add_methods_and_subclasses_inherit_them(geometry):
    class Labelled(Vector):
        def swap(self):
            return "never"

    geometry.execute("function geometry.Vector:sum() return self.x + self.y end")
    geometry.register_class("geometry.Labelled", Labelled)
    geometry.execute("w = geometry.Labelled(1, 2)")
    assert geometry.eval("w:sum(), w:swap()") == (3, "never")
    assert geometry.eval("torch.isTypeOf(w, 'geometry.Vector')") is True


def test_misuse_of_a_class(geometry):
    with pytest.raises(luatorch.LuaError, match=r"geometry.Vector expected, got nil\)\nhint"):
        geometry.execute("v.swap()")
    with pytest.raises(luatorch.LuaError, match="cannot be indexed"):
        geometry.execute("v.z = 1")
    with pytest.raises(luatorch.LuaError, match="there is a class named"):
        geometry.register_class("torch.DoubleTensor", dict)
    with pytest.raises(TypeError, match="expects a class"):
        geometry.register_class("Thing", len)


def test_functions_go_into_packages_and_classes(lua):
    lua.register("mylib", {"f": lambda a, b: (a + b, a * b)})
    lua.register("torch.DoubleTensor", {"peak": lambda t: t.numpy().max()})
    lua.register("nn", {"answer": lambda: 42})
    assert lua.eval("require('mylib').f(2, 5)") == (7, 10)
    assert lua.eval("torch.Tensor({1, 8, 3}):peak()") == 8
    assert lua.eval("nn.answer(), type(torch.Tensor().THNN)") == (42, "table")
    with pytest.raises(luatorch.LuaError, match="no table named THNN"):
        lua.register("torch.ByteTensor.THNN", {})


def test_a_python_function_is_a_kernel(lua):
    def cube(x, out, absent):
        assert absent is None
        np.power(x.numpy(), 3, out=out.numpy())

    lua.require("nn")
    lua.register("torch.DoubleTensor.THNN", {"Cube_updateOutput": cube})
    code = """
        local x, out = ..., torch.Tensor(2)
        x.THNN.Cube_updateOutput(x:cdata(), out:cdata(), require('ffi').new('THDoubleTensor *'))
        return out"""
    assert lua.execute(code, np.array([2.0, 3.0])).numpy().tolist() == [8, 27]


def test_heavy_instances_do_not_pile_up(lua):
    alive = weakref.WeakSet()

    class Heavy:
        def __init__(self):
            self.array = np.ones(4 * 10**6)
            alive.add(self)
            assert len(alive) < 10

    lua.register_class("Heavy", Heavy)
    lua.execute("for _ = 1, 30 do Heavy() end")
