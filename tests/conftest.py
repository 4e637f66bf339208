"""Collects each test_*.lua file, so that its `check.test` cases run as pytest tests."""

import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import luatorch

ROOT = Path(__file__).parent.parent
os.environ["LUATORCH_ROCKS"] = str(ROOT / "build" / "no-rocks")  # not those of the developer
# A shell's background job ignores SIGINT, and so would each program that a test interrupts.
signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_addoption(parser):
    parser.addoption("--lua-setup", default="", help="Lua to run before each test_*.lua file")
    parser.addoption(
        "--skip-only",
        metavar="REGEX",
        help="fail a test that is skipped for a reason that does not match",
    )


def refuse_unexpected_skip(report, config):
    allowed = config.getoption("--skip-only")
    if report.skipped and allowed and not re.search(allowed, reason := report.longrepr[2]):
        report.outcome, report.longrepr = "failed", f"an unexpected skip: {reason}"
    return report


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    return refuse_unexpected_skip((yield), item.config)


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(collector):
    return refuse_unexpected_skip((yield), collector.config)


def pytest_collect_file(file_path, parent):
    if file_path.suffix == ".lua" and file_path.name.startswith("test_"):
        return LuaFile.from_parent(parent, path=file_path)
    return None


class LuaFile(pytest.File):
    def collect(self):
        runtime = luatorch.Runtime()
        support = str(ROOT / "tests" / "support" / "?.lua")
        runtime.execute("package.path = ... .. ';' .. package.path", support)
        runtime.execute(self.config.getoption("--lua-setup"))
        self.check = runtime.require("check")
        for name in sorted(self.check["load"](str(self.path))):
            yield LuaCase.from_parent(self, name=name)


class LuaCase(pytest.Item):
    def runtest(self):
        self.parent.check["run"](self.name)

    def repr_failure(self, excinfo):
        if isinstance(excinfo.value, luatorch.LuaError):
            return str(excinfo.value)
        return super().repr_failure(excinfo)

    def reportinfo(self):
        return self.path, 0, self.name


@pytest.fixture
def lua():
    return luatorch.Runtime()


@pytest.fixture
def th(monkeypatch):
    """Runs the `th` command in a process of its own."""
    monkeypatch.setenv("PYTHONPATH", str(ROOT))

    def run(*arguments, **options):
        command = [sys.executable, str(ROOT / "repl.py"), *map(str, arguments)]
        options = {"capture_output": True, "text": True, "timeout": 300} | options
        return subprocess.run(command, check=False, **options)

    return run


@pytest.fixture
def shared():
    """The folder of public sample files beside the checkout."""
    folder = ROOT.parent / "shared"
    if not folder.is_dir():
        pytest.skip("there is no ../shared folder")
    return folder
