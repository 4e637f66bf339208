"""Reads the comments that document Lua code."""

import functools
import itertools
import re
from pathlib import Path

from luatorch._locations import LUA_FOLDER


def _lines(path: str | Path) -> list[str]:
    try:
        return Path(path).read_text("utf-8", "replace").splitlines()
    except OSError:
        return []


def _is_comment(line: str) -> bool:
    return line.lstrip().startswith("--")


def _text(comment: list[str]) -> str:
    return "\n".join(re.sub(r"^\s*--+ ?", "", line) for line in comment).strip()


def _ending_before(lines: list[str], index: int) -> str:
    return _text(list(itertools.takewhile(_is_comment, reversed(lines[:index])))[::-1])


def heading(path: str | Path) -> str:
    """The comment at the top of a file."""
    return _text(list(itertools.takewhile(_is_comment, _lines(path))))


def above(path: str, line_number: int) -> str:
    return _ending_before(_lines(path), line_number - 1)


@functools.cache
def _package_index(package: str) -> dict[str, str]:
    """name -> comment, for the names of one of our packages that a comment is tied to.

    That is a comment with a line that starts `name(`, or one above `name = ...` or `function name`,
    or the heading of the file that is named after it.
    """
    signature = re.compile(rf"\s*-- ({package}\.[\w.:]+)[({{]")
    definition = re.compile(rf"(?:function )?({package}\.[\w.:]+)(?:\(| =)")
    headings, definitions, signatures = {}, {}, {}
    for path in sorted(Path(LUA_FOLDER, package).rglob("*.lua")):
        lines = _lines(path)
        headings[f"{package}.{path.stem}"] = heading(path)
        for is_comment, group in itertools.groupby(enumerate(lines), lambda n: _is_comment(n[1])):
            block = list(group)
            if is_comment:
                text = _text([line for _, line in block])
                for _, line in itertools.takewhile(lambda n: signature.match(n[1]), block):
                    signatures[signature.findall(line)[0]] = text
            elif match := definition.match(block[0][1]):
                definitions[match[1]] = _ending_before(lines, block[0][0])
    # In torch, only a class has a file of its own.
    headings = {n: text for n, text in headings.items() if package != "torch" or not n.islower()}
    return headings | definitions | signatures


def for_name(name: str) -> str:
    package = name.partition(".")[0]
    return _package_index(package).get(name, "") if package.isidentifier() else ""
