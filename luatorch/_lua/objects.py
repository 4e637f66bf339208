"""Lua tables, functions and userdata as Python holds them."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from luatorch._lua.bridge import Bridge


class LuaObject:
    """A reference to a Lua value. Indexing, calling and `len` do what they do in Lua."""

    __slots__ = ("_bridge", "_value")

    def __init__(self, bridge: "Bridge", value: Any) -> None:
        self._bridge = bridge
        self._value = value

    def __call__(self, *arguments: Any) -> Any:
        return self._bridge.call(self._value, *arguments)

    def __getitem__(self, key: Any) -> Any:
        return self._bridge.operate("get", self, key)

    def __setitem__(self, key: Any, value: Any) -> None:
        self._bridge.operate("set", self, key, value)

    def __len__(self) -> int:
        return int(self._bridge.operate("length", self))

    def __iter__(self) -> Iterator[Any]:
        """The values at 1 to `#table`."""
        return (self[i] for i in range(1, len(self) + 1))

    def __str__(self) -> str:
        return str(self._bridge.operate("tostring", self))

    def items(self) -> Iterator[tuple[Any, Any]]:
        """Every key with its value, as `pairs` gives them."""
        return ((key, self[key]) for key in self._bridge.operate("keys", self))
