"""The installed kernel, through Jupyter's own client."""

import base64
import io
import wave
from pathlib import Path

import pytest
from jupyter_client.manager import start_new_kernel
from PIL import Image

from luatorch._cli import tool


class Notebook:
    def __init__(self, manager, client, folder):
        self.manager, self.client, self.folder = manager, client, folder

    def run(self, code, on_output=None):
        """The reply's status, and the outputs in order, with neighbouring texts joined."""
        outputs = []

        def gather(message):
            kind, content = message["msg_type"], message["content"]
            if kind == "stream" and outputs and isinstance(outputs[-1], str):
                outputs[-1] += content["text"]
            elif kind not in ("status", "execute_input"):
                outputs.append(content["text"] if kind == "stream" else content | {"kind": kind})
            if on_output and kind == "stream":
                on_output()

        reply = self.client.execute_interactive(
            code, output_hook=gather, timeout=120, stop_on_error=False
        )
        return reply["content"]["status"], outputs

    def ask(self, request, *arguments):
        getattr(self.client, request)(*arguments)
        return self.client.get_shell_msg(timeout=120)["content"]


@pytest.fixture(scope="module")
def notebook(tmp_path_factory):
    folder = tmp_path_factory.mktemp("jupyter")
    with pytest.MonkeyPatch.context() as patch:
        for name in ("JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR"):
            patch.setenv(name, str(folder / name))
        patch.setenv("PYTHONPATH", str(Path(__file__).parents[2]))
        patch.delenv(
            "PYTEST_CURRENT_TEST"
        )  # with it, ipykernel leaves child processes' output alone
        assert tool.main(["kernel", "install", "--cuda=cpu"]) == 0
        manager, client = start_new_kernel(
            startup_timeout=120,
            kernel_name="luatorch",
            cwd=folder,
        )
    yield Notebook(manager, client, folder)
    client.stop_channels()
    manager.shutdown_kernel(now=True)


def picture(output):
    return Image.open(io.BytesIO(base64.b64decode(output["data"]["image/png"])))


def test_cells_behave_as_the_repl_does(notebook):
    assert notebook.ask("kernel_info")["language_info"]["name"] == "lua"
    assert notebook.run("x = torch.ones(2, 3)") == ("ok", [])
    assert notebook.run("local n = 2 -- é\nx:sum() * n") == ("ok", ["12\t\n"])
    assert notebook.run("?torch.cmul")[1][0].startswith("torch.cmul(")
    assert notebook.run("$ echo hello") == ("ok", ["hello\n"])
    assert notebook.run("os.execute('echo child; sleep 0.3');") == ("ok", ["child\n"])
    assert "runs on the CPU" in notebook.run("require 'cutorch';")[1][0]
    assert notebook.run("x:cuda():type()") == ("ok", ["torch.CudaTensor\t\n"])
    for _ in range(2):
        assert notebook.run("local A = torch.class('A')\nfunction A:f() end") == ("ok", [])


def test_many_lines_take_few_messages(notebook):
    messages = []
    _, (text,) = notebook.run("for i = 1, 3000 do print(i) end", lambda: messages.append(1))
    assert text.split() == [str(i) for i in range(1, 3001)]
    assert len(messages) < 1000  # Jupyter drops output beyond that many a second


def test_errors_and_exits_keep_the_kernel(notebook):
    status, (text, error) = notebook.run("kept = 5 print(1)\nerror('boom')")
    assert (status, text) == ("error", "1\t\n")
    assert error["evalue"].endswith("]:2: boom")
    assert not any(".py" in line for line in error["traceback"])
    assert "status 3" in notebook.run("os.exit(3)")[1][0]["evalue"]
    assert notebook.run("kept") == ("ok", ["5\t\n"])


@pytest.mark.parametrize("body", ["", "y:add(1)", "sys.sleep(100)"])
def test_an_interrupt_keeps_the_variables(notebook, body):
    code = f"y = torch.ones(7) print('spinning') while true do {body} end"
    status, outputs = notebook.run(code, notebook.manager.interrupt_kernel)
    assert (status, outputs[-1]["evalue"]) == ("error", "interrupted!")
    assert notebook.run("y:size(1)") == ("ok", ["7\t\n"])


def test_completion_help_and_completeness(notebook):
    reply = notebook.ask("complete", "a = 'é'\nb = torch.randp + 1", 23)
    assert (reply["matches"], reply["cursor_start"], reply["cursor_end"]) == (["randperm"], 18, 23)
    for code, cursor in (("y = nn.Linear(1)", 8), ("nn.Linear(f(2), ", 16)):
        assert "Example:" in notebook.ask("inspect", code, cursor)["data"]["text/plain"]
    assert not notebook.ask("inspect", "absent", 2)["found"]
    states = [notebook.ask("is_complete", code)["status"] for code in ("x", "do", "end")]
    assert states == ["complete", "incomplete", "invalid"]


def test_pictures_sound_and_html_come_in_order(notebook):
    with wave.open(str(notebook.folder / "a b.wav"), "wb") as sound:
        sound.setparams((1, 2, 8000, 0, "NONE", ""))
        sound.writeframes(bytes(16))
    (notebook.folder / "d.svg").write_text("<svg>é</svg>")
    status, (text, grid, player, drawing, first, second) = notebook.run("""
        print('before')
        itorch.image({torch.rand(3, 4, 6), torch.rand(3, 4, 6)})
        itorch.audio('a b.wav')
        itorch.image('d.svg')
        itorch.html('<b>new</b>', itorch.html('<b>old</b>'));""")
    assert (status, text, picture(grid).size) == ("ok", "before\t\n", (16, 6))
    encoded = base64.b64encode((notebook.folder / "a b.wav").read_bytes()).decode()
    assert f'<audio controls src="data:audio/wav;base64,{encoded}">' in player["data"]["text/html"]
    assert drawing["data"]["image/svg+xml"] == "<svg>é</svg>"
    assert (second["kind"], second["data"]["text/html"]) == ("update_display_data", "<b>new</b>")
    assert first["transient"] == second["transient"] != {}
    assert "cannot show absent.mp3" in notebook.run("itorch.audio('absent.mp3')")[1][0]["evalue"]


def test_a_plot_is_redrawn_in_place(notebook):
    _, (first, second) = notebook.run("""
        plot = itorch.Plot():quad({0}, {0}, {1}, {1}, 'red'):draw()
        plot:quad({1}, {1}, {2}, {2}, 'blue'):redraw();""")
    assert (second["kind"], second["transient"]) == ("update_display_data", first["transient"])
    red, _, blue = picture(first).convert("RGB").getpixel((450, 130))
    assert red > blue + 100
    red, _, blue = picture(second).convert("RGB").getpixel((450, 130))
    assert blue > red + 100
