"""The tensor that Python programs hold."""

from luatorch._native.handles import TensorHandle


class Tensor(TensorHandle):
    """A tensor in native memory, which Lua and NumPy can share."""

    __slots__ = ()
