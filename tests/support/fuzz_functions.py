"""Loads, runs and saves damaged functions of every dialect. It takes fuzz_t7.py's options."""

import random
import sys
from pathlib import Path

import dialects
import fuzz_t7
import t7

import luatorch

# A damaged function may loop for ever, double a string at each step, or if it is trusted, replace
# a global that the reader needs.
CHECK = """
jit.off()
local G, next, pcall, sethook, globals, steps = _G, next, pcall, debug.sethook, {}
for name, value in next, G do globals[name] = value end
local error, collectgarbage = error, collectgarbage
local function stop()
  steps = steps + 1
  if steps > 3000 or collectgarbage('count') > 200000 then error('it runs too long') end
end
return function(path, bytecode)
  local f = torch.load(path, { bytecode = bytecode })
  steps = 0
  sethook(stop, '', 5)
  local ran, result = pcall(f, 3, 5, 7)
  sethook()
  for name, value in next, globals do G[name] = value end
  pcall(function() torch.deserialize(torch.serialize(result)) end)
  -- An upvalue may now hold a package that the function has no right to copy.
  local saved, problem = pcall(function() torch.deserialize(torch.serialize(f)) end)
  assert(saved or problem:find('from a file may not'), problem)
  return ran
end
"""


def corpus():
    return [function for name in dialects.NAMES for function, _ in dialects.programs(name).values()]


def damage(draw, data, donor):
    at, choice = draw.randrange(len(data)), draw.random()
    if choice < 0.5:
        data[at] ^= 1 << draw.randrange(8)
    elif choice < 0.8:
        data[at] = draw.choice([0, 1, 127, 128, 255, draw.randrange(100)])
    else:
        piece = donor[draw.randrange(len(donor)) :][: draw.choice([4, 4, 8, 40])]
        data[at : at + (len(piece) if choice < 0.95 else 0)] = piece


class Fuzzer:
    def __init__(self, folder):
        self.path, self.corpus = Path(folder) / "case.t7", corpus()
        self.check = luatorch.Runtime(direct_output=True).execute(CHECK)

    def run(self, seed):
        """Returns whether the function ran to its end."""
        draw = random.Random(seed)
        function = draw.choice(self.corpus)
        data = bytearray(function.bytecode)
        for _ in range(draw.choice([1, 1, 1, 2, 3, 6])):
            damage(draw, data, draw.choice([function, draw.choice(self.corpus)]).bytecode)
        self.path.write_bytes(t7.dumps(t7.Function(bytes(data), function.upvalues)))
        return self.check(str(self.path), draw.choice([None, None, True]))


if __name__ == "__main__":
    corpus()  # before the forks
    sys.exit(fuzz_t7.main(Fuzzer))
