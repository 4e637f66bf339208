"""The part of a module that holds and lists its parameters, buffers and children."""

import functools
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, Any

from luatorch._lua.objects import LuaObject
from luatorch._tensor import Tensor
from luatorch.nn._parameter import Parameter

if TYPE_CHECKING:
    from luatorch.nn._module import Module

_REGISTRIES = ("_parameters", "_modules", "_buffers")


def dotted(prefix: str, name: str) -> str:
    return f"{prefix}.{name}" if prefix else name


@functools.singledispatch
def adopted(value: Any) -> Any:
    """What a module holds when it is given `value`. A Lua nn module gets a wrapper."""
    return value


def _require_kind(value: Any, kind: type, role: str, name: str) -> None:
    if value is not None and not isinstance(value, kind):
        expected = "Module" if kind is Members else kind.__name__
        raise TypeError(
            f"cannot assign '{type(value).__name__}' as {role} '{name}' "
            f"({expected} or None expected)"
        )


def _distinct(pairs: Iterable[tuple[str, Any]]) -> Iterator[tuple[str, Any]]:
    seen: set[int] = set()
    for name, value in pairs:
        if value is not None and id(value) not in seen:
            seen.add(id(value))
            yield name, value


class Members:
    _parameters: dict[str, Any]
    _buffers: dict[str, Any]
    _modules: dict[str, Any]
    _non_persistent_buffers_set: set[str]

    def __init__(self) -> None:
        vars(self).update({registry: {} for registry in _REGISTRIES})
        self._non_persistent_buffers_set = set()

    def _register_member(self, registry: str, role: str, name: str, value: Any, kind: type) -> None:
        if registry not in vars(self):
            raise AttributeError(f"cannot assign {role} before Module.__init__() call")
        if not isinstance(name, str):
            raise TypeError(f"{role} name should be a string. Got {type(name).__name__}")
        if not name or "." in name:
            raise KeyError(f'{role} name can\'t be empty or contain ".", got: {name!r}')
        if name not in vars(self)[registry] and hasattr(self, name):
            raise KeyError(f"attribute '{name}' already exists")
        _require_kind(value, kind, role, name)
        vars(self)[registry][name] = value

    def register_parameter(self, name: str, param: Parameter | None) -> None:
        """Adds a parameter, or with None, an attribute that may become one."""
        self._register_member("_parameters", "parameter", name, param, Parameter)

    def register_buffer(self, name: str, tensor: Tensor | None, persistent: bool = True) -> None:
        """Adds a tensor that is not learnt. It is in the state dict if it is `persistent`."""
        self._register_member("_buffers", "buffer", name, tensor, Tensor)
        hidden = self._non_persistent_buffers_set
        (hidden.discard if persistent else hidden.add)(name)

    def add_module(self, name: str, module: "Module | LuaObject | None") -> None:
        """Adds a child, which may be a Lua nn module."""
        self._register_member("_modules", "child module", name, adopted(module), Members)

    register_module = add_module

    def __getattr__(self, name: str) -> Any:
        own = self.__dict__
        for registry in _REGISTRIES:
            if name in own.get(registry, ()):
                return own[registry][name]
        raise AttributeError(f"'{type(self).__name__}' object has no attribute '{name}'")

    def _forget_member(self, name: str, keeping: str = "") -> None:
        own = vars(self)
        own.pop(name, None)
        own.get("_non_persistent_buffers_set", set()).discard(name)
        for registry in _REGISTRIES:
            if registry != keeping:
                own.get(registry, {}).pop(name, None)

    def __setattr__(self, name: str, value: Any) -> None:
        own, value = vars(self), adopted(value)
        if isinstance(value, Parameter) or name in own.get("_parameters", ()):
            self._forget_member(name, keeping="_parameters")
            self.register_parameter(name, value)
        elif isinstance(value, Members) or name in own.get("_modules", ()):
            if "_modules" not in own:
                raise AttributeError("cannot assign module before Module.__init__() call")
            _require_kind(value, Members, "child module", name)
            self._forget_member(name, keeping="_modules")
            self._modules[name] = value
        elif name in own.get("_buffers", ()):
            _require_kind(value, Tensor, "buffer", name)
            self._buffers[name] = value
        else:
            object.__setattr__(self, name, value)

    def __delattr__(self, name: str) -> None:
        if any(name in vars(self).get(registry, ()) for registry in _REGISTRIES):
            self._forget_member(name)
        else:
            object.__delattr__(self, name)

    def __dir__(self) -> list[str]:
        names = [*super().__dir__(), *self._parameters, *self._buffers, *self._modules]
        return sorted(name for name in names if not name[0].isdigit())

    def named_children(self) -> Iterator[tuple[str, "Module"]]:
        return _distinct(self._modules.items())

    def children(self) -> Iterator["Module"]:
        return (child for _, child in self.named_children())

    def named_modules(
        self: Any, memo: set[Any] | None = None, prefix: str = "", remove_duplicate: bool = True
    ) -> Iterator[tuple[str, "Module"]]:
        """This module, and then all that it holds, depth first."""
        memo = set() if memo is None else memo
        if self in memo:
            return
        if remove_duplicate:
            memo.add(self)
        yield prefix, self
        for name, child in self._modules.items():
            if child is not None:
                yield from child.named_modules(memo, dotted(prefix, name), remove_duplicate)

    def modules(self) -> Iterator["Module"]:
        return (module for _, module in self.named_modules())

    def _named_tensors(
        self, registry: str, prefix: str, recurse: bool, remove_duplicate: bool
    ) -> Iterator[tuple[str, Any]]:
        owners = self.named_modules(None, prefix, remove_duplicate) if recurse else [(prefix, self)]
        pairs = (
            (dotted(path, name), tensor)
            for path, owner in owners
            for name, tensor in vars(owner)[registry].items()
            if tensor is not None
        )
        return _distinct(pairs) if remove_duplicate else pairs

    def named_parameters(
        self, prefix: str = "", recurse: bool = True, remove_duplicate: bool = True
    ) -> Iterator[tuple[str, Parameter]]:
        """Each parameter once, with its dotted name, in the order of registration."""
        return self._named_tensors("_parameters", prefix, recurse, remove_duplicate)

    def named_buffers(
        self, prefix: str = "", recurse: bool = True, remove_duplicate: bool = True
    ) -> Iterator[tuple[str, Tensor]]:
        return self._named_tensors("_buffers", prefix, recurse, remove_duplicate)

    def parameters(self, recurse: bool = True) -> Iterator[Parameter]:
        return (parameter for _, parameter in self.named_parameters(recurse=recurse))

    def buffers(self, recurse: bool = True) -> Iterator[Tensor]:
        return (buffer for _, buffer in self.named_buffers(recurse=recurse))

    def _follow_path(self, target: str, role: str, fits: Callable[[Any], bool]) -> Any:
        found: Any = self
        for name in target.split(".") if target else ():
            found = getattr(found, name)
        if not fits(found):
            raise AttributeError(f"`{target}` is not {role}")
        return found

    def get_submodule(self, target: str) -> Any:
        """The module with this dotted name."""
        return self._follow_path(target, "an nn.Module", lambda found: isinstance(found, Members))

    def get_parameter(self, target: str) -> Any:
        return self._follow_path(
            target, "an nn.Parameter", lambda found: isinstance(found, Parameter)
        )

    def get_buffer(self, target: str) -> Any:
        return self._follow_path(target, "a buffer", lambda x: any(x is b for b in self.buffers()))
