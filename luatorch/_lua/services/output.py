"""Python's sys.stdout and sys.stderr, for lua/luatorch/bridge/output.lua."""

import codecs
import sys
from typing import Any

from luatorch._lua.bridge import Bridge

_STREAMS = ("stdout", "stderr")


def _flush(name: str) -> None:
    if stream := getattr(sys, name):
        stream.flush()


def _is_terminal(name: str) -> bool:
    stream = getattr(sys, name)
    return bool(stream and stream.isatty())


def exports(_bridge: Bridge) -> dict[str, Any]:
    # Lua may write a character's bytes one at a time.
    decoders = {name: codecs.getincrementaldecoder("utf-8")("replace") for name in _STREAMS}

    def write(name: str, text: str | bytes) -> None:
        stream = getattr(sys, name)
        if stream is None:
            return
        if isinstance(text, bytes) and hasattr(stream, "buffer"):
            stream.flush()
            stream.buffer.write(text)
        else:
            stream.write(decoders[name].decode(text.encode() if isinstance(text, str) else text))

    return {"write": write, "flush": _flush, "is_terminal": _is_terminal}
