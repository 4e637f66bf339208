"""Feeds the .t7 reader damaged files. A case depends on its seed alone.

    python tests/support/fuzz_t7.py --seconds 3600     a long run, which logs each failing seed
    python tests/support/fuzz_t7.py --first 17 --cases 1     one case again

docs/files.md shows how to run it under AddressSanitizer.
"""

import argparse
import mmap
import os
import random
import signal
import struct
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import t7

import luatorch

SECONDS_PER_CASE = 60
CASES_PER_PROCESS = 5000
NUMBERS = [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, -1, 63, 64, 65, 255, 4097, 2**16, 2**31 - 1, -(2**31)]
LONGS = [*NUMBERS, 2**31, 2**32, 2**40, 2**53, 2**61, 2**62, 2**63 - 1, -(2**63)]
WORDS = [
    *("torch.File", "torch.Timer", "torch.Generator", "torch.CudaTensor", "torch.LongStorage"),
    *("nn.Reshape", "nn.Sequential", "nn.gModule", "nn.BatchNormalization", "nn.WeightNorm"),
    *("nn.GPU", "nn.DataParallelTable", "cudnn.TemporalConvolution", "tds.Vec", "tds.Hash"),
    *("V 0", "V nan", "read", "write", "type", "pow", "size", "modules", "__contents", "_ENV"),
]

# Whatever loads must be safe to touch, and must save and load again.
CHECK = """
local function touch(value, seen)
  if torch.isTensor(value) and value:dim() > 0 then
    local last = value
    for d = 1, value:dim() do
      last = last:narrow(d, value:size(d), 1)
    end
    last:clone()
  elseif type(value) == 'table' and not seen[value] then
    seen[value] = true
    for key, item in next, value do
      touch(key, seen)
      touch(item, seen)
    end
  end
end

return function(path, bytecode)
  local ok, value = pcall(torch.load, path, { bytecode = bytecode })
  local ran = ran_stored_code
  ran_stored_code = nil
  assert(not ran, 'a stored function ran')
  if not ok then
    assert(value:find('cannot load <' .. path .. '>: ', 1, true), value)
    return false
  end
  touch(value, {})
  torch.deserialize(torch.serialize(value), { bytecode = bytecode })
  return true
end
"""

STORED = """
local a, b
return string.dump(function(x)
  ran_stored_code = true
  return a, b, #x, 1.5, 2LL, { 1, k = 'v', 0.5 }, function() return a end
end)
"""


def samples(bytecode):
    """One value of each kind that the reader treats in a way of its own."""
    cycle = {"text": "a\r\nb", "numbers": [1.5, float("nan"), float("inf"), True]}
    cycle["self"] = cycle
    stored = t7.storage(range(12))
    views = [t7.view(stored, [3, 4], [4, 1]), t7.view(stored, [2, 5], [0, 2], 3), stored]
    cells = [{"name": "a", "id": 1, "value": cycle}, {"name": "b", "id": 2}]
    function = t7.Function(bytecode, cells)
    trap = dict.fromkeys(["pow", "add", "size", "new", "clone", "double", "type"], function)
    ones = np.ones(2)
    layers = [
        t7.layer("cudnn.SpatialConvolution", "Cuda", weight=np.ones((2, 1, 1, 1)), groups=2),
        t7.layer("cudnn.SpatialAveragePooling", "Cuda", kW=2, kH=2, _type="torch.CudaTensor"),
        t7.layer("nn.SpatialBatchNormalization", running_std=ones, running_mean=ones, train=0),
        t7.layer("nn.Reshape", size=t7.storage([2, 3], "Long"), read=function, type=function),
        t7.layer("nn.Unheard", weight=ones, updateOutput=t7.Function(b"\x1bLuaQ", [], 7)),
    ]
    normalised = {"v": np.ones((2, 2)), "g": np.ones((2, 1))}
    normalised["weightSize"] = t7.storage([2, 2], "Long")
    network = t7.layer("nn.Sequential", modules=layers)
    return [
        cycle,
        views,
        [t7.tensor([[1, 2], [3, 4]], element) for element in t7.ELEMENTS],
        [function, t7.Function(bytecode, [1, 2], 7), t7.Function(bytecode, [3], 6)],
        network,
        [t7.layer("nn.BatchNormalization", running_std=trap, eps=trap), layers[3]],
        t7.Object("nn.DataParallelTable", [[1, 2], {"modules": [layers[0]]}], 3),
        t7.Object("tds.Hash", [t7.Raw("long", [2]), 1, views, "key", t7.tensor()], 0),
        t7.layer("nn.WeightNorm", modules=[t7.layer("nn.Linear")], outputDim=1, **normalised),
        t7.Object("Old", [t7.Object("tds.Vec", [t7.Raw("long", [1]), 5], 0)], None),
        t7.Object("torch.Generator", [t7.Raw("array", np.ones(5048, "u1"))]),
    ]


def change_token(draw, tokens, donors):
    at = draw.randrange(len(tokens))
    kind, contents = tokens[at]
    choice = draw.random()
    if choice < 0.15:
        donor = draw.choice(donors)
        start = draw.randrange(len(donor))
        tokens[at : at + draw.randrange(4)] = donor[start : start + draw.randrange(1, 30)]
    elif kind == "int":
        tokens[at] = kind, draw.choice([*NUMBERS, draw.randrange(40)])
    elif kind == "long":
        tokens[at] = kind, [draw.choice([value, draw.choice(LONGS)]) for value in contents]
    elif contents.itemsize == 1 and choice < 0.6 and at:
        tokens[at - 1 : at + 1] = list(t7.tokens(draw.choice(WORDS)))[1:]
    elif contents.size:
        data = bytearray(contents.tobytes())
        data[draw.randrange(len(data))] = draw.randrange(256)
        tokens[at] = kind, np.frombuffer(data, contents.dtype)


def change_bytes(draw, data):
    at = draw.randrange(len(data) + 1)
    choice = draw.randrange(4)
    if choice == 0:
        return data[:at]
    inserted = draw.randbytes(draw.randrange(5)) if choice == 1 else bytes([draw.randrange(10)])
    return data[:at] + inserted + data[at + draw.randrange(3) :]


class Fuzzer:
    def __init__(self, folder):
        self.path = Path(folder) / "case.t7"
        self.lua = luatorch.Runtime(direct_output=True)
        self.lua.execute("io.stderr = { write = function() end }")  # warnings of missing classes
        self.check = self.lua.execute(CHECK)
        self.corpus = [list(t7.tokens(value)) for value in samples(self.lua.execute(STORED))]

    def run(self, seed):
        """Returns whether the case loaded, and raises if the reader misbehaved."""
        draw = random.Random(seed)
        tokens = list(draw.choice(self.corpus))
        for _ in range(draw.choice([0, 1, 1, 1, 2, 3, 6])):
            change_token(draw, tokens, self.corpus)
        data = t7.encode(tokens, draw.choice(t7.FORMATS))
        for _ in range(draw.choice([0, 0, 0, 1, 3])):
            data = change_bytes(draw, data)
        self.path.write_bytes(data)
        return self.check(str(self.path), draw.choice([None, True, False]))


def work(fuzzer, seeds, deadline, progress):
    """Runs in a child process, which a crash or a hang may end."""
    _, loaded, failed = struct.unpack("3q", progress)
    for seed in seeds:
        progress[:] = struct.pack("3q", seed, loaded, failed)
        signal.alarm(SECONDS_PER_CASE)
        try:
            loaded += fuzzer.run(seed)
        except luatorch.LuaError as error:
            failed += 1
            print(f"FAILED seed {seed}: {error.message!r}", flush=True)
        if time.monotonic() > deadline:
            break
    progress[:] = struct.pack("3q", seed, loaded, failed)


def main(kind=Fuzzer):
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--cases", type=int, default=sys.maxsize // 2)
    parser.add_argument("--seconds", type=float, default=60)
    options = parser.parse_args()
    deadline, stop = time.monotonic() + options.seconds, options.first + options.cases
    seed, loaded, failed = options.first, 0, 0
    progress = mmap.mmap(-1, struct.calcsize("3q"))
    with tempfile.TemporaryDirectory() as folder:
        while seed < stop and time.monotonic() < deadline:
            progress[:] = struct.pack("3q", seed, loaded, failed)
            if not os.fork():
                try:
                    work(
                        kind(folder),
                        range(seed, min(seed + CASES_PER_PROCESS, stop)),
                        deadline,
                        progress,
                    )
                    os._exit(0)
                finally:
                    sys.excepthook(*sys.exc_info())
                    os._exit(1)
            status = os.waitstatus_to_exitcode(os.wait()[1])
            seed, loaded, failed = struct.unpack("3q", progress)
            if status:
                failed += 1
                print(f"FAILED seed {seed}: the process ended with status {status}")
            seed += 1
            print(f"{seed - options.first} cases, {loaded} loaded, {failed} failed", flush=True)
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
