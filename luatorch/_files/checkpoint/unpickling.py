"""Unpickles PyTorch's names as luatorch's objects, and unless the file is trusted, nothing else."""

import pickle
from collections import Counter, OrderedDict
from collections.abc import Callable
from typing import Any, ClassVar

from luatorch._files.checkpoint import arrays
from luatorch._files.checkpoint.storages import (
    BFLOAT16,
    Damaged,
    Refused,
    Storage,
    Stored,
    untrusted,
)
from luatorch._tensor import Tensor, dtypes
from luatorch._tensor.devices import Device
from luatorch._tensor.shapes import Size
from luatorch.nn import Parameter


def _tensor(
    storage: Any, offset: Any, sizes: Any, strides: Any, requires_grad: Any = False, *rest: Any
) -> Tensor:
    if not isinstance(storage, Storage):
        raise Damaged("a tensor has no storage")
    if len(rest) > 1 and rest[1]:
        raise Refused("luatorch cannot load a tensor with PyTorch's lazy negation or conjugation")
    return storage.view(offset, sizes, strides).requires_grad_(bool(requires_grad))


def _with_attributes(x: Tensor, state: Any) -> Tensor:
    for name in state:
        if hasattr(Tensor, name) or name.startswith("__"):
            raise Damaged(f"it sets the attribute {name!r} of a tensor")
    vars(x).update(state)
    return x


def _parameter(
    data: Tensor | None = None, requires_grad: Any = True, _hooks: Any = None, state: Any = None
) -> Any:
    return _with_attributes(Parameter(data, bool(requires_grad)), state or {})


def _typed_tensor(_rebuild: Any, _class: Any, arguments: Any, state: Any) -> Tensor:
    return _with_attributes(_tensor(*arguments), state or {})


def _from_plain(kind: Callable[..., Any]) -> Callable[..., Any]:
    """`kind`, for contents that the file has spelled out, and so cannot be endless."""

    def make(*contents: Any) -> Any:
        if not all(type(part) in (list, tuple, dict, bytes) for part in contents):
            raise Damaged(f"the contents of a {kind.__name__} are not plain data")
        return kind(*contents)

    return make


def _bytes(text: Any, encoding: Any) -> bytes:
    if encoding != "latin1":
        raise untrusted("use a codec")
    return str.encode(text, "latin1")


class _Version:
    """`torch.__version__`, which becomes a plain string."""

    def __new__(cls, text: str) -> Any:
        return "".join([text])


def _no_call() -> None:
    """Stands for the class Tensor, which a file names and must not call."""


_PYTORCH: dict[str, Any] = {
    **{f"torch.{dtype._title}Storage": Stored(dtype) for dtype in dtypes.ALL},
    **{f"torch.{dtype._name}": dtype for dtype in dtypes.ALL},
    **{f"torch.{dtype._title}Tensor": _no_call for dtype in dtypes.ALL},
    "torch.torch_version.TorchVersion": _Version,
    "torch.BFloat16Storage": BFLOAT16,
    "torch.bfloat16": dtypes.float32,
    "torch.Size": _from_plain(Size),
    "torch.Tensor": _no_call,
    "torch.device": Device,
    "torch._tensor._rebuild_from_type_v2": _typed_tensor,
    "torch._utils._rebuild_tensor": _tensor,
    "torch._utils._rebuild_tensor_v2": _tensor,
    "torch._utils._rebuild_parameter": _parameter,
    "torch._utils._rebuild_parameter_with_state": _parameter,
    "torch.nn.parameter.Parameter": _parameter,
}
_HARMLESS: dict[str, Any] = {
    "collections.OrderedDict": _from_plain(OrderedDict),
    "collections.Counter": _from_plain(Counter),
    "_codecs.encode": _bytes,
    **arrays.NAMES,
    "builtins.complex": complex,
    **{
        f"builtins.{kind.__name__}": _from_plain(kind)
        for kind in (set, frozenset, bytes, bytearray)
    },
}

_COPIED = (str, bytes, list, tuple, dict)
_FREE_COPIES = 1_000_000  # elements, besides four for each byte read


# The unpickler that is written in C cannot be stopped from setting an object's attributes.
class Unpickler(pickle._Unpickler):
    """For a trusted file."""

    stack: list[Any]

    def __init__(self, file: Any, find_storage: Callable[[Any], Any]) -> None:
        super().__init__(file, encoding="utf-8")
        self._find_storage = find_storage

    def persistent_load(self, pid: Any) -> Any:
        return self._find_storage(pid)

    def find_class(self, module: str, name: str) -> Any:
        if module.partition(".")[0] != "torch":
            return self._find_other(module, name)
        if (known := _PYTORCH.get(f"{module.replace('torch.cuda', 'torch')}.{name}")) is None:
            advice = " Save the model's state_dict() instead." if ".nn." in module else ""
            raise Refused(f"the file needs {module}.{name}, which luatorch cannot load.{advice}")
        return known

    def _find_other(self, module: str, name: str) -> Any:
        return super().find_class(module, name)

    def _set_attributes(self: Any) -> None:
        pickle._Unpickler.dispatch[pickle.BUILD[0]](self)

    def _build(self) -> None:
        state, target = self.stack[-1], self.stack[-2]
        if type(target) is not Parameter or type(state) is not tuple:
            self._set_attributes()
            return
        # Before version 0.4, a parameter was made empty, and then given these.
        data, _gradient, _hooks, requires_grad, _volatile = self.stack.pop()
        target.requires_grad_(False).data = data
        target.requires_grad_(bool(requires_grad))

    dispatch: ClassVar[dict[int, Any]] = pickle._Unpickler.dispatch | {pickle.BUILD[0]: _build}


class WeightsUnpickler(Unpickler):
    """For any file."""

    def __init__(self, file: Any, find_storage: Callable[[Any], Any]) -> None:
        super().__init__(file, find_storage)
        self._position = file.tell
        self._copied = 0

    def _count_copies(self, arguments: Any) -> None:
        """A few bytes can name a large value again, and so have it copied again."""
        parts = arguments if type(arguments) is tuple else (arguments,)
        self._copied += len(parts) + sum(len(part) for part in parts if isinstance(part, _COPIED))
        if self._copied > 4 * self._position() + _FREE_COPIES:
            raise Damaged("it copies its own contents over and over")

    def _call(self: Any) -> None:
        self._count_copies(self.stack[-1])
        pickle._Unpickler.dispatch[pickle.REDUCE[0]](self)

    def _refuse_old_call(self) -> None:
        raise untrusted("make an instance of a class")

    def _find_other(self, module: str, name: str) -> Any:
        if (known := _HARMLESS.get(f"{module.replace('__builtin__', 'builtins')}.{name}")) is None:
            raise untrusted(f"use {module}.{name}")
        return known

    def _set_attributes(self) -> None:
        """Only NumPy's objects have any, and a state dict: its `_metadata`."""
        state, target = self.stack.pop(), self.stack[-1]
        self._count_copies(state)
        if arrays.set_state(target, state):
            return
        if type(target) is not OrderedDict or any(hasattr(OrderedDict, name) for name in state):
            raise untrusted(f"change the attributes of a {type(target).__name__}")
        vars(target).update(state)

    def _read_bytearray(self: Any) -> None:
        # pickle's own would allocate whatever length the file declares.
        self.stack.append(bytearray(self.read(int.from_bytes(self.read(8), "little"))))

    dispatch: ClassVar[dict[int, Any]] = Unpickler.dispatch | {
        pickle.BYTEARRAY8[0]: _read_bytearray,
        pickle.REDUCE[0]: _call,
        pickle.INST[0]: _refuse_old_call,
        pickle.OBJ[0]: _refuse_old_call,
    }
