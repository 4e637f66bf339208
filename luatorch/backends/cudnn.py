"""The flags of cuDNN. Programs may set them, and they change nothing."""

from luatorch._tensor.devices import no_such_device as is_available

__all__ = ["allow_tf32", "benchmark", "deterministic", "enabled", "is_available", "version"]

enabled = allow_tf32 = True
benchmark = deterministic = False


def version() -> int | None:
    return None
