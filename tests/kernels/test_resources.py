"""The thread pool, the memory count, and living in one process with other numerical libraries."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import luatorch

ROOT = Path(__file__).parents[2]
PRODUCT = "torch.mm(torch.ones(300, 300), torch.ones(300, 300)):add(1):sum()"


def run_python(code):
    subprocess.run([sys.executable, "-c", code], cwd=ROOT, check=True, timeout=120)


@pytest.mark.parametrize(("setting", "expected"), [("3", 3), ("5,2", 5), ("0", 1), ("many", 1)])
def test_the_thread_count_comes_from_the_environment_or_the_allowed_cpus(th, setting, expected):
    result = th(
        "-e",
        "io.write(torch.getnumthreads())",
        env=os.environ | {"OMP_NUM_THREADS": setting},
        preexec_fn=lambda: os.sched_setaffinity(0, [min(os.sched_getaffinity(0))]),
    )
    assert result.stdout == str(expected)


def test_callers_that_share_the_pool_get_the_same_bits():
    def train(_):
        with luatorch.Runtime() as lua:
            return lua.execute("""
                require 'nn'
                torch.manualSeed(1)
                local net, x = nn.SpatialConvolution(16, 16, 3, 3), torch.randn(8, 16, 18, 18)
                for _ = 1, 10 do net:backward(x, net:forward(x)) end
                return net.gradWeight:sum() + net.gradInput:sum()""")

    with ThreadPoolExecutor(3) as threads:
        assert set(threads.map(train, range(3))) == {train(0)}


def test_no_task_is_lost_as_workers_sleep_and_their_number_changes(th):
    script = """
        local x, total = torch.zeros(300000), 0
        for i = 1, 3000 do
          torch.setnumthreads(torch.random(6))
          local count = torch.random(x:size(1))
          x:narrow(1, 1, count):add(1)
          total = total + count
          local start = torch.tic()
          while i % 3 == 0 and torch.toc(start) < i * 2e-7 do end
        end
        io.write(x:sum() - total)"""
    assert th("-e", "torch.manualSeed(1)" + script).stdout == "0"


def test_an_error_on_a_pool_thread_leaves_the_pool_usable(lua):
    divide = (
        "local x = torch.IntTensor(1e6):fill(1); local y = x:clone(); y[-1] = 0; x:addcdiv(x, y)"
    )
    with pytest.raises(luatorch.LuaError, match="addcdiv: integer division by zero"):
        lua.execute(divide)
    assert lua.eval(PRODUCT) == 300 * 300 * 301


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("torch.Tensor(2^43)", "not enough memory"),
        ("torch.Tensor(2^40, 2^40)", "overflows 64 bits"),
        ("torch.Storage(2^62)", "overflows 64 bits"),
        ("x:resize(2, -3)", "a size cannot be negative"),
        ("x:resize(2^43)", "not enough memory"),
        ("x:resize(0/0)", "a size cannot be negative"),
    ],
)
def test_an_impossible_size_changes_nothing(lua, code, message):
    lua.execute("x = torch.Tensor{1, 2, 3}")
    with pytest.raises(luatorch.LuaError, match=message):
        lua.execute(code)
    assert lua.eval("x").numpy().tolist() == [1, 2, 3]


def test_tensor_memory_drives_the_collector(th):
    count_survivors = """
        local alive, most = setmetatable({}, { __mode = 'v' }), 0
        for i = 1, 200 do
          alive[i] = torch.Tensor(1e6)
          local count = 0
          for _ in pairs(alive) do count = count + 1 end
          most = math.max(most, count)
        end
        io.write(most)"""
    assert int(th("-e", count_survivors).stdout) <= 28  # 192 MB of garbage, and a few live


def test_a_forked_child_has_a_working_pool():
    run_python(f"""
import os, luatorch
lua = luatorch.Runtime()
lua.execute("torch.setnumthreads(2)")
expected = lua.eval({PRODUCT!r})
if os.fork() == 0:
    os._exit(lua.eval({PRODUCT!r}) != expected)
assert os.wait()[1] == 0
""")


@pytest.mark.parametrize("first", ["luatorch", "others"])
def test_it_shares_a_process_with_scipy_and_pytorch(first):
    pytest.importorskip("scipy")
    pytest.importorskip("torch")
    ours = f"import luatorch; assert luatorch.Runtime().eval({PRODUCT!r}) == 300 * 300 * 301\n"
    others = (
        "import numpy, scipy.linalg, torch; a = torch.ones(300, 300)\n"
        "assert (a @ a)[0, 0] == scipy.linalg.blas.sgemm(1, a.numpy(), a.numpy())[0, 0] == 300\n"
    )
    run_python(ours + others + ours if first == "luatorch" else others + ours + others)
