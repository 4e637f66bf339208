"""What all optimisers share: groups of parameters, and a state for each parameter."""

import copy
from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Any

from luatorch._autograd.mode import enable_grad
from luatorch._tensor import Tensor
from luatorch.nn._module import clear_gradients

Group = dict[str, Any]


def _restored(key: str, value: Any, parameter: Tensor) -> Any:
    """A copy of one saved entry, in the type and on the device of its parameter."""
    if key != "step" and isinstance(value, Tensor) and value.is_floating_point():
        return value.detach().to(parameter, copy=True)
    if key == "step" and isinstance(value, Tensor):
        return value.detach().to("cpu", copy=True)
    return copy.deepcopy(value)


class Optimizer:
    """`params` are tensors, or dicts that hold "params" and their own values for the `defaults`."""

    def __init__(self, params: Iterable[Any], defaults: dict[str, Any]) -> None:
        if isinstance(params, Tensor):
            raise TypeError(
                "params argument given to the optimizer should be an iterable of Tensors or dicts, "
                f"but got {params.type()}"
            )
        self.defaults = defaults
        self.state: defaultdict[Any, Any] = defaultdict(dict)
        self.param_groups: list[Group] = []
        if not (given := list(params)):
            raise ValueError("optimizer got an empty parameter list")
        for group in given if isinstance(given[0], dict) else [{"params": given}]:
            self.add_param_group(group)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)

    def _all_parameters(self) -> list[Tensor]:
        return [parameter for group in self.param_groups for parameter in group["params"]]

    def add_param_group(self, param_group: Group) -> None:
        """Adds parameters, with options of their own or the defaults."""
        given = param_group["params"]
        if isinstance(given, set):
            raise TypeError("optimizer parameters need to be organized in ordered collections")
        parameters = [given] if isinstance(given, Tensor) else list(given)
        if parameters and all(isinstance(pair, tuple) for pair in parameters):
            param_group["param_names"], parameters = map(list, zip(*parameters, strict=True))
        for parameter in parameters:
            if not isinstance(parameter, Tensor):
                raise TypeError(
                    "optimizer can only optimize Tensors, but one of the params is "
                    f"{type(parameter).__name__}"
                )
            if not (parameter.is_leaf or parameter.retains_grad):
                raise ValueError("can't optimize a non-leaf Tensor")
        if not set(map(id, parameters)).isdisjoint(map(id, self._all_parameters())):
            raise ValueError("some parameters appear in more than one parameter group")
        param_group["params"] = parameters
        self.param_groups.append(self._completed(param_group))

    def _completed(self, group: Group) -> Group:
        for name, default in self.defaults.items():
            group.setdefault(name, default)
        return group

    def zero_grad(self, set_to_none: bool = True) -> None:
        clear_gradients(self._all_parameters(), set_to_none)

    def _update(self, x: Tensor, gradient: Tensor, group: Group) -> None:
        raise NotImplementedError(f"{type(self).__name__} must define step")

    def step(self, closure: Callable[[], Any] | None = None) -> Any:
        """Updates each parameter that has a gradient. Runs `closure` first; returns its loss."""
        loss = None if closure is None else enable_grad()(closure)()
        for group in self.param_groups:
            for x in group["params"]:
                if (gradient := x._grad) is not None:
                    self._update(x, -gradient.detach() if group["maximize"] else gradient, group)
                    x._count_write()
        return loss

    def state_dict(self) -> dict[str, Any]:
        """The groups and the state, with numbers for the parameters. Tensors are not copied."""
        numbers = {id(x): number for number, x in enumerate(self._all_parameters())}
        groups = [
            {name: value for name, value in group.items() if name != "params"}
            | {"params": [numbers[id(x)] for x in group["params"]]}
            for group in self.param_groups
        ]
        state = {numbers.get(id(key), key): entries for key, entries in self.state.items()}
        return {"state": state, "param_groups": groups}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        """Takes a copy of the options and the state. After an error nothing has changed."""
        groups = copy.deepcopy(state_dict["param_groups"])
        if len(groups) != len(self.param_groups):
            raise ValueError("loaded state dict has a different number of parameter groups")
        parameters: dict[Any, Tensor] = {}
        for group, own in zip(groups, self.param_groups, strict=True):
            if len(group["params"]) != len(own["params"]):
                raise ValueError(
                    "loaded state dict contains a parameter group that doesn't match the size of "
                    "optimizer's group"
                )
            parameters.update(zip(group["params"], own["params"], strict=True))
            group["params"] = own["params"]
        state: defaultdict[Any, Any] = defaultdict(dict)
        saved = state_dict["state"]
        # A .t7 file gives a list for a dict whose keys are 1 to n.
        for number, entries in enumerate(saved, 1) if isinstance(saved, list) else saved.items():
            if (x := parameters.get(number)) is None:
                state[number] = copy.deepcopy(entries)
            else:
                state[x] = {key: _restored(key, value, x) for key, value in entries.items()}
        self.state, self.param_groups = state, [self._completed(group) for group in groups]

    def __repr__(self) -> str:
        lines = [f"{type(self).__name__} ("]
        for number, group in enumerate(self.param_groups):
            lines += [""] * (number > 0) + [f"Parameter Group {number}"]
            lines += [f"    {name}: {group[name]}" for name in sorted(group) if name != "params"]
        return "\n".join([*lines, ")"])
