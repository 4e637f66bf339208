"""A Lua nn module as a part of a Python model."""

import copy
import weakref
from collections.abc import Callable
from typing import Any, Self

from luatorch._lua.autograd.module import call_module, place_of
from luatorch._lua.objects import LuaObject
from luatorch._lua.runtime import Runtime, runtime_defining
from luatorch._tensor import Tensor
from luatorch.nn._members import adopted
from luatorch.nn._module import Module
from luatorch.nn._parameter import Parameter
from luatorch.nn._state import BATCH_COUNTER

# A Lua module that is assigned twice is one submodule, with one set of parameters.
_wrappers: "weakref.WeakValueDictionary[LuaObject, LuaModule]" = weakref.WeakValueDictionary()


def _torch(value: LuaObject) -> Any:
    return value._bridge.module("torch")


def _is_module(value: Any) -> bool:
    return isinstance(value, LuaObject) and bool(_torch(value)["isTypeOf"](value, "nn.Module"))


@adopted.register
def wrapped(value: LuaObject) -> Any:
    """The wrapper of a Lua nn module. Any other Lua value, as it is."""
    return (_wrappers.get(value) or LuaModule(value)) if _is_module(value) else value


class LuaModule(Module):
    """Wraps a Lua nn module, which stays at hand as `lua`. Assigning one to a model does this.

    The parameters and buffers share the Lua module's memory, and have the names that its
    `stateDict` gives. Each part of a dotted name is a plain `Module`, which only holds tensors.
    """

    lua: LuaObject

    def __init__(self, module: LuaObject) -> None:
        if not _is_module(module):
            raise TypeError(f"expected a Lua nn module, but got {module!r}")
        super().__init__()
        vars(self)["lua"], _wrappers[module] = module, self
        self.training = module["train"] is not False
        learnt = {place_of(x): Parameter(x) for _, x in module.namedParameters()[0].items()}
        for key, tensor in self._lua_state().items():
            holder, name = self._holder(key)
            if place_of(tensor) in learnt:
                holder._parameters[name] = learnt[place_of(tensor)]
            else:
                holder._buffers[name] = tensor.data

    def _lua_state(self) -> dict[str, Tensor]:
        tensors, keys = self.lua.stateDict()
        return {
            key: tensors[key].view(()) if key.endswith(BATCH_COUNTER) else tensors[key]
            for key in keys
        }

    def _holder(self, key: str) -> tuple[Module, str]:
        *path, name = key.split(".")
        holder: Module = self
        for part in path:
            if part not in holder._modules:
                holder._modules[part] = Module()
            holder = holder._modules[part]
        return holder, name

    def _share_again(self, ending: str = "") -> None:
        """Makes the tensors whose keys end so view what the Lua module has now."""
        for key, tensor in self._lua_state().items():
            if key.endswith(ending):
                holder, name = self._holder(key)
                (holder._parameters | holder._buffers)[name].data = tensor

    def forward(self, input: Any) -> Any:
        """Takes and gives a tensor, or nested lists where Lua has tables."""
        output = call_module(self.lua, input, list(self.parameters()))
        if self.training and next(self.buffers(), None) is not None:
            self._share_again(BATCH_COUNTER)  # Lua counts in a number, which cannot be shared.
        return output

    def train(self, mode: bool = True) -> Self:
        super().train(mode)
        (self.lua.training if mode else self.lua.evaluate)()
        return self

    def _after_load(self) -> None:
        state = self.state_dict()
        self.lua.loadStateDict({k: x.item() if not x.ndim else x for k, x in state.items()}, False)
        self._share_again()

    def _apply(self, fn: Callable[[Tensor], Tensor]) -> Self:
        like = next(self.parameters(), Tensor(0))
        name = fn(like.new_empty(0)).type()
        if name.startswith("torch.cuda."):
            self.lua._bridge.module("cunn")
            name = "torch.Cuda" + name.removeprefix("torch.cuda.").removeprefix("Float")
        self.lua.type(name)
        super()._apply(fn)
        self._share_again()
        return self

    def __getstate__(self) -> dict[str, Any]:
        torch = _torch(self.lua)
        classes = {torch["type"](layer) for layer in self.lua.listModules()}
        serialize = self.lua._bridge.module("torch.t7.saving")["for_pickle"]
        saved = {"lua": serialize(self.lua), "lua_classes": sorted(classes)}
        return super().__getstate__() | saved

    def __setstate__(self, state: dict[str, Any]) -> None:
        shared = Runtime.shared()
        shared.require("nngraph")
        runtime = runtime_defining(state.pop("lua_classes", ()), shared) or shared
        self._restore(state, runtime.require("torch")["deserialize"](state["lua"], bytecode=True))

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        twin = memo[id(self)] = object.__new__(type(self))
        state = copy.deepcopy(super().__getstate__() | {"lua": None}, memo)
        twin._restore(state, self.lua.clone())
        return twin

    def _restore(self, state: dict[str, Any], module: LuaObject) -> None:
        super().__setstate__(state | {"lua": module})
        _wrappers[module] = self
        self._share_again()

    def _child_lines(self) -> list[str]:
        return []

    def extra_repr(self) -> str:
        return str(self.lua)
