"""Whether ops are recorded. Each thread has its own setting."""

import functools
import inspect
import threading
from collections.abc import Callable, Generator
from typing import Any, TypeVar, cast

Decorated = TypeVar("Decorated", bound=Callable[..., Any])


class _State(threading.local):
    enabled = True


state = _State()


def is_grad_enabled() -> bool:
    """Whether ops on this thread are recorded for `backward`."""
    return state.enabled


class GradMode:
    """A context manager and decorator that turns recording on or off."""

    def __init__(self, enabled: bool) -> None:
        self._enabled = bool(enabled)
        self._outer: list[bool] = []

    def __enter__(self) -> None:
        self._outer.append(state.enabled)
        state.enabled = self._enabled

    def __exit__(self, *exception: object) -> None:
        state.enabled = self._outer.pop()

    def __call__(self, function: Decorated) -> Decorated:
        enabled = self._enabled

        def call(*arguments: Any, **keywords: Any) -> Any:
            with GradMode(enabled):
                return function(*arguments, **keywords)

        def generate(*arguments: Any, **keywords: Any) -> Generator[Any, Any, Any]:
            # The mode holds while the generator runs, and not while its consumer does.
            generator = function(*arguments, **keywords)
            resume, value = generator.send, None
            while True:
                try:
                    with GradMode(enabled):
                        item = resume(value)
                except StopIteration as stop:
                    return stop.value
                try:
                    resume, value = generator.send, (yield item)
                except BaseException as error:
                    resume, value = generator.throw, error

        wrapper = generate if inspect.isgeneratorfunction(function) else call
        return cast(Decorated, functools.wraps(function)(wrapper))


class _Switch(GradMode):
    """A fixed mode, which also decorates without parentheses."""

    _ENABLED = False

    def __new__(cls, function: Any = None, **options: Any) -> Any:
        return cls()(function) if callable(function) else super().__new__(cls)

    def __init__(self) -> None:
        super().__init__(self._ENABLED)


class no_grad(_Switch):
    """Inside it, results do not require gradients and leaves may be changed in place."""


class enable_grad(_Switch):
    """Turns recording back on inside `no_grad`."""

    _ENABLED = True


class inference_mode(_Switch):
    """`no_grad`, under the name that newer code uses."""

    def __init__(self, mode: bool = True) -> None:
        GradMode.__init__(self, not mode)


class set_grad_enabled(GradMode):
    """Sets the mode at once. As a context manager or decorator, it also restores it."""

    def __init__(self, mode: bool) -> None:
        super().__init__(mode)
        self._before, state.enabled = state.enabled, bool(mode)

    def __enter__(self) -> None:
        state.enabled = self._before
        super().__enter__()

    def __call__(self, function: Decorated) -> Decorated:
        state.enabled = self._before
        return super().__call__(function)
