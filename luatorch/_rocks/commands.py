"""Runs LuaRocks, and prints what puts it on PATH."""

import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from luatorch._rocks import prefix
from luatorch._rocks.catalogue import IMPOSSIBLE, OF_THEIR_TIME, SUPPLIED, TORCH_SERVER

COMMANDS = {
    "rocks": "run LuaRocks for this installation, as in `luatorch rocks install nnx`",
    "activate": 'put luarocks, luajit and qlua on PATH, with eval "$(luatorch activate)"',
}
_NO_LUAROCKS = (
    "LuaRocks is not installed: run `apt install luarocks` or "
    "`conda install -c conda-forge luarocks luajit`"
)
_INSTALLING = ("install", "build", "make")
_SERVER_OPTIONS = ("--server", "--only-server", "--from", "--only-from")
# LuaRocks' options whose value may be the next word.
_VALUED = (
    *_SERVER_OPTIONS,
    *("--tree", "--to", "--deps-mode", "--branch", "--timeout", "--only-sources", "--namespace"),
    *("--only-sources-from", "--lua-dir", "--lua-version", "--project-tree"),
)
_ROCK_FILE = re.compile(r"(?P<name>.+)-[^-]+-\d+\.(rockspec|[^.]+\.rock)")
# GitHub no longer serves git://, which nearly every rockspec of the time names.
_GIT_REWRITE = ("url.https://github.com/.insteadOf", "git://github.com/")


class RocksError(Exception):
    pass


@dataclass
class _Request:
    """A command line of LuaRocks, as far as it matters here."""

    words: list[str] = field(default_factory=list)  # the command, and then its operands
    options: dict[str, str] = field(default_factory=dict)

    @classmethod
    def parse(cls, arguments: Sequence[str]) -> "_Request":
        request, rest = cls(), iter(arguments)
        for word in rest:
            name, equals, value = word.partition("=")
            if word.startswith("-"):
                request.options[name] = next(rest, "") if word in _VALUED else value
            elif not (equals and name.isupper()):
                request.words.append(word)
        return request

    @property
    def installs(self) -> bool:
        asks_help = self.options.keys() & {"-h", "--help"}
        return bool(self.words) and self.words[0] in _INSTALLING and not asks_help

    @property
    def by_name(self) -> bool:
        return len(self.words) > 1 and not self.words[1].endswith((".rockspec", ".rock"))

    @property
    def from_checkout(self) -> bool:
        return not self.by_name and not any("://" in word for word in self.words)

    def rock(self) -> str | None:
        """The name of the rock to install, if the command line or the folder tells it."""
        if self.by_name:
            return self.words[1].lower()
        files = self.words[1:2] or [
            str(path) for folder in (".", "rockspec", "rocks") for path in Path(folder).glob("*")
        ]
        found = (_ROCK_FILE.fullmatch(os.path.basename(file)) for file in files)
        names = {match["name"].lower() for match in found if match}
        return names.pop() if len(names) == 1 else None


def _find_luarocks() -> Path | None:
    """The real one: not the script that `luatorch activate` put on PATH, for any installation."""
    for folder in (*os.get_exec_path(), os.path.dirname(sys.executable)):
        found = shutil.which("luarocks", path=folder)
        if found and not (Path(found).resolve().parent.parent / prefix.CONFIG).exists():
            return Path(found).absolute()
    return None


def _prepare(luarocks: Path | None) -> Path:
    try:
        return prefix.prepare(luarocks)
    except OSError as error:
        raise RocksError(
            f"cannot write {error.filename}: {error.strerror}. "
            "Set LUATORCH_ROCKS to a folder of yours for the rocks"
        ) from None


def _settings(root: Path) -> dict[str, str]:
    """The environment variables that a build of Torch7's time needs."""
    folders = [str(root / "bin"), str(root.parent / "bin")]
    settings = {"PATH": os.pathsep.join(dict.fromkeys([*folders, *os.get_exec_path()]))}
    if os.environ.get("LUATORCH_ROCKS"):
        settings["LUATORCH_ROCKS"] = str(root.parent)  # it may have been relative
    count = int(os.environ.get("GIT_CONFIG_COUNT") or 0)
    if all(os.environ.get(f"GIT_CONFIG_KEY_{i}") != _GIT_REWRITE[0] for i in range(count)):
        settings[f"GIT_CONFIG_KEY_{count}"], settings[f"GIT_CONFIG_VALUE_{count}"] = _GIT_REWRITE
        settings["GIT_CONFIG_COUNT"] = str(count + 1)
    return settings


def _environment(root: Path) -> dict[str, str]:
    return {
        "CMAKE_POLICY_VERSION_MINIMUM": "3.5",  # CMake 4 refuses projects that ask for less
        **os.environ,
        **_settings(root),
        # Not LUAROCKS_CONFIG: a LuaRocks that runs on a later Lua would lose its own modules.
        "LUAROCKS_CONFIG_5_1": str(root / prefix.CONFIG),
    }


def _versions(root: Path, rock: str) -> set[str]:
    return {path.name for path in root.parent.glob(f"lib/luarocks/rocks-5.1/{rock}/*")}


def _numbers(version: str) -> list[int]:
    """For comparing. A development version, which has none, is the newest."""
    return [int(part) for part in re.findall(r"\d+", version.partition("-")[0])] or [sys.maxsize]


def run_luarocks(arguments: Sequence[str]) -> int:
    # Every tree is the user's own here, and LuaRocks would refuse --local to root.
    arguments = [word for word in arguments if word != "--local"]
    request = _Request.parse(arguments)
    rock = request.rock() if request.installs else None
    if rock in SUPPLIED and not (SUPPLIED[rock].replaceable and request.from_checkout):
        print(f"{rock} is part of luatorch: there is nothing to install")
        return 0
    if rock in IMPOSSIBLE:
        raise RocksError(
            f"{rock} cannot be built for luatorch: {IMPOSSIBLE[rock]}. "
            "Go on without it: programs often need it only for an option"
        )
    if rock in OF_THEIR_TIME and request.by_name and len(request.words) == 2:
        arguments.append(OF_THEIR_TIME[rock])

    luarocks = _find_luarocks()
    if not luarocks:
        raise RocksError(_NO_LUAROCKS)
    root = _prepare(luarocks)
    chosen = [f"{k}={v}" for k, v in request.options.items() if k in _SERVER_OPTIONS]
    listed = [] if chosen else [f"--server={TORCH_SERVER}"]

    def call(*words: str) -> int:
        command = [str(luarocks), "--lua-version=5.1", *listed, *words]
        status = subprocess.call(command, env=_environment(root))
        return status if status >= 0 else 128 - status

    before = {name: _versions(root, name) for name in OF_THEIR_TIME if name != rock}
    status = call(*arguments)
    # LuaRocks takes the newest version of a dependency, and has no setting against that.
    for name, versions in before.items():
        wanted = OF_THEIR_TIME[name]
        if any(_numbers(new) > _numbers(wanted) for new in _versions(root, name) - versions):
            print(f"Torch7's packages need {name} {wanted}: installing that instead", flush=True)
            status = call(*chosen, "install", name, wanted) or status
    return status


def activation() -> str:
    """Commands for a POSIX shell."""
    settings = _settings(_prepare(_find_luarocks()))
    return "".join(f"export {name}={shlex.quote(value)}\n" for name, value in settings.items())


def main(command: str, arguments: Sequence[str]) -> int:
    try:
        if command == "rocks":
            return run_luarocks(arguments)
        sys.stdout.buffer.write(os.fsencode(activation()))
        if sys.stdout.isatty():
            print('# To take effect, run: eval "$(luatorch activate)"')
    except RocksError as error:
        print(f"luatorch: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    return 0
