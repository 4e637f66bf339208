"""What LuaRocks must know about Torch7's rocks."""

from typing import NamedTuple

TORCH_SERVER = "https://raw.githubusercontent.com/torch/rocks/master"


class Supplied(NamedTuple):
    module: str
    version: str = "scm-1"  # satisfies every lower bound
    # Whether the original can work here, so that a checkout of it, such as a fork, may be built.
    # lua/luatorch/environment/packages.lua then prefers it.
    replaceable: bool = False


_CORE = "torch nn nngraph graph optim image paths sys xlua dok trepl gnuplot tds threads"
_TIED_TO_TORCH7 = "cutorch cunn cudnn hdf5 loadcaffe matio itorch"

# By the name of the rock.
SUPPLIED = {
    **{name: Supplied(name) for name in f"{_CORE} {_TIED_TO_TORCH7}".split()},
    **{
        name: Supplied(name, replaceable=True)
        for name in ("argcheck", "audio", "display", "env", "npy4th")
    },
    "stnbhwd": Supplied("stn", replaceable=True),
    "bit32": Supplied("bit32", "5.3.0-1"),
    "lua-cjson": Supplied("cjson", "2.1.0-1"),
    "luabitop": Supplied("bit", "1.0.2-1"),
    "luaffi": Supplied("ffi"),
    "luafilesystem": Supplied("lfs", "1.8.0-1"),
    "luautf8": Supplied("lua-utf8", "0.1.1-1"),
}

_THC = "it needs THC, cutorch's C library"

# Rocks that no build could make work, with the reason.
IMPOSSIBLE = {
    **dict.fromkeys(("ccn2", "cunnx", "fbcunn", "inn", "nccl"), _THC),
    **dict.fromkeys(("clnn", "cltorch"), "it needs OpenCL"),
    **dict.fromkeys(("fblualib", "fbnn", "fbtorch", "thpp"), "it needs TH++"),
    **dict.fromkeys(("qtlua", "qttorch"), "`image.display` and `qlua` work without Qt"),
}

# The last releases that Torch7's packages work with, where later ones changed their interface.
OF_THEIR_TIME = {"moses": "1.6.1"}
