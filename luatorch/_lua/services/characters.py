"""Unicode's facts about one code point, for lua-utf8."""

import string
import sys
import unicodedata

_CONVERSIONS = {"upper": str.upper, "lower": str.lower, "title": str.title, "fold": str.casefold}


def _character(code: int) -> str:
    return chr(code) if code <= sys.maxunicode else "\ufffd"


def convert(case: str, code: int) -> int:
    """The code point in another case, or itself where that would take several."""
    converted = _CONVERSIONS[case](_character(code))
    return ord(converted) if len(converted) == 1 and code <= sys.maxunicode else code


def classes(code: int) -> str:
    """The letters of the Lua pattern classes that hold the code point."""
    character = _character(code)
    category = unicodedata.category(character)
    is_space = character.isspace() and not 0x1C <= code <= 0x1F
    membership = {
        "a": character.isalpha(),
        "c": category == "Cc",
        "d": character.isdecimal(),
        "g": category[0] not in "CZ",
        "l": character.islower(),
        "p": category[0] in "PS",
        "s": is_space,
        "u": character.isupper(),
        "w": character.isalpha() or character.isdecimal(),
        "x": character in string.hexdigits,
        "z": code == 0,
    }
    return "".join(letter for letter, holds in membership.items() if holds)


def width(code: int, ambiguous_is_wide: bool) -> int:
    """The terminal columns that the code point takes."""
    character = _character(code)
    if unicodedata.category(character) in ("Mn", "Me", "Cf"):
        return 0
    kind = unicodedata.east_asian_width(character)
    return 2 if kind in "WF" or (kind == "A" and ambiguous_is_wide) else 1


EXPORTS = {"convert": convert, "classes": classes, "width": width}
