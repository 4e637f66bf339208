import shutil

import pytest

import luatorch

pytestmark = pytest.mark.skipif(not shutil.which("dot"), reason="Graphviz is not installed")

NETWORK = """
require 'nngraph'
local x = nn.Identity()():annotate{name = 'a "quoted" name\\\\'}
net = nn.gModule({x}, {nn.Linear(3, 2)(x)})
"""


def test_a_picture_is_saved_under_any_name(lua, tmp_path):
    stem = tmp_path / "it's a $(graph)"
    lua.execute(NETWORK + "graph.dot(net.fg, 'title', ...)", str(stem))
    assert "a &quot;quoted&quot; name\\" in stem.with_suffix(".svg").read_text()
    assert stem.with_suffix(".dot").read_text().startswith("digraph G {")


def test_debugging_marks_the_node_that_failed(lua, tmp_path):
    with pytest.raises(luatorch.LuaError, match="size mismatch"):
        script = NETWORK + "nngraph.setDebug(true) net.name = ... net:forward(torch.ones(4))"
        lua.execute(script, str(tmp_path / "net"))
    assert (tmp_path / "net.svg").read_text().count('fill="red"') == 1
