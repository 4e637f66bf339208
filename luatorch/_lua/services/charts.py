"""The Python beneath itorch.Plot."""

import os
import uuid
from typing import Any

from luatorch._files.atomic import replacing
from luatorch._lua.errors import PlainError
from luatorch._lua.transfer import as_bytes


def render(marks: Any, settings: Any) -> tuple[bytes, str]:
    try:
        from luatorch._lua.services.plotting import marks as drawing
    except ImportError as error:
        raise PlainError(f"itorch.Plot: {error}: run `pip install 'luatorch[plot]'`") from None
    try:
        return drawing.render(list(marks.to_python()), dict(settings.to_python()))
    except (ValueError, TypeError) as error:
        raise PlainError(f"itorch.Plot: {error}") from None


def write(name: str | bytes, contents: str | bytes) -> None:
    path = os.fsdecode(as_bytes(name))
    try:
        with replacing(path) as file:
            file.write(as_bytes(contents))
    except OSError as error:
        raise PlainError(f"itorch.Plot: cannot write {path}: {error.strerror}") from None


EXPORTS = {"render": render, "write": write, "new_name": lambda: uuid.uuid4().hex}
