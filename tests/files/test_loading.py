"""What a plain torch.load makes of files from other systems, versions and devices."""

import numpy as np
import pytest
import t7

OLD_BYTECODE = {
    b"\x1bLuaS\x00\x19\x93\r\n\x1a\n": "Lua 5.3",
    b"\x1bLJ\x03\x02\x0b\x00\x00": "unknown version of LuaJIT",
    b"\x1bLJ\x02\x0a\xff\xff\x03": "damaged",
}


@pytest.fixture
def load(lua):
    def run(value, *options):
        data = value if isinstance(value, bytes) else t7.dumps(value)
        return lua.eval("torch.deserialize(...)", data, *options)

    return run


def values(lua, tensor):
    return lua.eval("(...):double():totable()", tensor).to_python()


def type_of(lua, value):
    return lua.eval("torch.type(...)", value)


@pytest.mark.parametrize("form", t7.FORMATS)
def test_the_encoding_is_found_from_the_contents(lua, load, form):
    special = [float("inf"), -float("inf"), float("nan"), 0.1]
    original = {
        "text": "two\nlines\r\n",
        "sizes": t7.storage([0, -7], "Long"),
        "empty": t7.tensor(),
        "bytes": t7.tensor([13, 10, 10], "Byte"),
        "special": t7.tensor(special, "Double"),
    }
    loaded = load(t7.dumps(original, form))
    assert loaded["text"] == original["text"]
    assert lua.eval("(...).sizes:totable()", loaded).to_python() == [0, -7]
    assert values(lua, loaded["bytes"]) == [13, 10, 10]
    np.testing.assert_equal(values(lua, loaded["special"]), special)


def test_explicit_formats(lua, load):
    value = t7.tensor([1, 2])
    for form, name in [("binary", "binary"), ("binary", "b64"), ("b32", "b32"), ("ascii", "ascii")]:
        assert values(lua, load(t7.dumps(value, form), name)) == [1, 2]
    with pytest.raises(Exception, match="it is in ascii format, not binary"):
        load(t7.dumps(value, "ascii"), "binary")
    with pytest.raises(Exception, match="cannot load"):
        load(t7.dumps(value, "b32"), "b64")
    with pytest.raises(Exception, match="unknown option bytcode"):
        load(value, {"bytcode": False})


@pytest.mark.parametrize("element", ["", "Byte", "Char", "Short", "Int", "Long", "Half", "Double"])
def test_gpu_tensors_become_their_cpu_types(lua, load, element):
    for form in t7.FORMATS:
        loaded = load(t7.dumps(t7.tensor([[1, 2], [3, 4]], f"Cuda{element}"), form))
        assert type_of(lua, loaded) == f"torch.{element or 'Float'}Tensor"
        assert values(lua, loaded) == [[1, 2], [3, 4]]


def test_tds_containers_become_tables(load):
    vector = t7.Object("tds.Vec", [t7.Raw("long", [2]), 5, "x"], 0)
    hashed = t7.Object("tds.Hash", [t7.Raw("long", [2]), "a", vector, "b", vector], 0)
    assert load(hashed).to_python() == {"a": [5, "x"], "b": [5, "x"]}


def test_our_packages_need_no_require(lua, load):
    assert lua.eval("package.loaded.nn") is None
    assert str(load(t7.layer("nn.Identity"))) == "nn.Identity"


def test_no_other_package_is_required(lua, load):
    lua.execute("package.preload.other = function() required = true end")
    load(t7.Object("other.Thing", [{}]))
    assert lua.globals["required"] is None


def test_an_unknown_class_is_a_placeholder_that_saves_back_the_same(lua, load, capsys):
    inner = t7.Object("my.Thing", [{"x": t7.tensor([1, 2])}], 7)
    data = t7.dumps([inner, inner, t7.Object("my.Thing", ["own contents"], 7)])
    loaded = load(data)
    assert lua.eval("torch.type(...), torch.version(...)", loaded[1]) == ("my.Thing", 7)
    assert values(lua, loaded[1]["x"]) == [1, 2]
    assert lua.eval("torch.serialize(...)", loaded) == data
    load(data)
    assert capsys.readouterr().err.count("my.Thing") == 1
    lua.execute("my = {}; torch.class('my.Thing').answer = 42")
    assert load(inner)["answer"] == 42


def test_a_network_with_a_missing_layer_is_cast_but_not_run(lua, load):
    network = load(t7.layer("nn.Sequential", modules=[t7.layer("nn.Unheard", weight=np.ones(3))]))
    assert "nn.Unheard (missing class)" in str(network)
    assert type_of(lua, network.double().parameters()[0][1]) == "torch.DoubleTensor"
    with pytest.raises(Exception, match=r"the class nn\.Unheard is missing"):
        network.forward(np.ones(3))


def test_a_failure_points_to_a_missing_class_with_its_own_write(load):
    with pytest.raises(Exception, match="has its own `write`, define it first: Odd"):
        load(t7.Object("Odd", [t7.Raw("int", 77)]))


@pytest.mark.parametrize("tag", [6, 7, 8])
@pytest.mark.parametrize(("bytecode", "origin"), OLD_BYTECODE.items())
def test_a_function_of_another_lua_explains_itself_and_is_kept(lua, load, bytecode, origin, tag):
    data = t7.dumps(t7.Function(bytecode, [] if tag == 8 else ["upvalue"], tag))
    function = load(data)
    with pytest.raises(Exception, match=f"cannot run: .*{origin}"):
        function()
    saved = lua.eval("torch.serialize(...)", function)
    assert (saved if isinstance(saved, bytes) else saved.encode()) == data


@pytest.mark.parametrize("tag", [6, 7])
def test_functions_under_the_older_tags_load(lua, load, tag):
    bytecode = lua.execute("local a, b; return string.dump(function() return a + b end)")
    assert load(t7.Function(bytecode, [40, 2], tag))() == 42


def test_closures_that_were_not_loaded_still_share_their_upvalues_when_saved(lua):
    assert lua.execute("""
        local function counter(n)
          return { function() n = n + 1 end, function() return n end }
        end
        local unloaded = torch.deserialize(torch.serialize(counter(10)), { bytecode = false })
        local text = torch.serialize({ counter(20), unloaded })
        local both = torch.deserialize(text, { bytecode = true })
        both[2][1]()
        return both[1][2](), both[2][2]()
    """) == (20, 11)


@pytest.mark.parametrize("form", t7.FORMATS)
def test_a_timer_loads_with_the_count_that_26dc9fc_stored_or_with_none(load, form):
    counted = t7.Object("torch.Timer", [{"real": 5, "user": 1, "sys": 2, "running": False}])
    loaded = load(t7.dumps([counted, 2, t7.Object("torch.Timer")], form))
    assert (loaded[1].time()["real"], loaded[2]) == (5, 2)
    assert str(loaded[3]) == "torch.Timer [status: running]"
