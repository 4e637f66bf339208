"""DistributedDataParallel."""

import contextlib
import itertools
import weakref
from collections.abc import Iterator
from typing import Any

import numpy as np

from luatorch._autograd import engine, mode
from luatorch._distributed import collectives, group
from luatorch._distributed.replicas import Replicas
from luatorch._tensor import Tensor
from luatorch._tensor.placement import host_arrays
from luatorch.nn._module import Module

# The parameters that have each wrapper's hook, by id. Copies and files must not hold this.
_hooked: "weakref.WeakKeyDictionary[Module, dict[int, Tensor]]" = weakref.WeakKeyDictionary()


class DistributedDataParallel(Module):
    """Trains `module`, whose keys gain `module.`, on all ranks of `luatorch.distributed`.

    It starts from rank 0's parameters and buffers. Each `backward` ends by averaging the
    gradients and, with `broadcast_buffers`, by copying rank 0's buffers again. A parameter that
    only some ranks use is always allowed. The other arguments concern GPUs, and change nothing.
    """

    __module__ = "luatorch.nn.parallel"

    def __init__(
        self,
        module: Module,
        device_ids: Any = None,
        output_device: Any = None,
        dim: int = 0,
        broadcast_buffers: bool = True,
        *,
        bucket_cap_mb: float | None = None,
        find_unused_parameters: bool = False,
        gradient_as_bucket_view: bool = False,
        static_graph: bool = False,
    ) -> None:
        super().__init__()
        self.module = module
        self.broadcast_buffers, self.bucket_cap_mb = broadcast_buffers, bucket_cap_mb
        self.require_backward_grad_sync = self._synchronizing = True
        state = [*self.module.named_parameters(), *self.module.named_buffers()]
        with host_arrays(tensor for _, tensor in state) as arrays:
            self._replicas().start(dict(zip(dict(state), arrays, strict=True)))

    def _replicas(self) -> Replicas:
        return Replicas(group.current(), self.bucket_cap_mb)

    def forward(self, *inputs: Any, **kwargs: Any) -> Any:
        if mode.is_grad_enabled():
            self._synchronizing = self.require_backward_grad_sync
            self._hook_parameters()
        return self.module(*inputs, **kwargs)

    @contextlib.contextmanager
    def no_sync(self) -> Iterator[None]:
        """Gradients of forward passes in this block accumulate on each rank, until a later one."""
        before, self.require_backward_grad_sync = self.require_backward_grad_sync, False
        try:
            yield
        finally:
            self.require_backward_grad_sync = before

    def _hook_parameters(self) -> None:
        hooked, reference = _hooked.setdefault(self, {}), weakref.ref(self)

        def on_gradient(_gradient: Tensor) -> None:
            if (wrapper := reference()) is not None and wrapper._synchronizing:
                engine.after_backward(wrapper._synchronize)

        for parameter in self.parameters():
            if parameter.requires_grad and id(parameter) not in hooked:
                hooked[id(parameter)] = parameter
                parameter.register_hook(on_gradient)

    def _synchronize(self) -> None:
        learnt = [parameter for parameter in self.parameters() if parameter.requires_grad]
        used = np.array([parameter.grad is not None for parameter in learnt], np.uint8)
        collectives.all_reduce(group.current(), used, collectives.ReduceOp.MAX)
        gradients = []
        for parameter in itertools.compress(learnt, used):
            if parameter.grad is None:
                parameter.grad = parameter.new_zeros(parameter.shape)
            gradients.append(parameter.grad)
        replicas = self._replicas()
        with host_arrays(gradients) as arrays:
            replicas.average(arrays)
        if self.broadcast_buffers:
            with host_arrays(self.buffers()) as arrays:
                replicas.copy_from_first(arrays)
