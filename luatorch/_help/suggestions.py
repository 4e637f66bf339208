"""What the user may have meant by a name that nothing has."""

import difflib
import functools
import re
import textwrap
from collections.abc import Iterable

from luatorch._lua.runtime import Runtime

_MOST_SIMILAR, _MOST_CONTAINING = 3, 30


@functools.cache
def _catalogue() -> list[str]:
    # In a runtime of its own: loading `image` in the user's would replace a variable of that name.
    with Runtime() as lua:
        names = str(lua.require("luatorch.repl.subjects")["catalogue"]()).split()
    functions = set(names)
    return [name for name in names if name.replace("Tensor:", "torch.") not in functions - {name}]


def _last_part(name: str) -> str:
    return re.split("[.:]", name)[-1].lower()


def candidates(typed: str, variables: Iterable[str]) -> list[str]:
    """The names that contain what was typed, or else those that are spelt most like it."""
    names = [*_catalogue(), *(name for name in variables if not name.startswith("_"))]
    package = typed.partition(".")[0] + "."
    names = [name for name in names if name.startswith(package)] or names
    word = _last_part(typed.rstrip("()"))
    if containing := [name for name in names if word in _last_part(name)]:
        return sorted(containing, key=lambda name: (len(_last_part(name)), name))
    similar = difflib.get_close_matches(word, set(map(_last_part, names)), _MOST_SIMILAR, 0.75)
    return [name for part in similar for name in names if _last_part(name) == part]


def reply(typed: str, variables: Iterable[str]) -> str:
    if not (names := candidates(typed, variables)):
        return f"nothing is named {typed}"
    more = f" and {len(names) - _MOST_CONTAINING} more" if len(names) > _MOST_CONTAINING else ""
    listed = textwrap.indent(textwrap.fill(", ".join(names[:_MOST_CONTAINING]) + more, 78), "  ")
    return f"nothing is named {typed}. Did you mean:\n{listed}"
