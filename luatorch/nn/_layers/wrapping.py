"""A layer that only keeps the options of a function."""

import inspect
from collections.abc import Callable
from typing import Any, ClassVar

from luatorch.nn._module import Module

_BUFFERS = ("weight", "pos_weight")


class FunctionLayer(Module):
    """The constructor takes the function's arguments after its `inputs`, and makes them attributes.

    `repr` lists the options named in `shown`, and those others that differ from their defaults.
    An option named `training` is the module's mode. The options named in `last` are moved there.
    """

    _function: ClassVar[Any]
    _options: ClassVar[inspect.Signature]
    _passed: ClassVar[list[str]]
    _shown: ClassVar[list[str]]

    def __init_subclass__(
        cls,
        function: Callable[..., Any] | None = None,
        inputs: int = 1,
        shown: str = "",
        last: str = "",
    ) -> None:
        if function is None:
            return
        parameters = list(inspect.signature(function).parameters.values())[inputs:]
        parameters = [p for p in parameters if p.kind is not p.KEYWORD_ONLY]
        cls._function, cls._shown = staticmethod(function), shown.split()
        cls._passed = [p.name for p in parameters]
        own = sorted((p for p in parameters if p.name != "training"), key=lambda p: p.name == last)
        cls._options = inspect.Signature(own)
        summary = function.__doc__ or f"Applies `{function.__name__}`."
        cls.__doc__ = f"{cls.__name__}{cls._options}\n\n{summary}"

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__()
        try:
            bound = self._options.bind(*args, **kwargs)
        except TypeError as error:
            raise TypeError(f"{type(self).__name__}(): {error}") from None
        bound.apply_defaults()
        for name, value in bound.arguments.items():
            (self.register_buffer if name in _BUFFERS else self.__setattr__)(name, value)

    def forward(self, *inputs: Any, **named: Any) -> Any:
        for name in self._passed:
            named[name] = getattr(self, name)
        return self._function(*inputs, **named)

    def extra_repr(self) -> str:
        return ", ".join(
            f"{name}={getattr(self, name)!r}"
            for name, option in self._options.parameters.items()
            if name in self._shown or getattr(self, name) != option.default
        )
