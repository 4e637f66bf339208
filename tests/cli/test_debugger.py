"""`th --debug` and `breakpoint()`, through a pipe. test_terminal.py has them on a screen."""

import pytest

BROKEN = """\
require 'nn'
local Scale = torch.class('nn.Scale', 'nn.Module')
function Scale:updateOutput(input)
  local factor = self.factors[input:size(1)]
  return self.output:mul(input, factor + 0)
end
local net = nn.Sequential():add(nn.Sequential():add(nn.Scale())):add(nn.Linear(tonumber(arg[1]), 2))
net:get(1):get(1).factors = {1, 2}
local function step(batch, ...)
  local unused, list = batch * 10, 'mine'
  local y = net:forward(torch.ones(batch, 4))
  return y
end
pcall(step, 7)
for i = 1, 301 do step(i > 300 and 3 or 1, 'a', 'b') end
"""


@pytest.fixture
def debug(th, tmp_path):
    def run(script, typed, *arguments, option="--debug"):
        (tmp_path / "s.lua").write_text(script)
        return th(option, "s.lua", *arguments, input="\n".join(typed), cwd=tmp_path)

    return run


def said(result):
    """What was printed between angle brackets."""
    return [line[1 : line.index(">")] for line in result.stdout.splitlines() if line[:1] == "<"]


def show(expression):
    return f"print('<' .. tostring({expression}) .. '>')"


def test_an_error_inside_containers_opens_the_layers_own_frame(debug):
    typed = [show("input:size(1)"), "error('typo')", "up", show("unused"), show("select(2, ...)")]
    typed += [show("#net"), "=list", "up 9", show("i"), "up", "down", "where", "exit", show(0)]
    result = debug(BROKEN, typed, 4)
    assert (said(result), result.returncode) == (["3", "30", "b", "2", "301"], 1)
    assert result.stdout.startswith("s.lua:5, in nn.Scale\n")
    assert "->    5    return self.output:mul(input, factor + 0)\n" in result.stdout
    assert "  input  = DoubleTensor - size: 3x4\n  factor = nil\n" in result.stdout
    assert "\nmine\t\n" in result.stdout
    assert "this is the outermost frame" in result.stdout
    assert result.stdout.endswith(
        "   s.lua:15, in the main chunk\n-> s.lua:11, in function 'step'\n   s.lua:5, in nn.Scale\n"
    )


def test_a_built_in_layer_that_fails_is_one_step_down(debug):
    result = debug(BROKEN, ["down", show("self.weight:size(2) .. ' ' .. input:size(2)")], 5)
    assert result.stdout.startswith("s.lua:11, in function 'step'\n")
    assert said(result) == ["5 4"]


@pytest.mark.parametrize("option", ["--debug", "--"])
def test_a_breakpoint_changes_variables_and_goes_on(debug, option):
    script = """
        local shared, x = 1, 'outer'
        local function f(x)
          local function get() return x end
          breakpoint()
          return x + shared
        end
        local before = 0
        local sum = f(2)
        print('<' .. sum + before .. x .. '>')
        coroutine.wrap(function(n) breakpoint() print('<' .. n .. '>') end)(5)"""
    typed = [f"x = 20 {show('get()')}", "shared = 100", "up", "before = 3000", "continue"]
    result = debug(script, [*typed, "n = n + 1"], option=option)
    assert (said(result), result.returncode) == (["20", "3120outer", "6"], 0)


def test_exit_at_a_breakpoint_ends_the_script(debug):
    result = debug("pcall(breakpoint) print('<on>')", ["exit"])
    assert (said(result), result.returncode) == ([], 1)


@pytest.mark.parametrize(
    ("layer", "x", "reason"),
    [
        ("Log()", "-1", "nn.Log at position 2.1 has a NaN in its output. It was given none."),
        ("Log()", "0/0", "nn.Identity at position 1 has a NaN in its output. There was already"),
        ("Log()", "0", "nn.Log at position 2.1 has a NaN in its gradInput. It was given none."),
        ("Linear(1, 1)", "1/0", "nn.Linear(1 -> 1) at position 2.1 has a NaN in its gradWeight."),
    ],
)
def test_it_stops_at_the_first_nan_only(debug, layer, x, reason):
    script = f"""require 'nn'
        local net = nn.Sequential():add(nn.Identity()):add(nn.Sequential():add(nn.{layer}))
        net:zeroGradParameters()
        nn.Identity():forward(torch.Tensor{{1/0, -1/0}})
        local x = torch.Tensor{{{x}}}
        for _ = 1, 2 do net:forward(x) net:backward(x, torch.zeros(1)) end"""
    result = debug(script, [show("self"), "up", show("#net"), "continue"], option="--debug=nan")
    assert result.stderr.startswith(reason)
    assert result.stderr.count("\n") == 1
    assert (said(result)[1], result.returncode) == ("2", 0)


@pytest.mark.parametrize("script", ["x = = 1", "local function f() f() end f()", "error({})"])
def test_odd_failures_are_reported(debug, script):
    result = debug(script, ["where"])
    assert result.returncode == 1
    assert result.stderr.count("th: ") == 1


def test_a_breakpoint_after_a_hot_loop_sees_its_variables(th, tmp_path):
    (tmp_path / "hot.lua").write_text("""
        for i = 1, 1000 do
          local twice = 2 * i
          if i == 900 then breakpoint() end
        end
    """)
    assert "twice = 1800" in th("hot.lua", cwd=tmp_path, input="continue\n").stdout


def test_a_breakpoint_sees_the_variables_of_a_hot_loop_in_another_file(th, tmp_path):
    (tmp_path / "inner.lua").write_text("return function(i) if i == 900 then breakpoint() end end")
    (tmp_path / "hot.lua").write_text("""
        local inner = dofile('inner.lua')
        for i = 1, 1000 do
          local twice = 2 * i
          inner(i)
        end
    """)
    assert "twice = 1800" in th("hot.lua", cwd=tmp_path, input="up\nlocals\ncontinue\n").stdout


def test_a_breakpoint_in_a_comment_leaves_the_compiler_on(th):
    result = th("-e", "print((jit.status())) -- breakpoint()")
    assert result.stdout.strip() == "true"
