"""Files that are damaged, hostile, or not Torch7's at all."""

import gzip
import io
import os
import tarfile
import threading
import zipfile

import fuzz_t7
import numpy as np
import pytest
import t7

import luatorch


def zipped(name):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr(name, "contents")
    return buffer.getvalue()


OTHER_FILES = [
    (b"", "empty"),
    (b"version https://git-lfs.github.com/spec/v1\noid sha256:00\n", "Git LFS pointer"),
    (b"\n<!DOCTYPE html><html>Not found</html>", "HTML page"),
    (gzip.compress(t7.dumps(1)), "gzip archive"),
    (zipped("model.t7"), "zip archive"),
    (tarfile.TarInfo("model.t7").tobuf(), "tar archive"),
    (b"1,2,3\n", 'unknown kind: it starts with "1,2,3'),
]


@pytest.fixture
def refuses(lua, tmp_path):
    def check(data, cause):
        path = tmp_path / "bad.t7"
        path.write_bytes(data if isinstance(data, bytes) else t7.dumps(data))
        with pytest.raises(luatorch.LuaError, match=f"cannot load <{path}>: .*{cause}"):
            lua.eval("torch.load(...)", path)

    return check


@pytest.mark.parametrize(("data", "cause"), OTHER_FILES, ids=[cause for _, cause in OTHER_FILES])
def test_other_files_are_recognised(refuses, data, cause):
    refuses(data, cause)


@pytest.mark.parametrize("form", ["binary", "ascii"])
@pytest.mark.parametrize("value", [{"a": [t7.tensor([1.5, 2]), "text", 125]}, t7.storage([1, 2])])
def test_a_file_that_is_cut_off_anywhere_says_so(refuses, value, form):
    data = t7.dumps(value, form)
    for length in range(1, len(data)):
        refuses(data[:length], "cut off")


def test_declared_sizes_are_checked_before_anything_is_allocated(refuses):
    refuses(t7.Object("torch.FloatStorage", [t7.Raw("long", [2**40])]), "longer than the rest")
    refuses(t7.Object("torch.FloatStorage", [t7.Raw("long", [-1])]), "cannot have -1 elements")
    refuses(t7.encode([("int", 2), ("int", 2**30)]), "longer than the rest")
    refuses(t7.encode([("int", 3), ("int", 1), ("int", 2**31 - 1)]), "cut off")
    refuses(t7.Object("torch.FloatTensor", [t7.Raw("int", 65)]), "65 dimensions")


@pytest.mark.parametrize(
    ("sizes", "strides", "offset", "cause"),
    [
        ([5], [1], 1, "beyond its storage"),
        ([4], [1], 2, "beyond its storage"),
        ([1], [1], 0, "beyond its storage"),
        ([2], [-1], 3, "cannot have size"),
        ([-2], [1], 1, "cannot have size"),
        ([2**40, 2**40], [0, 0], 1, "overflows"),
        ([2**40], [2**40], 1, "overflows"),
    ],
)
def test_views_are_checked_against_their_storage(refuses, sizes, strides, offset, cause):
    refuses(t7.view(t7.storage(range(4)), sizes, strides, offset), cause)


def test_a_tensor_needs_a_storage_of_its_own_type(refuses):
    refuses(t7.view(None, [1], [1]), "beyond its storage")
    refuses(t7.view({}, [1], [1]), "is a table")
    refuses(t7.view(t7.storage([1], "Byte"), [1], [1]), r"needs a torch\.FloatStorage")


def test_shared_fields_cannot_make_memory_grow_quadratically(refuses):
    fields = list(range(2000))
    refuses([t7.Object("nn.Identity", [fields]) for _ in range(2000)], "share their tables")


def test_a_pipe_cannot_claim_memory_for_a_string_that_never_comes(lua, tmp_path):
    path = tmp_path / "pipe"
    os.mkfifo(path)
    feeder = threading.Thread(
        target=path.write_bytes, args=[t7.encode([("int", 2), ("int", 2**30)])]
    )
    feeder.start()
    with pytest.raises(luatorch.LuaError, match="cut off"):
        lua.eval("torch.load(...)", path)
    feeder.join()


def test_bytecode_can_be_turned_off_even_for_a_class_that_deserializes(lua):
    functions = lua.execute("""
        local Box = torch.class('Box')
        function Box:write(file) file:writeObject(torch.serialize(function() return 1 end)) end
        function Box:read(file) self.inner = torch.deserialize(file:readObject()) end
        local text = torch.serialize(Box.new())
        return torch.deserialize(text, { bytecode = false }).inner, torch.deserialize(text).inner
    """)
    with pytest.raises(luatorch.LuaError, match="bytecode turned off"):
        functions[0]()
    assert functions[1]() == 1


def test_source_text_is_not_taken_for_a_function(lua):
    function = lua.eval("torch.deserialize(...)", t7.dumps(t7.Function(b"return 1")))
    with pytest.raises(luatorch.LuaError, match="damaged"):
        function()


def test_no_layer_runs_a_stored_function_while_it_is_read(lua):
    """Each field in turn is an object whose methods are stored, and so are the layer's own."""
    stored = t7.Function(lua.eval("string.dump(function() ran = true end)"))
    tensor_methods = lua.eval("torch.getmetatable('torch.FloatTensor')").keys()
    trap = dict.fromkeys(tensor_methods, stored)
    ones = np.ones((2, 2))
    fields = {
        "modules": [t7.layer("nn.Identity", **dict.fromkeys(["type", "parameters"], stored))],
        "weightSize": t7.storage([2, 2], "Long"),
        "outputDim": 1,
        "g": np.ones((2, 1)),
        **dict.fromkeys(["weight", "v", "running_std", "size", "output", "eps"], ones),
    }
    lua.require("nn")
    for name, class_ in lua.require("luatorch.class")["metatables"].items():
        if lua.eval("rawget(..., 'read') or require('torch.t7.layers')[(...).__typename]", class_):
            methods = dict.fromkeys([*class_.keys(), *lua.eval("nn.Module").keys()], stored)
            for field in [*fields, "none"]:
                layer = t7.layer(name, **{**methods, **fields, field: trap})
                lua.execute("pcall(torch.deserialize, ...)", t7.dumps(layer))
                assert not lua.globals["ran"], (name, field)


def test_fuzzed_files_load_or_are_refused(tmp_path):
    fuzzer = fuzz_t7.Fuzzer(tmp_path)
    loaded = sum(fuzzer.run(seed) for seed in range(600))
    assert 60 < loaded < 540


def test_upvalues_that_are_an_enclosing_list_save_again(lua, tmp_path):
    enclosing = []
    enclosing += [t7.Function(b"\x1bLuaQ", enclosing), 5]
    path = tmp_path / "enclosing.t7"
    path.write_bytes(t7.encode(list(t7.tokens(enclosing)), t7.FORMATS[0]))
    assert lua.eval("torch.deserialize(torch.serialize(torch.load(...)))[2]", str(path)) == 5


def test_only_the_bytecode_can_name_an_upvalue_env(lua):
    bytecode = lua.execute("local a; return string.dump(function() return a end)")
    stored = t7.Function(bytecode, [{"name": "_ENV", "id": 1, "value": 5}])
    assert lua.eval("torch.deserialize(...)()", t7.dumps(stored)) == 5
