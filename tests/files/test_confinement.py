"""What a function from a file can and cannot reach."""

import pickle

import pytest

import luatorch

SCRIPT = """
require 'nngraph'; require 'optim'; require 'image'
ffi, lfs = require 'ffi', require 'lfs'
opt, sizes, steps, folder = { save = 'out', names = { 'a', 'b' }, rate = 2 }, { 2, 3 }, 0, 'out'
function run(command) os.execute(command) end
local Mine = torch.class('nn.Mine', 'nn.Module')
function Mine:updateOutput(x) return x + 1 end
return function(body, options, python)
  torch.save('f.t7', assert(loadstring('local x, layer, python = ... ' .. body)))
  return torch.load('f.t7', options)(torch.ones(2), nn.Linear(2, 2), python)
end
"""

REFUSED = """
io.open('touched', 'w')
io.popen('touch touched')
io.output('touched')
os.execute('touch touched')
os.remove('f.t7')
os.getenv('HOME')
os.exit(0)
require('ffi')
require('io')
require('nn os')
local c = ffi.C
ffi.cast('int *', 0)
lfs.mkdir('touched')
paths.mkdir('touched')
sys.execute('touch touched')
xlua.log('touched')
run('touch touched')
python()
loadstring('return 1')
load('return 1')
dofile('f.t7')
include('f.t7')
local found = package.loaded
debug.getregistry()
getfenv(0)
setfenv(1, {})
newproxy(true)
jit.off()
string.dump(print)
local dump = ('').dump
torch.save('touched', 1)
torch.load('f.t7')
torch.deserialize('')
torch.DiskFile('touched', 'w')
torch.PipeFile('touch touched')
torch.getmetatable('torch.DiskFile').new('touched', 'w')
torch.getconstructortable('torch.DiskFile')('touched', 'w')
torch.CmdLine():log('touched', {})
torch.class('os.execute')
torch.getenv(print)
torch.pushudata(1, 'torch.FloatTensor')
torch.ByteStorage('touched', true, 1)
torch.Storage(1, 4096)
x:storage().new('touched', true, 1)
x:storage().__constructor('touched', true, 1)
x:data()
x:cdata()
torch.data(x)
x:free()
x:storage():retain()
x:__gc()
pcall(x.data, x)
for _, member in pairs(getmetatable(x)) do end
local data = setmetatable({}, { __index = x }).data
optim.Logger('touched')
torch.factory('optim.Logger')():__init('touched')
image.save('touched', x)
graph.dot(nil, nil, 'touched')
nngraph.setDebug(true)
string.format = print
getmetatable('').__index = {}
getmetatable(true).__pow = print
rawset(_G, 'print', 1)
_G._G.os = 1
print = 1
folder = '/'
opt.save = '/'
table.insert(opt.names, 'c')
nn.Module.forward = print
layer.__index.forward = print
getmetatable(layer).forward = print
x.THNN.Threshold_updateOutput = print
coroutine.wrap(function() os.execute('touch touched') end)()
layer.updateOutput = function() io.open('touched', 'w') end layer:clone():forward(x)
""".strip().splitlines()

ALLOWED = {
    "return math.max(#x:totable(), ('%d'):format(5) + #table.concat({ 'a' }))": 6,
    "return torch.cmul(x, torch.Tensor({ 2, 3 })):sum() + x.new(3):fill(1):sum()": 8,
    "return torch.LongStorage({ 1, 2 })[2] + torch.Storage(3):size() + (-x * 2)[1]": 3,
    "return nn.Sequential():add(nn.Mine()):add(nn.ReLU()):clone():float():forward(x:float())[1]": 2,
    "return torch.isTypeOf(layer, nn.Module) and torch.type(nn.Linear.new(1, 1))": "nn.Linear",
    "return nn.Linear.updateOutput(layer, x):size(1)": 2,
    "return torch.type(setmetatable({}, getmetatable(layer)))": "nn.Linear",
    "local i = nn.Identity()() return nn.gModule({ i }, { nn.Abs()(i) }):forward(-x)[1]": 1,
    "return require('optim').sgd(function() return 0, x end, x, { learningRate = 1 })[1]": 0,
    "return image.scale(torch.ones(1, 2, 2), 4, 4):nElement()": 16,
    "return torch.zeros(unpack(sizes)):nElement() * opt.rate": 12,
    "return table.concat(opt.names) .. #opt.names .. select(2, unpack(opt.names))": "ab2b",
    "local n = 0 for _ in pairs(opt) do n = n + 1 end return n": 3,
    "word = 'a' word = word .. 'b' list = { word } list[2] = 'c' return table.concat(list)": "abc",
    "io.stderr:write(''):flush() io.write('') return os.time() > 0": True,
    "local t = torch.Timer():stop():resume() return t:time().real >= 0": True,
    "return x:clone():apply(function(v) return v + 1 end):sum()": 4,
}


@pytest.fixture(scope="module")
def state():
    lua = luatorch.Runtime()
    return lua, lua.execute(SCRIPT)


@pytest.fixture
def run(state, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return state[1]


@pytest.mark.parametrize("body", REFUSED)
def test_refused(run, tmp_path, body):
    with pytest.raises(luatorch.LuaError, match=r"th --trust.*\{bytecode = true\}"):
        run(body, None, print if "python" in body else None)
    assert [path.name for path in tmp_path.iterdir()] == ["f.t7"]


@pytest.mark.parametrize(("body", "result"), ALLOWED.items())
def test_allowed(run, body, result):
    assert run(body) == result


def test_every_method_of_a_tensor_or_a_layer_is_allowed_but_those_for_addresses_and_files(
    state, run
):
    state[0].execute("""
        local x, names = torch.ones(2), {}
        for _, object in ipairs({ x, x:storage(), nn.Module }) do
          for name in pairs(getmetatable(object)) do names[#names + 1] = name end
        end
        method_names = names""")
    body = """local refused = {}
        for _, name in ipairs(method_names) do
          if not pcall(function() return x[name], x:storage()[name], layer[name] end) then
            refused[name] = true
          end
        end
        return refused"""
    assert sorted(run(body).keys()) == [
        "__factory",
        "__gc",
        "cdata",
        "data",
        "free",
        "read",
        "retain",
        "write",
    ]


def test_numbers_in_globals_are_shared_with_the_script(state, run):
    run("steps = steps + 1 sizes[3] = 1")
    assert state[0].eval("steps, table.remove(sizes)") == (1, 1)


WRITER = "torch.save('f.t7', function(name) io.open(name, 'w'):close() end)"
IN_WORKER = """
local f, name = ...
local pool = require('threads').Threads(1)
pool:addjob(function() f(name) end)
pool:terminate()
"""


def test_a_copy_in_memory_has_the_standing_of_its_original(lua, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    own = lua.execute("return function(name) io.open(name, 'w'):close() end")
    lua.execute("torch.save('f.t7', ...)", own)
    lua.execute(IN_WORKER, own, "own")
    lua.execute(IN_WORKER, lua.eval("torch.load('f.t7', { bytecode = true })"), "trusted")
    for loaded in ("torch.load('f.t7')", "torch.DiskFile('f.t7'):binary():readObject()"):
        with pytest.raises(luatorch.LuaError, match="--trust"):
            lua.execute(IN_WORKER, lua.eval(loaded), "confined")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["f.t7", "own", "trusted"]


def test_trust_on_the_command_line(th, lua, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    lua.execute(WRITER)
    by_hand = "torch.deserialize(io.open('f.t7'):read('*a'))('touched')"
    assert "may not use io.open" in th("-e", by_hand).stderr
    assert th("--trust", "-e", "torch.load('f.t7')('touched')").returncode == 0
    assert (tmp_path / "touched").exists()


@pytest.mark.parametrize(
    ("bytecode", "message"), [(None, "--trust"), (False, "turned off"), (True, "it ran")]
)
def test_a_pickled_layer_keeps_the_limits_of_its_functions(lua, tmp_path, bytecode, message):
    script = """
        local path, bytecode = ...
        require('nn')
        local layer = nn.Identity()
        function layer.updateOutput() error(os.getenv('PATH') and 'it ran') end
        torch.save(path, layer)
        return torch.load(path, { bytecode = bytecode })
    """
    model = luatorch.nn.LuaModule(lua.execute(script, tmp_path / "m.t7", bytecode))
    with pytest.raises(luatorch.LuaError, match=message):
        pickle.loads(pickle.dumps(pickle.loads(pickle.dumps(model))))(luatorch.ones(1))
