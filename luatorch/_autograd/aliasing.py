"""Gradients between a view and its base that depend on their layouts alone.

After an in-place op, the chain of ops that made a view no longer describes it. Both tensors are
then laid out in a scratch copy of the storage, and the gradient is written through one and read
through the other.
"""

from typing import Any, NamedTuple

import numpy as np

from luatorch._autograd.value import Value


class Window(NamedTuple):
    """Where a tensor lies in its storage."""

    shape: tuple[int, ...]
    strides: tuple[int, ...]
    offset: int

    @classmethod
    def of(cls, tensor: Value) -> "Window":
        return cls(tensor._shape, tensor._steps, tensor.storage_offset())

    @property
    def end(self) -> int:
        reach = sum((size - 1) * step for size, step in zip(self.shape, self.strides, strict=True))
        return self.offset + (0 if 0 in self.shape else reach + 1)

    @property
    def may_repeat(self) -> bool:
        """Whether two indices might name one element."""
        reach = 0
        for step, size in sorted(zip(self.strides, self.shape, strict=True)):
            if size > 1 and step <= reach:
                return 0 not in self.shape
            reach += (size - 1) * step
        return False


class Aliases:
    """A view and its base, in a scratch storage that covers just the two."""

    def __init__(self, view: Value, base: Value) -> None:
        windows = Window.of(view), Window.of(base)
        start = min(window.offset for window in windows)
        self._view, self._base = (w._replace(offset=w.offset - start) for w in windows)
        self._length = max(self._view.end, self._base.end)

    def _spread(self, gradient: Value, window: Window) -> Any:
        scratch = gradient.new_zeros(self._length)
        if window.may_repeat:
            places = gradient._wrap(np.arange(self._length)).as_strided(*window)
            return scratch.index_add_(0, places.reshape(-1), gradient.reshape(-1))
        scratch.as_strided(*window).copy_(gradient)
        return scratch

    def to_base(self, gradient: Value) -> Any:
        """The base's gradient, given the view's."""
        result = self._spread(gradient, self._view).as_strided(*self._base)
        if self._base.may_repeat:
            ones = gradient.new_ones(self._base.shape)
            return result / self._spread(ones, self._base).as_strided(*self._base)
        return result

    def inside(self, gradient: Value) -> Any:
        """The part of the base's gradient that the view covers."""
        return self._spread(gradient, self._base).as_strided(*self._view)

    def outside(self, gradient: Value) -> Any:
        """The base's gradient without that part."""
        scratch = self._spread(gradient, self._base)
        scratch.as_strided(*self._view).zero_()
        return scratch.as_strided(*self._base)
