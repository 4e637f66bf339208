import shutil
from pathlib import Path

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


def test_the_extension_chooses_the_format(lua, tmp_path):
    lua.execute(NETWORK + "graph.graphvizFile(net.fg, 'dot', ...)", str(tmp_path / "net.PNG"))
    assert (tmp_path / "net.PNG").read_bytes().startswith(b"\x89PNG")
    with pytest.raises(luatorch.LuaError, match="has no extension"):
        lua.execute("graph.graphvizFile(net.fg, 'dot', 'net')")


def test_display_says_where_it_has_drawn(th):
    printed = th("-e", NETWORK + "nngraph.display(net)").stdout
    picture = Path(printed.removeprefix("the graph is drawn in ").strip())
    assert "nn.Linear(3 &#45;&gt; 2)" in picture.read_text()
    picture.unlink()
    picture.with_suffix(".dot").unlink()


def test_a_missing_folder_is_reported_at_the_call(lua, tmp_path):
    with pytest.raises(luatorch.LuaError, match=r":5: cannot open <.*/no/net\.dot>"):
        lua.execute(NETWORK + "graph.dot(net.fg, 'title', ...)", str(tmp_path / "no" / "net"))
