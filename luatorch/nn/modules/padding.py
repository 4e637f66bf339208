"""What PyTorch keeps at this path."""

from luatorch.nn._layers.shapes import ReflectionPad2d, ReplicationPad2d, ZeroPad2d

__all__ = ["ReflectionPad2d", "ReplicationPad2d", "ZeroPad2d"]
