"""Wrappers that spread a module's work."""

from typing import Any

from luatorch.nn._distributed import DistributedDataParallel
from luatorch.nn._module import Module

__all__ = ["DataParallel", "DistributedDataParallel"]


class DataParallel(Module):
    """Holds `module`, whose keys gain `module.`. With no GPUs, the whole batch goes to it."""

    def __init__(
        self, module: Module, device_ids: Any = None, output_device: Any = None, dim: int = 0
    ) -> None:
        super().__init__()
        self.module = module
        self.device_ids: list[int] = []
        self.dim = dim

    def forward(self, *inputs: Any, **kwargs: Any) -> Any:
        return self.module(*inputs, **kwargs)
