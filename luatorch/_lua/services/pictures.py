"""Where the pictures of image.display, display and gnuplot go when no file was asked for."""

import functools
import os
import shutil
import subprocess
import sys
import tempfile
import threading

from luatorch._lua.errors import PlainError


@functools.cache
def _temporary_folder() -> str:
    return tempfile.mkdtemp(prefix="luatorch-pictures-")


_next_numbers: dict[str, int] = {}


def new_path(stem: str, suffix: str = "png") -> str:
    """A new, empty file in LUATORCH_PICTURES, or else in a temporary folder."""
    folder = os.path.abspath(os.environ.get("LUATORCH_PICTURES") or _temporary_folder())
    prefix = os.path.join(folder, stem)
    try:
        os.makedirs(folder, exist_ok=True)
        while True:
            number = _next_numbers[prefix] = _next_numbers.get(prefix, 0) + 1
            try:
                with open(f"{prefix}-{number}.{suffix}", "xb") as file:
                    return str(file.name)
            except FileExistsError:
                continue
    except OSError as error:
        raise PlainError(f"cannot keep pictures in {folder}: {error.strerror}") from None


def announce(label: str, path: str) -> None:
    """Says where a picture is and, if there is a screen, opens it in the desktop's viewer."""
    print(f"{label}: saved as {path}", file=sys.stderr, flush=True)
    has_screen = os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")
    if has_screen and (opener := shutil.which("xdg-open")):
        quiet = subprocess.DEVNULL
        viewer = subprocess.Popen(
            [opener, path], stdin=quiet, stdout=quiet, stderr=quiet, start_new_session=True
        )
        threading.Thread(target=viewer.wait, daemon=True).start()


EXPORTS = {"new_path": new_path, "announce": announce}
