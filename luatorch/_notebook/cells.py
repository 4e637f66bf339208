"""A runtime whose output and pictures go to a notebook."""

import base64
import contextlib
import io
import os
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from PIL import Image

from luatorch._lua.errors import PlainError
from luatorch._lua.runtime import Runtime
from luatorch._lua.transfer import as_bytes
from luatorch._repl.session import Session

Bundle = dict[str, str]
# Gets the contents by MIME type, their id if any, and whether they replace what had that id.
Publisher = Callable[[Bundle, str | None, bool], None]

_PLAYED = {
    **{suffix: f"audio/{suffix}" for suffix in ("aac", "flac", "ogg", "wav")},
    **{suffix: f"video/{suffix}" for suffix in ("mp4", "mpeg", "webm")},
    "mp3": "audio/mpeg",
    "ogv": "video/ogg",
}


def _encoded(data: bytes) -> str:
    return base64.b64encode(data).decode()


def _bundle_of_file(path: str, is_film: bool) -> dict[str, str | bytes]:
    try:
        data = Path(path).read_bytes()
    except OSError as error:
        raise PlainError(f"cannot show {path}: {error.strerror}") from None
    suffix = Path(path).suffix.lower()[1:]
    if suffix == "svg":
        return {"image/svg+xml": data, "text/plain": "[a drawing]"}
    if kind := _PLAYED.get(suffix):
        tag = "video" if is_film else kind.partition("/")[0]
        player = f'<{tag} controls src="data:{kind};base64,{_encoded(data)}"></{tag}>'
        return {"text/html": player, "text/plain": f"[{tag}]"}
    try:
        picture = Image.open(io.BytesIO(data), formats=("PNG", "JPEG"))
    except OSError:
        raise PlainError(f"cannot show {path}: it is no picture, sound or film") from None
    text = f"[a picture of {picture.width}x{picture.height} pixels]"
    return {"image/png" if picture.format == "PNG" else "image/jpeg": data, "text/plain": text}


class _Gathering:
    """A stream that flushes at its own pace. Lua's `print` would send a message for each line."""

    def __init__(self, stream: Any) -> None:
        self._stream = stream

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def flush(self) -> None:
        if not hasattr(self._stream, "flush_interval"):
            self._stream.flush()

    def drain(self) -> None:
        self._stream.flush()


class Cells:
    def __init__(self, runtime: Runtime, publish: Publisher) -> None:
        self.runtime = runtime
        self.session = Session(self.runtime._bridge)
        self.session.guard_loops()
        self._publish = publish
        self._shown: set[str] = set()
        self._pictures = self.runtime.require("luatorch.bridge.pictures")
        self._pictures["show_inline"] = self._show_file
        self._pictures["publish"] = lambda table, *id: self._show(dict(table.items()), *id)
        self.runtime.require("itorch")

    @contextlib.contextmanager
    def running(self) -> Iterator[None]:
        """The time of one cell."""
        with contextlib.redirect_stdout(_Gathering(sys.stdout)):
            yield
            self._pictures["finish_cell"]()

    def _show_file(self, path: str | bytes, is_film: bool = False) -> None:
        self._show(_bundle_of_file(os.fsdecode(as_bytes(path)), is_film))

    def _show(self, contents: dict[str, str | bytes], name: object = None) -> None:
        bundle = {
            kind: _encoded(as_bytes(data))
            if kind in ("image/png", "image/jpeg")
            else as_bytes(data).decode(errors="replace")
            for kind, data in contents.items()
        }
        getattr(sys.stdout, "drain", sys.stdout.flush)()
        display_id = None if name is None else f"luatorch-{name!r}"
        self._publish(bundle, display_id, display_id in self._shown)
        if display_id:
            self._shown.add(display_id)
