"""`Parameter`, at the other path from which programs import it."""

from luatorch.nn._parameter import Parameter

__all__ = ["Parameter"]
