"""Stored functions of every dialect give what their own Lua gives."""

import fuzz_functions
import numpy as np
import pytest
import t7
from dialects import NAMES as DIALECTS
from dialects import OUTCOME, programs, stored

import luatorch


@pytest.fixture
def load(lua, tmp_path):
    def run(value, **options):
        (tmp_path / "file.t7").write_bytes(t7.dumps(value))
        return lua.eval("torch.load(...)", tmp_path / "file.t7", options)

    return run


@pytest.mark.parametrize("options", [{}, {"bytecode": True}], ids=["confined", "trusted"])
@pytest.mark.parametrize("dialect", DIALECTS)
def test_programs_give_what_their_own_lua_gives(lua, load, dialect, options):
    outcome = lua.execute(OUTCOME)
    for name, (function, expected) in programs(dialect).items():
        assert outcome(load(function, **options)) == expected, name


@pytest.mark.parametrize("tag", [6, 7, 8])
@pytest.mark.parametrize("dialect", DIALECTS)
def test_a_function_saves_as_its_own_bytes_with_its_present_upvalues(lua, load, dialect, tag):
    counter = stored(
        dialect, "local n = 5; return function() n = math.abs(n + 1); return n end", tag
    )
    function = load(counter)
    assert function() == 6
    text = lua.eval("torch.serialize(...)", function)
    assert counter.bytecode in (text if isinstance(text, bytes) else text.encode())
    assert lua.eval("torch.deserialize(...)()", text) == 7


@pytest.mark.parametrize("options", [{}, {"bytecode": True}], ids=["confined", "trusted"])
@pytest.mark.parametrize("dialect", DIALECTS)
def test_closures_that_a_stored_function_makes_can_be_saved(lua, load, dialect, options):
    make = """local step = 2
        return function(n)
          return { function() n = n + math.abs(step) end, function() return n + #'a' end }
        end"""
    closures = load(stored(dialect, make), **options)(10)
    copies = lua.eval("torch.deserialize(torch.serialize(...))", closures)
    copies[1]()
    assert (copies[2](), closures[2]()) == (13, 11)


@pytest.mark.parametrize("dialect", DIALECTS)
def test_length_honours_the_metamethod(lua, load, dialect):
    network = lua.execute("require 'nn'; return nn.Sequential():add(nn.Tanh())")
    assert load(stored(dialect, "return function(x) return #x end"))(network) == 1


def test_what_only_some_dialects_have(load):
    assert load(stored("lua51", "return function(...) return arg.n, arg[2] end"))(4, 5) == (2, 5)
    jumps = "return function(_ENV) ::again:: n = n + 1 if n < 9 then goto again end return n end"
    assert load(stored("lua52", jumps))({"n": 0}) == 9
    wide = "return function() return tostring(-5LL) .. tostring(2ULL ^ 63) .. tostring(2i) end"
    assert load(stored("luajit20", wide))() == "-5LL9223372036854775808ULL0+2i"


def test_damage_is_an_ordinary_error(tmp_path):
    fuzzer = fuzz_functions.Fuzzer(tmp_path)
    assert 50 < sum(fuzzer.run(seed) for seed in range(400)) < 350


def test_text_cannot_grow_faster_than_the_file(load):
    uses = f"x = '{'a' * 20_000}' " * 1000
    with pytest.raises(luatorch.LuaError, match="too large to translate"):
        load(stored("luajit21", f"return function() {uses} end"))()


DOUBLING = "return function(_, x) return x * 2 end"


@pytest.mark.parametrize("name", ["nn.Identity", "nn.Copy"])
def test_a_method_that_is_not_run_raises_even_in_a_clone(load, name):
    layer = t7.layer(name, updateOutput=stored("lua51", DOUBLING))
    assert load(layer).forward(3) == 6
    with pytest.raises(luatorch.LuaError, match="bytecode turned off"):
        load(layer, bytecode=False).clone().forward(3)


def from_nn(file, source):
    return stored("luajit20", source, name=f"@/share/lua/5.1/nn/{file}")


def test_copies_of_torch7s_own_methods_need_no_bytecode(load):
    passing = from_nn("Copy.lua", "return function(m, x) m.output = x end")
    assert load(t7.layer("nn.Copy", updateOutput=passing), bytecode=False).forward(3) == 3
    shared = from_nn("Module.lua", "return function(m) m:zeroGradParameters() end")
    fields = {"weight": np.ones(1), "gradWeight": np.ones(1), "accUpdateGradParameters": shared}
    layer = load(t7.layer("nn.Mul", "Double", **fields), bytecode=False).clone()
    layer.accUpdateGradParameters(np.full(1, 2.0), np.full(1, 3.0), 0.5)
    assert layer.weight.tolist() == [-2]


def test_a_method_of_our_own_needs_no_bytecode(lua, tmp_path):
    frozen = "local m = nn.Linear(1, 1); m.accGradParameters = nn.Module.accGradParameters"
    lua.execute(
        f"require 'nn'; {frozen}; m:zeroGradParameters(); torch.save(..., m)", tmp_path / "m"
    )
    layer = luatorch.load_lua(tmp_path / "m")
    layer.forward(np.ones(1))
    layer.backward(np.ones(1), np.ones(1))
    assert layer.gradWeight.tolist() == [[0]]
