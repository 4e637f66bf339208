"""Apple's GPUs, which luatorch does not use."""

from luatorch._tensor.devices import no_such_device as is_available

__all__ = ["is_available"]
