"""What a host that runs for a long time relies on."""

import subprocess
import sys
import weakref

import numpy as np
import pytest

import luatorch


@pytest.mark.parametrize("wrap", [lambda data: data[:8], lambda data: lambda: data[0]])
@pytest.mark.parametrize("caller", ["Python", "Lua"])
def test_what_holds_a_dropped_array_is_let_go(lua, wrap, caller):
    arrays = []

    def make():
        data = np.ones((5000, 1000))
        arrays.append(weakref.ref(data))
        return wrap(data)

    if caller == "Lua":
        lua.execute("for _ = 1, 30 do (...)() end", make)
    else:
        for _ in range(30):
            lua.execute("", make())
    assert sum(array() is not None for array in arrays) < 15


def read_only(array):
    array.flags.writeable = False
    return array


COPIED = [np.arange(4.0)[::-1], np.arange(4.0).astype(">f8"), read_only(np.arange(4.0))]
WRITES = [
    "x:mul(2)",
    "x[1] = 7",
    "x[{ { 1, 2 } }] = 7",
    "x:storage()[1] = 7",
    "x:storage():fill(7)",
    "x:view(2, 2):t():zero()",
    "x:apply(math.sin)",
    "torch.add(x, x:clone(), 1)",
    "x:indexFill(1, torch.LongTensor{ 1 }, 7)",
    "require('nn').ReLU(true):forward(x)",
]


@pytest.mark.parametrize("array", COPIED)
@pytest.mark.parametrize("write", WRITES)
def test_a_write_that_cannot_reach_its_array_is_an_error(lua, array, write):
    lua.globals["x"] = array
    assert lua.eval("x:clone():mul(2):sum(), x:apply(function() end)[3]") == (12, array[2])
    with pytest.raises(luatorch.LuaError, match="a write cannot reach"):
        lua.execute(write)


def test_a_second_ctrl_c_does_not_end_the_host():
    program = """if True:
        import luatorch
        try:
            luatorch.Runtime().execute('''
                local ffi = require('ffi')
                ffi.cdef('int system(const char *); int getpid(void); int pclose(void *);')
                ffi.cdef('void *popen(const char *, const char *);')
                local press = ('kill -INT %d; sleep 0.1;'):format(ffi.C.getpid())
                ffi.C.pclose(ffi.C.popen('sleep 0.3;' .. press:rep(3), 'r'))
                while true do torch.ones(1) end''')
        except KeyboardInterrupt:
            print("alive")
    """
    ended = subprocess.run([sys.executable, "-c", program], capture_output=True, timeout=60)
    assert (ended.returncode, ended.stdout) == (0, b"alive\n")


FINALISERS = {
    "newproxy": "getmetatable(newproxy(true)).__gc = finalise",
    "replaced": "local m = getmetatable(newproxy(true)); m.__gc = type; m.__gc = finalise",
    "rawset": "rawset(getmetatable(newproxy(newproxy(true))), '__gc', finalise)",
    "ffi.gc": "ffi.gc(ffi.new('int[1]'), finalise)",
    "ffi.metatype": "Kind()",
    "debug.setmetatable": "debug.setmetatable(newproxy(), { __gc = finalise })",
}


@pytest.mark.parametrize("way", FINALISERS)
def test_a_finaliser_may_make_tensors(lua, way):
    finalised = lua.execute(f"""
        local ffi, count, seen = require('ffi'), 0, setmetatable({{}}, {{ __mode = 'k' }})
        local function fresh(x) assert(not seen[x]); seen[x] = true; return x end
        local function finalise()
          count = count + torch.cat({{ fresh(torch.Tensor(7, 9)):fill(1) }}):sum() / 63
        end
        local Kind = ffi.metatype('struct {{ int n; }}', {{ __gc = finalise }})
        for _ = 1, 20000 do
          {FINALISERS[way]}
          local x = fresh(torch.ones(4, 5))
          assert(torch.cat({{ x, x }}):view(5, 8):sum() == 40)
        end
        return count
    """)
    assert finalised > 1000


def test_a_library_outlives_the_workers_that_used_it(th, tmp_path):
    (tmp_path / "slow.c").write_text("""
        #include <pthread.h>
        #include <unistd.h>
        static volatile int ended;
        static void end(void* value) { usleep(20000); ++ended; }
        static pthread_key_t key;
        void use(void) { pthread_key_create(&key, end); pthread_setspecific(key, ""); }
    """)
    subprocess.run(["cc", "-shared", "-fPIC", "slow.c", "-o", "slow.so"], cwd=tmp_path, check=True)
    script = """
        local pool = require('threads').Threads(2, function()
          require('ffi').cdef('void use(void);')
          require('ffi').load('./slow.so').use()
        end)
        pool:terminate()
        sys.sleep(0.1)
    """
    assert th("-e", script, cwd=tmp_path).returncode == 0


def test_a_finaliser_may_make_tensors_as_the_runtime_closes(lua):
    total = np.zeros(1)
    lua.execute(
        """
        local total = ...
        last = newproxy(true)
        getmetatable(last).__gc = function() total:add(torch.ones(3):sum()) end
        for _ = 1, 600 do torch.ones(1) end
    """,
        total,
    )
    lua.close()
    assert total == 3
