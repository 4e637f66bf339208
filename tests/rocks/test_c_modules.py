"""luaT, TH's macros and errors, through probe.c. Expected values are those that Torch7 gives."""

import subprocess
from pathlib import Path

import pytest

import luatorch
from luatorch._rocks import prefix

STRICT = ["-std=c99", "-pedantic", "-Wall", "-Wextra", "-Wshadow", "-Werror"]


def compile_module(root, source, output, *options):
    command = ["cc", "-shared", "-fPIC", f"-I{root}/include", f"-I{root}/include/TH"]
    command += [source, "-o", output, *options]
    return subprocess.run(command, capture_output=True, text=True, check=False)


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("LUATORCH_ROCKS", str(tmp_path_factory.mktemp("tree")))
        root = prefix.prepare(None)
    source = Path(__file__).with_name("probe.c")
    result = compile_module(root, source, root / "probe.so", *STRICT, f"-L{root}/lib", "-lTH")
    assert result.returncode == 0, result.stderr
    return root


def with_probe(root, **options):
    lua = luatorch.Runtime(**options)
    lua.execute("folder = ... package.cpath = folder .. '/?.so' require 'probe'", str(root))
    return lua


@pytest.fixture
def lua(root):
    return with_probe(root)


def listed(lua, code):
    return lua.execute(code).tolist()


def failure(lua, code):
    with pytest.raises(luatorch.LuaError) as caught:
        lua.execute(code)
    return caught.value.message


def test_apply_visits_strided_elements_in_order_and_can_stop(lua):
    code = "x = torch.zeros(3, 2, 2) probe.number_elements(x:transpose(1, 3), %d) return x:view(-1)"
    assert listed(lua, code % 0) == [1, 7, 4, 10, 2, 8, 5, 11, 3, 9, 6, 12]
    assert listed(lua, code % 4) == [1, 0, 4, 0, 2, 0, 0, 0, 3, 0, 0, 0]
    assert lua.eval("probe.number_elements(torch.Tensor(), 0)") == 0


def test_apply_pairs_tensors_of_any_layout(lua):
    lua.execute(
        """
        torch.manualSeed(1)
        local function scattered(sizes)
          local x = torch.randn(sizes[3] + 1, sizes[2] * 2, sizes[1]):permute(3, 2, 1)
          if torch.uniform() < 0.5 then x = x:contiguous() end
          x = x:narrow(2, 1, sizes[2]):narrow(3, 1, sizes[3])
          return torch.uniform() < 0.3 and x:contiguous() or x
        end
        for _ = 1, 200 do
          local a, b, c = torch.random(4), torch.random(4), torch.random(4)
          local out, x = scattered{a, b, c}, scattered{c, a, b}
          local y = scattered{1, a * c, 1}:expand(b, a * c, 1)
          probe.subtract(out, x, y)
          assert(out:clone():view(-1):equal(x:clone():view(-1) - y:clone():view(-1)))
        end
        """
    )
    message = failure(lua, "probe.subtract(torch.Tensor(2), torch.Tensor(2), torch.Tensor(3))")
    assert "TH_TENSOR_APPLY: inconsistent tensor size" in message


def test_dim_apply_takes_rows_in_torch7s_order(lua):
    code = "out = torch.zeros(2, 2, 2) probe.number_rows(out, torch.range(1, 12):view(2, 3, 2), 1)"
    assert listed(lua, code + " return out:view(-1)") == [1, 3, 5, 6, 102, 104, 11, 12]
    assert "may differ only in dimension 1" in failure(lua, code.replace(", 1)", ", 0)"))


def test_elements_lists_and_linear_algebra(lua):
    assert lua.execute(
        "x = torch.range(1, 12):view(2, 2, 3) return probe.corner(x), x[1][2][3]"
    ) == (12, 9)
    code = "x = torch.Tensor() probe.join(x, torch.Tensor{1}, torch.Tensor{2, 3}) return x"
    assert listed(lua, code) == [1, 2, 3, 1]
    code = "return probe.solve(torch.Tensor{{2}, {12}}, torch.Tensor{{2, 0}, {0, %d}})"
    assert listed(lua, code % 4) == [[1], [3]]
    assert "singular" in failure(lua, code % 0)


@pytest.mark.parametrize(
    ("code", "text"),
    [
        ("probe.fail()", "100% wrong at "),
        ("probe.fail(1)", "bad argument #1 to 'fail' (wanted 0 arguments at "),
        ("probe.select_row(torch.Tensor(2, 2), 2)", "THDoubleTensor_newSelect: index 3 out of"),
        (
            "probe.select_row(torch.FloatTensor(), 0)",
            "DoubleTensor expected, got torch.FloatTensor",
        ),
        ("probe.select_row(io.stdout, 0)", "DoubleTensor expected, got userdata"),
        ("probe.megabytes(2 ^ 40)", "not enough memory"),
        ("x = torch.Tensor(2, 2, 3) x:storage():resize(1) probe.corner(x)", "beyond its storage"),
        ("probe.fields{}", "bad argument #1 (field count does not exist)"),
        ("probe.fields{count = 1, name = {}}", "(field name is not a string)"),
        ("probe.free_and_push_borrowed(torch.Tensor(), 'torch.IntTensor')", "got a torch.Double"),
        ("probe.give_memory(true):resize(3)", "not resizable"),
    ],
)
def test_failures_are_lua_errors_of_the_caller(root, lua, code, text, capfd):
    other = with_probe(root)  # a later state on the same thread must not get them
    assert text in failure(lua, code)
    resumed, message = lua.eval(f"coroutine.resume(coroutine.create(function() {code} end))")
    assert not resumed
    assert text in message
    assert other.eval("probe.Counter(2):add(1)") == 3
    assert capfd.readouterr().err == ""


def test_a_failure_in_a_worker(root, lua):
    code = """
        local path, message = package.cpath, nil
        local pool = require('threads').Threads(1, function() package.cpath = path end)
        pool:addjob(function() return select(2, pcall(require('probe').fail)) end,
                    function(text) message = text end)
        pool:terminate()
        return message
    """
    assert "100% wrong" in lua.execute(code)


def test_a_failure_beneath_the_ffi_is_an_error_too(lua, capfd):
    code = """
        local ffi = require 'ffi'
        ffi.cdef 'double THDoubleTensor_get1d(void *x, long i);'
        ffi.C.THDoubleTensor_get1d(torch.ones(3):cdata(), 3)
    """
    assert "C++ exception" in failure(lua, code)
    assert "THDoubleTensor_get1d: index 4 out of range" in capfd.readouterr().err


def test_fields_stay_on_the_stack(lua):
    values = lua.eval("probe.fields{count = 3, name = 'a', flag = false, x = torch.Tensor()}")
    assert values[:3] + values[4:] == (3, "a", False, "torch.DoubleTensor")


def test_classes_made_in_c(lua):
    lua.execute("c, child = probe.Counter(5), probe.Child() before = probe.count_frees()")
    assert lua.eval("c:add(2), c[1], torch.type(c)") == (7, 7, "probe.Counter")
    assert lua.eval("child:add(4), child[1], torch.isTypeOf(child, 'probe.Counter')") == (
        4,
        4,
        True,
    )
    saved = """
        local Counter = torch.getmetatable('probe.Counter')
        function Counter:write(file) file:writeLong(self[1]) end
        function Counter:read(file) self:add(file:readLong()) end
        return torch.deserialize(torch.serialize(c))[1]
    """
    assert lua.execute(saved) == 7
    assert lua.execute("c, child = nil collectgarbage() return probe.count_frees() - before") == 3


@pytest.mark.parametrize(("kept", "frees"), [("false", 1), ("true", 0)])
def test_memory_from_c_is_freed_once_if_it_was_given(lua, kept, frees):
    lua.execute(f"before, x = probe.count_frees(), probe.give_memory({kept})")
    assert lua.execute("collectgarbage() return x[1], x[2], probe.count_frees() - before") == (
        3,
        4,
        0,
    )
    code = "x = nil collectgarbage() collectgarbage() return probe.count_frees() - before"
    assert lua.execute(code) == frees


def test_a_tensor_outlives_a_free_too_many(lua):
    code = """
        local x = torch.Tensor{1, 2}
        local y = probe.free_and_push_borrowed(x, 'torch.DoubleTensor')
        return x:cdata().refcount, y[2]
    """
    assert lua.execute(code) == (2, 2)


def test_tensors_made_in_c_are_collected_in_time(lua):
    code = """
        local alive, most = setmetatable({}, {__mode = 'k'}), 0
        for _ = 1, 100 do
          alive[probe.megabytes(32)] = true
          local count = 0
          for _ in pairs(alive) do count = count + 1 end
          most = math.max(most, count)
        end
        return most
    """
    assert lua.execute(code) < 30


def test_a_library_compiled_for_torch7_is_refused(root, lua, tmp_path):
    source = tmp_path / "old.c"
    source.write_text("int luaopen_old(void* L) { return 0; }")
    compile_module(root, source, tmp_path / "libTH.so.0", "-Wl,-soname,libTH.so.0")
    compile_module(root, source, tmp_path / "old.so", "-Wl,--no-as-needed", tmp_path / "libTH.so.0")
    lua.execute("folder = ... package.cpath = folder .. '/?.so'", str(tmp_path))
    for code in ("require 'old'", "require('ffi').load(folder .. '/old.so')"):
        assert "old.so was compiled for Torch7 itself" in failure(lua, code)


def test_the_headers_are_cpp_too_and_thc_explains_itself(root, tmp_path):
    source = tmp_path / "module.cpp"
    source.write_text(
        "#include <TH/TH.h>\n#include <THVector.h>\n#include <luaT.h>\n#include <complex>\n"
        "void f(THIntTensor* x) {THIntTensor_bitand(x, x, 1); TH_TENSOR_APPLY(int, x, ++*x_data;)}"
    )
    result = compile_module(root, source, tmp_path / "out", "-fsyntax-only", "-Wall", "-Werror")
    assert result.returncode == 0, result.stderr
    source.write_text("#include <THC/THC.h>")
    assert "needs THC" in compile_module(root, source, tmp_path / "out", "-fsyntax-only").stderr


@pytest.mark.parametrize(
    "code",
    [
        "probe.corner(x)",
        "probe.fields{count = 1, name = '', flag = true, x = x}",
        "ffi.cdef 'void *THDoubleTensor_data(void *);' ffi.C.THDoubleTensor_data(x:cdata())",
        "ffi.cdef 'double first(void *);' ffi.load(folder .. '/probe.so').first(x:cdata())",
    ],
)
def test_a_tensor_on_a_gpu_does_not_reach_c(root, code, capfd):
    lua = with_probe(root, cuda="simulate")
    lua.execute("require 'cutorch' ffi, x = require 'ffi', torch.CudaDoubleTensor(2, 2, 3)")
    assert "on a GPU" in failure(lua, code) + capfd.readouterr().err
