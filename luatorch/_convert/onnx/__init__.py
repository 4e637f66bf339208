"""Exports nn models to ONNX."""
