"""Convolution, pooling, normalisation and recurrent layers, in ONNX's operators."""

from typing import Any

import numpy as np

from luatorch._convert.graph.nodes import Node
from luatorch._convert.graph.sizes import varies
from luatorch._convert.onnx.draft import Draft, Translation, Unsupported, fixed

Sizes = tuple[int, ...]


def _conv(g: Draft, node: Node, x: Node, weight: Node, bias: Node | None, **options: Any) -> str:
    dims = x.rank - 2
    attributes = {
        "kernel_shape": fixed(*weight.shape[2:]),
        "strides": options["stride"],
        "pads": options.get("padding", (0,) * dims) * 2,
        "dilations": options.get("dilation", (1,) * dims),
        "group": options.get("groups", 1),
    }
    if node.op == "conv":
        return g.op("Conv", x, weight, bias, **attributes)
    extra = fixed(*options.get("output_padding", (0,) * dims))
    return g.op("ConvTranspose", x, weight, bias, output_padding=extra, **attributes)


def _window(x: Node, options: dict[str, Any], padded: bool = False) -> dict[str, Any]:
    """A pooling's attributes. With `padded`, the input has its padding already.

    Runtimes disagree about ceil_mode, so where sizes are fixed its reach is spelled out as padding.
    """
    kernel, strides, dims = fixed(*options["kernel_size"]), fixed(*options["stride"]), x.rank - 2
    pads, dilations = options.get("padding", (0,) * dims), options.get("dilation", (1,) * dims)
    attributes: dict[str, Any] = {"kernel_shape": kernel, "strides": strides}
    if max(dilations) > 1:
        attributes["dilations"] = dilations
    beyond = [0] * dims
    for d in range(dims) if options.get("ceil_mode") else ():
        reach = dilations[d] * (kernel[d] - 1) + 1
        if not varies(*x.shape[2:]):
            beyond[d] = -(x.shape[2 + d] + 2 * pads[d] - reach) % strides[d]
            beyond[d] *= beyond[d] + pads[d] < reach  # or else there is no such window
        elif padded and pads[d] + strides[d] > reach:
            raise Unsupported("in ceil mode ONNX needs a fixed size here")
        else:
            attributes["ceil_mode"] = 1
    pads = [0] * dims if padded else pads
    return attributes | {"pads": [*pads, *(a + b for a, b in zip(pads, beyond, strict=True))]}


def _max_pool(g: Draft, node: Node, x: Node, **options: Any) -> Any:
    results = g.several("MaxPool", 1 + ("return_indices" in options), x, **_window(x, options))
    return results if results[1:] else results[0]


def _max_unpool(
    g: Draft, node: Node, x: Node, indices: Node, output_size: Any, **window: Any
) -> str:
    """ONNX's indices are places in the whole batch. Few importers have MaxUnpool."""
    sizes = [output_size] if isinstance(output_size, Node) else list(output_size)
    shape = [g.size(x, 0), g.size(x, 1), *sizes]
    zeros, places, values = (
        g.op("Reshape", each, [-1]) for each in (g.op("ConstantOfShape", shape), indices, x)
    )
    return g.op("Reshape", g.op("ScatterElements", zeros, places, values), shape)


def _avg_pool(g: Draft, node: Node, x: Node, **options: Any) -> str:
    if tuple(options["kernel_size"]) == x.shape[2:] and not any(options["padding"]):
        return g.op("GlobalAveragePool", x)
    # Zeros of the padding may count, but what lies beyond it never does.
    padded = options["count_include_pad"] and any(options["padding"])
    source = g.op("Pad", x, [0, 0, *options["padding"]] * 2) if padded else x
    return g.op("AveragePool", source, **_window(x, options, padded))


def _adaptive_pool(g: Draft, node: Node, x: Node, output_size: Sizes) -> Any:
    kind = "Max" if "max" in node.op else "Average"
    if output_size == (1, 1):
        return g.op(f"Global{kind}Pool", x)
    sizes, value = fixed(*x.shape[2:]), g.values[x]
    if not any(size % count for size, count in zip(sizes, fixed(*output_size), strict=True)):
        kernel = [size // count for size, count in zip(sizes, output_size, strict=True)]
        return g.op(f"{kind}Pool", x, kernel_shape=kernel, strides=kernel)
    for axis, size, count in zip((2, 3), sizes, output_size, strict=True):
        starts, stops = (
            np.arange(count) * size // count,
            -(-np.arange(1, count + 1) * size // count),
        )
        if kind == "Max":
            places = np.minimum(
                starts[:, None] + np.arange(max(stops - starts)), stops[:, None] - 1
            )
            value = g.op(
                "ReduceMax", g.op("Gather", value, places, axis=axis), axes=[axis + 1], keepdims=0
            )
        else:
            inside = (starts[:, None] <= np.arange(size)) & (np.arange(size) < stops[:, None])
            shares = (inside / (stops - starts)[:, None]).astype(x.dtype)
            value = g.op("MatMul", shares, value) if axis == 2 else g.op("MatMul", value, shares.T)
    return value


def _affine(x: Node, weight: Node | None, bias: Node | None) -> tuple[Any, Any]:
    return weight or np.ones(fixed(x.shape[1]), x.dtype), bias or np.zeros(
        fixed(x.shape[1]), x.dtype
    )


def _batch_norm(
    g: Draft,
    node: Node,
    x: Node,
    mean: Any,
    variance: Any,
    *affine: Any,
    eps: float,
    momentum: float,
) -> str:
    if mean:
        return g.op("BatchNormalization", x, *_affine(x, *affine), mean, variance, epsilon=eps)
    axes, shape = [0, *range(2, x.rank)], [-1, *[1] * (x.rank - 2)]
    centred = g.op("Sub", x, g.op("ReduceMean", x, axes=axes))
    spread = g.op("ReduceMean", g.op("Mul", centred, centred), axes=axes)
    value = g.op("Div", centred, g.op("Sqrt", g.op("Add", spread, eps)))
    for kind, operand in zip(("Mul", "Add"), affine, strict=True):
        value = g.op(kind, value, g.op("Reshape", operand, shape)) if operand else value
    return value


def _response_norm(
    g: Draft, node: Node, x: Node, size: int, alpha: float, beta: float, k: float
) -> str:
    if size % 2 and min(alpha, beta) > 0:
        return g.op("LRN", x, size=size, alpha=alpha, beta=beta, bias=k)
    squares = g.op(
        "Pad",
        g.op("Unsqueeze", g.op("Mul", x, x), [1]),
        [0, 0, size // 2, 0, 0, 0, 0, (size - 1) // 2, 0, 0],
    )
    means = g.op("Squeeze", g.op("AveragePool", squares, kernel_shape=[size, 1, 1]), [1])
    return g.op("Div", x, g.op("Pow", g.op("Add", g.op("Mul", means, alpha), k), beta))


def _interpolate(g: Draft, node: Node, x: Node, mode: str, **target: Any) -> str:
    # Nearest goes by the pixels' centres: at their edges, rounding errors would decide.
    how = {"mode": "nearest", "coordinate_transformation_mode": "half_pixel"}
    how = (
        how
        if mode == "nearest"
        else {"mode": "linear", "coordinate_transformation_mode": "align_corners"}
    )
    if "size" in target:
        return g.op("Resize", x, None, None, [g.size(x, 0), g.size(x, 1), *target["size"]], **how)
    scales = np.array([1, 1, *fixed(target["scale_factor"]) * (x.rank - 2)], np.float32)
    return g.op("Resize", x, None, scales, **how)


# ONNX's gates, as positions among PyTorch's.
_GATES = {"LSTM": [0, 3, 1, 2], "GRU": [1, 0, 2], "relu": [0], "tanh": [0]}


def _recurrent(
    g: Draft, node: Node, x: Node, weights: list[list[Node]], cell: str, **options: Any
) -> list[str]:
    def reordered(part: Node) -> Any:
        gates = np.split(g.values[part], len(_GATES[cell]))
        return np.concatenate([gates[gate] for gate in _GATES[cell]])

    directions, size = 1 + options["bidirectional"], weights[0][1].shape[1]
    attributes = {
        "hidden_size": size,
        "direction": "bidirectional" if directions == 2 else "forward",
    }
    attributes |= {"linear_before_reset": 1} if cell == "GRU" else {}
    attributes |= {} if cell.isupper() else {"activations": [cell.title()] * directions}
    value = g.op("Transpose", x, perm=[1, 0, 2]) if options["batch_first"] else g.values[x]
    for first in range(0, len(weights), directions):
        sweeps = weights[first : first + directions]
        inputs, states, *biases = (
            np.stack([*map(reordered, parts)]) for parts in zip(*sweeps, strict=True)
        )
        kind = cell if cell.isupper() else "RNN"
        value = g.op(kind, value, inputs, states, np.concatenate(biases, 1), **attributes)
        value = g.op(
            "Reshape", g.op("Transpose", value, perm=[0, 2, 1, 3]), [0, 0, directions * size]
        )
    return [g.op("Transpose", value, perm=[1, 0, 2]) if options["batch_first"] else value]


TRANSLATIONS: dict[str, Translation] = {
    **dict.fromkeys(("conv", "conv_transpose"), _conv),
    **dict.fromkeys(("adaptive_avg_pool", "adaptive_max_pool"), _adaptive_pool),
    "max_pool": _max_pool,
    "max_unpool": _max_unpool,
    "avg_pool": _avg_pool,
    "batch_norm": _batch_norm,
    "instance_norm": lambda g, node, x, *affine, eps: g.op(
        "InstanceNormalization", x, *_affine(x, *affine), epsilon=eps
    ),
    "local_response_norm": _response_norm,
    "interpolate": _interpolate,
    "pixel_shuffle": lambda g, node, x, upscale_factor: g.op(
        "DepthToSpace", x, blocksize=upscale_factor, mode="CRD"
    ),
    "recurrent": _recurrent,
}
