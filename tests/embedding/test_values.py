import collections
import copy
import enum
import gc
import math
import random
import weakref
from pathlib import Path

import numpy as np
import pytest

import luatorch


@pytest.fixture
def echo(lua):
    return lua.eval("function(...) return ... end")


@pytest.mark.parametrize(
    "value", [None, True, False, 0, -7, 2**53, 0.5, math.inf, 1e300, "", "naïve\0", b"\xff\0"]
)
def test_scalars_come_back_unchanged(echo, value):
    assert echo(value) == value
    assert type(echo(value)) is type(value)


def test_numbers_at_the_edges(lua, echo):
    assert math.copysign(1, echo(-0.0)) == -1
    assert math.isnan(echo(math.nan))
    assert (type(lua.eval("2.0")), type(lua.eval("2^60"))) == (int, float)
    assert echo(2**80) == 2**80
    assert lua.eval("-9007199254740993LL, 18446744073709551615ULL") == (-(2**53) - 1, 2**64 - 1)
    for lossy in (2**53 + 1, 10**400, np.int64(2**62 + 1)):
        with pytest.raises(OverflowError, match="cannot hold"):
            echo(lossy)


def test_values_that_stand_for_scalars(lua):
    colour = enum.IntEnum("Colour", "RED")
    values = np.False_, np.float32(1.5), np.uint8(3), np.array(4.0), np.str_("a"), colour.RED
    assert lua.eval("...", *values) == (False, 1.5, 3, 4, "a", 1)
    assert lua.eval("type(...)", np.False_) == "boolean"
    assert lua.eval("...", bytearray(b"ab"), memoryview(b"c"), Path("d/e")) == ("ab", "c", "d/e")


def test_what_cannot_cross_is_refused(lua, echo):
    with pytest.raises(TypeError, match="no counterpart for a Python complex"):
        echo([1j])
    with pytest.raises(TypeError, match="no counterpart for a Python UserString"):
        echo(collections.UserString("a"))
    with pytest.raises(ValueError, match="cannot tell the keys"):
        lua.eval("{'one', [true] = 'yes'}").to_python()
    with pytest.raises(ValueError, match="cannot be keys"):
        echo({None: 1})
    with pytest.raises(ValueError, match="belongs to one runtime"):
        luatorch.Runtime().globals["x"] = lua.eval("{}")


def test_several_results_and_none(lua):
    assert lua.eval("nil, 2, nil") == (None, 2, None)
    assert lua.execute("") is None
    assert lua.eval("select('#', ...)", *[None] * 500) == 500
    assert lua.eval("select('#', (...)())", lambda: (1, None)) == 2


def random_nest(draw, depth):
    kind = draw.randrange(5 if depth else 3)
    if kind < 3:
        return (draw.randrange(-9, 9), draw.random(), str(draw.random()))[kind]
    items = [random_nest(draw, depth - 1) for _ in range(draw.randrange(1, 5))]
    return items if kind == 3 else {f"key{i}": item for i, item in enumerate(items)}


def test_nested_containers_make_the_round_trip(echo):
    draw = random.Random(1)
    for _ in range(50):
        nest = [random_nest(draw, 4)]
        assert echo(nest).to_python() == nest


def test_long_deep_and_cyclic_containers(lua, echo):
    assert list(echo(range(20000))) == list(range(20000))
    deep = []
    for _ in range(3000):
        deep = [deep]
    level, depth = echo(deep).to_python(), 0
    while level:
        level, depth = level[0], depth + 1
    assert depth == 3000
    cycle = {"name": "ring"}
    cycle["next"] = cycle
    table = echo(cycle)
    assert table.next is table
    copied = table.to_python()
    assert copied["next"] is copied
    assert lua.eval("rawequal(...)", cycle, cycle) is True


def test_a_table_reads_like_a_list_and_a_dict(lua):
    table = lua.eval("{10, 20, rate = 0.5, items = 3}")
    assert (len(table), list(table)) == (2, [10, 20])
    assert dict(table) == table.to_python() == {1: 10, 2: 20, "rate": 0.5, "items": 3}
    table.rate, table["on"] = 0.25, False
    del table["items"]
    assert (table.rate, table.on, table["items"], "on" in table) == (0.25, False, None, True)
    assert "rate" in dir(table)
    assert lua.eval("{}")
    with pytest.raises(AttributeError, match="no field 'absent'"):
        _ = table.absent
    with pytest.raises(TypeError, match="cannot be pickled"):
        copy.deepcopy(table)


def test_identity_survives_the_crossing(lua, echo):
    lua.execute("t, x = {}, torch.Tensor(2)")
    assert lua.globals.t is lua.eval("t")
    assert lua.globals.x is lua.eval("x")
    assert lua.eval("{}") != lua.eval("{}")
    assert {lua.globals.t: 1}[lua.eval("t")] == 1
    assert lua.eval("rawequal(x, ...)", lua.globals.x) is True
    assert echo(math.sqrt) is math.sqrt
    lua.globals.f = math.sqrt
    assert lua.eval("type(f), f == ...", math.sqrt) == ("function", True)


def test_each_side_lets_go_of_what_the_other_dropped(lua):
    def callback():
        pass

    array = np.zeros(3)
    references = weakref.ref(callback), weakref.ref(array)
    lua.globals.kept = [callback, array]
    del callback, array
    lua.execute("collectgarbage()")
    assert all(reference() is not None for reference in references)
    lua.execute("kept = nil collectgarbage()")
    gc.collect()
    assert all(reference() is None for reference in references)

    table = lua.execute("weak = setmetatable({}, {__mode = 'v'}) weak[1] = {} return weak[1]")
    assert lua.execute("collectgarbage() return weak[1]") is table
    del table
    assert lua.execute("collectgarbage() return weak[1]") is None


def test_keyword_arguments_are_a_table(lua):
    function = lua.eval("function(a, options) return a + options.step + options.self end")
    assert function(1, step=2, self=4) == 7


def test_methods_get_self_and_functions_do_not(lua):
    lua.execute("""
        package.loaded.shapes = {identity = function(self) return self end}
        shapes = package.loaded.shapes
        local Box = torch.class('shapes.Box')
        function Box:__init(side) self.side, self.callback = side, function(x) return x end end
        function Box.area(box) return box.side ^ 2 end
        counter = {count = 1, twice = function(x) return 2 * x end}
        function counter:add(n) return self.count + n end
    """)
    shapes = lua.require("shapes")
    box = shapes.Box(3)
    assert shapes.identity(5) == box.callback(5) == 5
    assert box.area() == box["area"](box) == shapes.Box.area(box) == box.new(3).area() == 9
    assert (lua.globals.counter.add(2), lua.globals.counter.twice(2)) == (3, 4)
    assert lua.eval("io.tmpfile()").seek("end") == 0
    assert repr(box).startswith("<Lua shapes.Box at 0x")


def test_arrays_are_shared_with_their_strides(lua):
    array = np.arange(12, dtype=np.float32).reshape(3, 4)
    view = lua.execute("local x = ... x[2][1] = -1 return x", array.T[1:3])
    assert isinstance(view, luatorch.Tensor)
    assert array[0, 2] == -1
    assert np.shares_memory(view.numpy(), array)
    assert view.numpy().strides == array.T.strides


@pytest.mark.parametrize("kind", ["flipped", "swapped", "read-only"])
def test_unshareable_arrays_are_copied(lua, kind):
    array = {
        "flipped": np.array([3.0, 2, 1])[::-1],
        "swapped": np.array([1.0, 2, 3], ">f8"),
        "read-only": np.frombuffer(np.array([1.0, 2, 3]).tobytes()),
    }[kind]
    assert lua.execute("local x = ... * 2 return x[1], x[3]", array) == (2, 6)
    assert array.tolist() == [1, 2, 3]


def test_a_string_too_long_for_lua_is_refused(lua):
    with pytest.raises(OverflowError, match="less than 2 GiB"):
        lua.eval("...", bytes(2**31))  # pages that are never touched


def test_dlpack_producers_are_shared(lua):
    class Producer:
        def __init__(self, array):
            self.__dict__["array"] = array

        def __dlpack__(self, **options):
            return self.array.__dlpack__(**options)

        def __dlpack_device__(self):
            return self.array.__dlpack_device__()

    array = np.arange(3.0)
    assert lua.eval("(...)[3]", Producer(array)) == 2


def test_passing_a_large_array_again_causes_no_collection(lua):
    array = np.zeros(10**7)
    lua.execute("collectgarbage('setpause', 1000)")
    take = lua.eval("function() end")
    take(array)
    lua.execute("canary = setmetatable({{}}, {__mode = 'v'})")
    for _ in range(5):
        take(array)
    assert lua.eval("canary[1] ~= nil") is True


def test_large_arrays_that_only_lua_holds_are_collected(lua):
    take, references = lua.eval("function() end"), []
    for _ in range(20):
        array = np.zeros(10**7)
        references.append(weakref.ref(array))
        take(array)
    assert sum(reference() is not None for reference in references) < 10
