"""`th --profile`. The figures that are checked are counts, and lower bounds from sleeping."""

import re
import signal
import subprocess
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import pytest

from luatorch import _device
from luatorch._debugging import profiler
from luatorch._native.door import Operand

SCRIPT = """\
require 'nngraph'
local Slow = torch.class('nn.Slow', 'nn.Identity')
function Slow:updateOutput(input)
  sys.sleep(0.05)
  return nn.Identity.updateOutput(self, input)
end
torch.manualSeed(1)
local net = nn.Sequential():add(nn.SpatialConvolution(3, 64, 5, 5))
net:add(nn.Sequential():add(nn.ReLU()):add(nn.Slow()))
local x = torch.rand(8, 3, 16, 16)
pcall(net.forward, net, torch.rand(2))
net:forward(x[{{1}}])
for _, copy in ipairs{net, net:clone()} do
  print(copy:backward(x, copy:forward(x)):sum())
end
local node = nn.Identity()()
local graph = nn.gModule({node}, {nn.Linear(2, 3)(node)})
nn.MSECriterion():forward(graph:forward(torch.ones(2)), torch.ones(3))
os.execute('sleep 0.1')
local frozen = nn.Linear(2, 2)
frozen.accGradParameters = nn.Module.accGradParameters
print(#torch.serialize(frozen))
os.exit(3)
"""


def rows(report, title):
    section = report.split(f"\nBy {title}")[1].split("\n\n")[0].splitlines()[2:]
    return [re.split(r"\s{2,}", line.strip()) for line in section]


def test_the_report_and_the_scripts_own_results(th, tmp_path):
    (tmp_path / "s.lua").write_text(SCRIPT)
    plain, result = th("s.lua", cwd=tmp_path), th("--profile", "s.lua", cwd=tmp_path)
    assert (result.stdout, result.returncode, plain.stderr) == (plain.stdout, 3, "")
    layers = rows(result.stderr, "layer")
    assert [row[3:] for row in layers[:5]] == [
        ["3", "8x64x12x12", "nn.Sequential, 2 copies, run at s.lua:11"],
        ["3", "1", "8x64x12x12", "nn.SpatialConvolution(3 -> 64, 5x5)"],
        ["3", "2", "8x64x12x12", "nn.Sequential"],
        ["3", "2.1", "8x64x12x12", "nn.ReLU"],
        ["3", "2.2", "8x64x12x12", "nn.Slow"],
    ]
    forward, backward = ([float(row[column]) for row in layers] for column in (1, 2))
    assert forward[0] >= forward[2] >= forward[4] >= 0.15
    assert backward[0] >= backward[1] > 0
    assert ["1", "2", "3", "nn.Linear(2 -> 3)"] in [row[3:] for row in layers]
    assert ["1", "number", "nn.MSECriterion, run at s.lua:18"] in [row[3:] for row in layers]
    assert "3" in [row[2] for row in rows(result.stderr, "kernel") if "conv" in row[3].lower()]
    lines = {row[2]: (float(row[1]), row[3]) for row in rows(result.stderr, "line")}
    assert lines["s.lua:4"][0] >= 0.14
    assert lines["s.lua:19"] >= (0.09, "") and lines["s.lua:19"][1] == "os.execute('sleep 0.1')"


@pytest.mark.parametrize("body", ["", "x:add(1)"])
def test_one_ctrl_c_prints_the_report(body):
    code = f"x = torch.ones(9) sys.sleep(0.02) print(1) while true do {body} end"
    with subprocess.Popen(
        [sys.executable, Path(__file__).parents[2] / "repl.py", "--profile", "-e", code],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    ) as child:
        try:
            child.stdout.readline()
            child.send_signal(signal.SIGINT)
            report = child.communicate(timeout=60)[1]
        finally:
            child.kill()
    assert child.returncode == 130
    assert report.startswith("th: interrupted!")
    assert rows(report, "line")[0][2] == "(command line):1"


def test_it_needs_a_program(th):
    assert th("--profile").stderr.startswith("th: --profile needs a script or -e\n")


def test_ctrl_c_in_the_middle_of_a_sample_is_survived(th):
    result = th(
        "--profile",
        "-e",
        """
        local ffi, sources = require 'ffi', require 'luatorch.debugging.sources'
        ffi.cdef 'int raise(int);'
        local innermost, x = sources.innermost, torch.ones(2)
        function sources.innermost()
          sources.innermost = innermost
          ffi.C.raise(2)
          return innermost()
        end
        while true do x:add(1) end""",
    )
    assert (result.returncode, "By kernel" in result.stderr) == (130, True)


def test_a_kernels_time_includes_the_wait_for_its_gpu(monkeypatch):
    waited = []

    def synchronize(device):
        waited.append(device)
        time.sleep(0.02)

    monkeypatch.setattr(_device, "started", SimpleNamespace(synchronize=synchronize))
    clock = profiler._KernelClock()
    for name, device in (("here", 0), ("there", 2)):
        x = Operand(0, 0, device, 0, None, (1,), (1,), 0)
        for finished in (False, True):
            clock(name, (x, x, 1.5), finished, None)
    assert waited == [2]
    assert clock.seconds["there"] >= 0.02
