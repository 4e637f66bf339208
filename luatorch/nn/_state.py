"""The part of a module that gives and takes its tensors by name."""

from collections import OrderedDict
from collections.abc import Mapping
from typing import Any, NamedTuple

from luatorch._autograd.mode import no_grad
from luatorch._tensor import Tensor
from luatorch.nn._members import Members
from luatorch.nn._parameter import Parameter

# Batch normalisation gained this entry in its version 2.
BATCH_COUNTER = "num_batches_tracked"


class IncompatibleKeys(NamedTuple):
    missing_keys: list[str]
    unexpected_keys: list[str]

    def __repr__(self) -> str:
        if not any(self):
            return "<All keys matched successfully>"
        return "_IncompatibleKeys(missing_keys={}, unexpected_keys={})".format(*self)


def _complaint(key: str, own: Tensor, value: Any) -> str | None:
    if not isinstance(value, Tensor):
        return (
            f'While copying the parameter named "{key}", expected torch.Tensor or Tensor-like '
            f"object from checkpoint but received {type(value)}"
        )
    # Lua has no 0-d tensors, so a number that has been through it is a vector of one.
    if value._shape == own._shape or (own._shape, value._shape) == ((), (1,)):
        return None
    return (
        f"size mismatch for {key}: copying a param with shape {value.shape} from checkpoint, "
        f"the shape in current model is {own.shape}."
    )


def _listed(kind: str, keys: list[str]) -> list[str]:
    quoted = ", ".join(f'"{key}"' for key in keys)
    return [f"{kind} key(s) in state_dict: {quoted}. "] if keys else []


class Stateful(Members):
    # Of the layout of a module's entries. A state dict records it, as PyTorch's do.
    _version = 1

    def _own_state(self) -> dict[str, Tensor]:
        hidden = self._non_persistent_buffers_set
        tensors = self._parameters | self._buffers
        return {name: x for name, x in tensors.items() if x is not None and name not in hidden}

    def _after_load(self) -> None:
        """Called on each module once `load_state_dict` has copied everything."""

    def state_dict(
        self, *, destination: Any = None, prefix: str = "", keep_vars: bool = False
    ) -> Any:
        """An ordered dict of the parameters and persistent buffers, detached and not copied."""
        if destination is None:
            destination = OrderedDict()
            destination._metadata = OrderedDict()
        getattr(destination, "_metadata", {})[prefix[:-1]] = {"version": self._version}
        for name, tensor in self._own_state().items():
            destination[prefix + name] = tensor if keep_vars else tensor.detach()
        for name, child in self._modules.items():
            if child is not None:
                child.state_dict(
                    destination=destination, prefix=f"{prefix}{name}.", keep_vars=keep_vars
                )
        return destination

    def load_state_dict(
        self, state_dict: Mapping[str, Any], strict: bool = True, assign: bool = False
    ) -> IncompatibleKeys:
        """Copies the tensors in, or with `assign` keeps them. After an error nothing has changed.

        Returns the missing and the unexpected keys. Either is an error if `strict` is true.
        """
        if not isinstance(state_dict, Mapping):
            raise TypeError(f"Expected state_dict to be dict-like, got {type(state_dict)}.")
        versions = getattr(state_dict, "_metadata", {})
        places: dict[str, tuple[Stateful, str]] = {}
        missing, problems = [], []
        for path, module in self.named_modules(remove_duplicate=False):
            for name, own in module._own_state().items():
                if (key := f"{path}.{name}" if path else name) in state_dict:
                    places[key] = module, name
                    problems.append(_complaint(key, own, state_dict[key]))
                elif name != BATCH_COUNTER or versions.get(path, {}).get("version", 1) > 1:
                    missing.append(key)
        unexpected = [key for key in state_dict if key not in places]
        keys = _listed("Missing", missing) + _listed("Unexpected", unexpected) if strict else []
        if errors := keys + [problem for problem in problems if problem]:
            heading = f"Error(s) in loading state_dict for {type(self).__name__}:"
            raise RuntimeError("\n\t".join([heading, *errors]))
        for key, (owner, name) in places.items():
            owner._take_entry(name, state_dict[key], assign)
        for module in self.modules():
            module._after_load()
        return IncompatibleKeys(missing, unexpected)

    @no_grad()
    def _take_entry(self, name: str, value: Tensor, assign: bool) -> None:
        own = getattr(self, name)
        value = value if value._shape == own._shape else value.reshape(own._shape)
        if not assign:
            own.copy_(value)
        elif isinstance(own, Parameter):
            setattr(self, name, Parameter(value, own.requires_grad))
        else:
            setattr(self, name, value)
