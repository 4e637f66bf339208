"""Drives the REPL through a pseudo-terminal, and reads the screen as a user would."""

import os
import re
import sys
import time
from pathlib import Path

import pexpect
import pyte
import pytest

UP, CTRL_C, CTRL_D, CTRL_R = "\x1b[A", "\x03", "\x04", "\x12"


class Console:
    def __init__(self, folder, *arguments, **variables):
        self.screen = pyte.Screen(80, 100)
        self.stream = pyte.ByteStream(self.screen)
        environment = os.environ | {"TERM": "xterm", "NO_COLOR": "", "HOME": str(folder)}
        environment.pop("LUATORCH_HISTORY", None)
        self.child = pexpect.spawn(
            sys.executable,
            [str(Path(__file__).parents[2] / "repl.py"), *arguments],
            env=environment | variables,
            cwd=folder,
            dimensions=(100, 80),
        )
        self.child.delaybeforesend = None
        self.screen.write_process_input = self.child.send  # answers to cursor-position requests
        self.type("", r"(th|debug)>$")

    @property
    def text(self):
        return "\n".join(line.rstrip() for line in self.screen.display).rstrip()

    def type(self, keys, until):
        self.child.send(keys)
        deadline = time.monotonic() + 60
        while not re.search(until, self.text):
            assert time.monotonic() < deadline, f"{until!r} is not on the screen:\n{self.text}"
            try:
                self.stream.feed(self.child.read_nonblocking(65536, 0.1))
            except pexpect.TIMEOUT:
                continue

    def enter(self, keys, shown=""):
        """Waits for the output, the time taken and a new prompt."""
        self.type(keys + "\r", rf"{shown}\s+\[\d+\.\d{{4}}s\]\n(th|debug)>$")

    def color_of(self, text):
        row = next(i for i, line in enumerate(self.screen.display) if text in line)
        return self.screen.buffer[row][self.screen.display[row].index(text)].fg

    def leave(self):
        self.child.send(CTRL_D)
        self.child.expect(pexpect.EOF, timeout=60)
        self.child.close()
        return self.child.exitstatus


@pytest.fixture
def start(tmp_path):
    consoles = []

    def launch(*arguments, **variables):
        consoles.append(Console(tmp_path, *arguments, **variables))
        return consoles[-1]

    yield launch
    for console in consoles:
        console.child.close(force=True)


def test_typing_pasting_and_completing(start, tmp_path):
    (tmp_path / "settings.lua").write_text("return 'loaded'")
    console = start()
    console.type("for i = 1, 2 do\r", r"\n\.\.>$")
    console.enter("\tio.write(i)\rend", r"\.\.>   io.write\(i\)\n\.\.> end\n12\n")
    console.enter("\x1b[200~local a = 6\nlocal b = 7\na * b\n\x1b[201~", "\n42")
    console.type("x = torch.linsp\t", "linspace$")
    console.enter("(1, 3, 3)", r"3\)")
    console.type("x:cu\t", r"cumprod\s+cumsum")
    console.type("s\t", "x:cumsum$")
    console.enter("()[3]", "\n6")
    console.type("dofile('sett\t", r"settings\.lua$")
    console.enter("')", "\nloaded")
    console.enter("{key = 'value'}", "}")
    console.enter("x.sum()", "with a colon.*[\\s\\S]*main chunk")
    colors = [console.color_of(text) for text in ("for i", "settings", 'value"', "invalid")]
    assert colors == ["magenta", "green", "green", "red"]
    assert console.leave() == 0


def test_ctrl_c_keeps_the_variables(start):
    console = start()
    console.type("kept = (", r"\($")
    console.type(CTRL_C, r"\(\nth>$")
    console.enter("kept = torch.zeros(4)")
    for number, loop in enumerate(("kept:add(1)", "", "pcall(math.sin, 1)"), 1):
        console.type(f"print({number} * 111) while true do {loop} end\r", f"\n{number * 111}$")
        time.sleep(0.05)  # for the loop to be compiled
        console.type(CTRL_C, r"interrupted!\nstack traceback:(\n.*){2,4}\nth>$")
    console.enter("kept[1] > 0", "\ntrue")


def test_history_lasts_and_no_color_is_honoured(start):
    first = start()
    first.enter("1000 + 234", "\n1234")
    first.enter("'other'", "\nother")
    assert first.leave() == 0
    second = start(NO_COLOR="1")
    second.type(UP, "'other'$")
    second.type(CTRL_C, r"\nth>$")
    second.type(CTRL_R + "234", r"1000 \+ 234")
    second.enter("\r", "\n1234")
    second.enter("{1, 'a'}", "}")
    second.enter("error('e')", "main chunk")
    cells = (cell for row in second.screen.buffer.values() for cell in row.values())
    assert {cell.fg for cell in cells} == {"default"}


def test_pasted_tabs_and_exit(start):
    console = start()
    console.enter("\x1b[200~do\n\tx = 'a\tb'\nend\n#x\x1b[201~", r"\.\.>     x = 'a +b'[\s\S]*\n3")
    console.child.send("exit\r")
    console.child.expect(pexpect.EOF, timeout=60)
    assert console.child.wait() == 0


def test_the_debugger_at_a_breakpoint_and_after_ctrl_c(start, tmp_path):
    (tmp_path / "s.lua").write_text(
        "local function spin(patience)\n  breakpoint()\n  print(patience * 111)\n"
        "  while true do end\nend\nlocal outer_one = 5\nspin(2)\n"
    )
    console = start("--debug", "s.lua")
    assert re.search(r"s.lua:2, in function 'spin'\n.*\n->    2    breakpoint\(\)", console.text)
    console.type("pati\t", "patience$")
    console.enter(" = 7")
    console.type("continue\r", "\n777$")
    console.type(CTRL_C, r"interrupted!\n[\s\S]*patience = 7\n[\s\S]*debug>$")
    console.enter("up", r"->    7  spin\(2\)")
    console.enter("outer_one + 1", "\n6")
    assert console.leave() == 130
