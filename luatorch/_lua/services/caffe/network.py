"""Turns either form of a Caffe network into one list of steps, which say what feeds what."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from luatorch._lua.services.caffe import schema

# The layer types that have parameters, and the field that holds them.
_PARAMETERS = {
    "BatchNorm": "batch_norm",
    "Concat": "concat",
    "Convolution": "convolution",
    "Deconvolution": "convolution",
    "Dropout": "dropout",
    "ELU": "elu",
    "Eltwise": "eltwise",
    "Flatten": "flatten",
    "InnerProduct": "inner_product",
    "LRN": "lrn",
    "PReLU": "prelu",
    "Pooling": "pooling",
    "Power": "power",
    "ReLU": "relu",
    "Reshape": "reshape",
    "Scale": "scale",
    "Slice": "slice",
    "Softmax": "softmax",
    "SoftmaxWithLoss": "softmax",
}
WEIGHTED = {"BatchNorm", "Convolution", "Deconvolution", "InnerProduct", "PReLU", "Scale"}
_FOR_TRAINING = {"Accuracy", "HDF5Output", "Silence"}
_IMAGE_RANK = 4


@dataclass
class Step:
    """A layer. Values are numbered from 1, and one that is overwritten gets a new number."""

    name: str
    type: str
    settings: dict[str, Any]
    inputs: list[int]
    outputs: list[int]
    blobs: list[Any]


@dataclass
class Network:
    steps: list[Step] = field(default_factory=list)
    ranks: dict[int, int] = field(default_factory=dict)  # of the values that come from outside
    left_out: list[str] = field(default_factory=list)

    def inputs(self) -> list[int]:
        used = {value for step in self.steps for value in step.inputs}
        return [value for value in self.ranks if value in used]

    def outputs(self) -> list[int]:
        used = {value for step in self.steps for value in step.inputs}
        return [value for step in self.steps for value in step.outputs if value not in used]

    def is_chain(self) -> bool:
        feeds = [self.inputs()[:1], *(step.outputs for step in self.steps)]
        return all(
            step.inputs == feed and len(step.outputs) == 1
            for step, feed in zip(self.steps, feeds, strict=False)
        )


def _text(name: bytes) -> str:
    return name.decode(errors="replace")


def _plain(descriptor: Any, value: Any) -> Any:
    if descriptor.enum_type:
        return descriptor.enum_type.values_by_number[value].name
    if descriptor.message_type:
        return list(value.dim)
    if hasattr(value, "append"):
        return [_plain(descriptor, item) for item in value]
    # 0.0001, as it was typed, and not the float nearest to it.
    return float(str(np.float32(value))) if isinstance(value, float) else value


def _settings(layer: Any, kind: str) -> dict[str, Any]:
    """The parameters that are set or have a default."""
    if kind not in _PARAMETERS:
        return {}
    name = f"{_PARAMETERS[kind]}_param"
    message = getattr(layer if hasattr(layer, name) else schema.net_class()().layer.add(), name)
    given = {descriptor.name for descriptor, _ in message.ListFields()}
    return {
        descriptor.name: _plain(descriptor, getattr(message, descriptor.name))
        for descriptor in message.DESCRIPTOR.fields
        if descriptor.name in given or descriptor.has_default_value
    }


def _type_of(layer: Any) -> str:
    if isinstance(layer.type, bytes):
        return _text(layer.type)
    if layer.HasField("layer"):
        raise NotImplementedError("it has the form of 2013: run Caffe's upgrade_net_proto tools")
    return list(schema.OLD_TYPES.values())[int(layer.type)]


def _holds_in_testing(rule: Any, state: Any) -> bool:
    return (
        (not rule.HasField("phase") or rule.phase == 1)
        and (not rule.HasField("min_level") or state.level >= rule.min_level)
        and (not rule.HasField("max_level") or state.level <= rule.max_level)
        and set(rule.stage) <= set(state.stage)
        and not set(rule.not_stage) & set(state.stage)
    )


def _is_for_testing(layer: Any, state: Any) -> bool:
    if layer.include:
        return any(_holds_in_testing(rule, state) for rule in layer.include)
    return not any(_holds_in_testing(rule, state) for rule in layer.exclude)


def of_message(net: Any, *, select_phase: bool) -> Network:
    """A .prototxt may hold the layers of several phases; a .caffemodel holds those of one."""
    network, values, count = Network(), dict[bytes, int](), 0

    def define(name: bytes) -> int:
        nonlocal count
        values[name] = count = count + 1
        return count

    def enter(names: Any, shapes: Any) -> None:
        for i, name in enumerate(names):
            network.ranks[define(name)] = len(shapes[i].dim) if i < len(shapes) else _IMAGE_RANK

    enter(net.input, net.input_shape)
    for layer in net.layers or net.layer:
        name, kind = _text(layer.name), _type_of(layer)
        if select_phase and not _is_for_testing(layer, net.state):
            continue
        if kind == "Input":
            enter(layer.top, layer.input_param.shape)
        elif kind.endswith("Data") or (kind == "Python" and not layer.bottom):
            enter(layer.top, ())
            network.left_out.append(f"{name} [type {kind}]")
        elif kind in _FOR_TRAINING or (kind.endswith("Loss") and kind != "SoftmaxWithLoss"):
            network.left_out.append(f"{name} [type {kind}]")
        else:
            # A layer that names no input follows the one before it.
            last = network.steps[-1].outputs[0] if network.steps else None
            bottoms = layer.bottom[: 1 if kind == "SoftmaxWithLoss" else None]
            if not bottoms and last is None:
                bottoms = [next(iter(values), b"")]
            enter([bottom for bottom in bottoms if bottom not in values], ())
            inputs = [values[bottom] for bottom in bottoms] or [last or 0]
            if kind == "Split":
                values.update(dict.fromkeys(layer.top, inputs[0]))
            else:
                outputs = [define(top) for top in layer.top or [layer.name]]
                settings = _settings(layer, kind)
                network.steps.append(Step(name, kind, settings, inputs, outputs, [*layer.blobs]))
    return network
