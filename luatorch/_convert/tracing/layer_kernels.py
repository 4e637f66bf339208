"""What the kernels of nn's layers compute, as nodes. tensor_kernels.py gives the convention."""

from collections.abc import Callable
from typing import Any

import numpy as np

from luatorch._convert.graph.builder import LONG, Builder
from luatorch._convert.graph.nodes import Node
from luatorch._convert.graph.sizes import Shape, Size, across, product, varies
from luatorch._convert.tracing.recording import RANDOM
from luatorch._convert.tracing.tensor_kernels import Result, Translation, Untraceable, from_zero


def _simple(op: str, *names: str) -> Translation:
    """For an activation whose settings have these names in PyTorch."""
    return lambda b, x, out, *settings: b.op(op, x, **dict(zip(names, settings, strict=False)))


def _threshold(b: Builder, x: Node, out: Result, threshold: float, value: float, _: bool) -> Node:
    if threshold == value == 0:
        return b.op("relu", x)
    return b.op("threshold", x, threshold=threshold, value=value)


def _hardtanh(b: Builder, x: Node, out: Result, low: float, high: float, _: bool) -> Node:
    return (
        b.op("relu6", x)
        if (low, high) == (0, 6)
        else b.op("hardtanh", x, min_val=low, max_val=high)
    )


def _sqrt(b: Builder, x: Node, out: Result, _: float) -> Node:
    """nn.Sqrt's gradient at 0 is 0. Choosing that 0 anew keeps PyTorch's infinity out."""
    return b.op("sqrt", b.each("where", b.each("eq", x, 0), 0.0, x, dtype=x.dtype))


def _rrelu(
    b: Builder, x: Node, out: Result, _: Result, low: float, high: float, train: bool, *rest: Any
) -> Any:
    if train:
        raise Untraceable(RANDOM)
    return b.op("rrelu", x, lower=low, upper=high), None


def softmax_axis(x: Node) -> int:
    return 0 if x.rank % 2 else 1


def _linear(b: Builder, x: Node, out: Result, weight: Node, bias: Node | None, _: Any) -> Node:
    return b.op("linear", x, weight, bias and b.reshape(bias, weight.shape[:1]), shape=out.shape)


def _as_batch(b: Builder, x: Node, shape: Shape, dims: int) -> tuple[Node, Shape]:
    """The input, and the output's shape, with a batch dimension."""
    extra = (1,) * (dims + 2 - x.rank)
    return b.reshape(x, extra + x.shape), extra + shape


def _conv_transpose(b: Builder, out: Result, _: Shape, x: Node, weight: Node, *window: Any) -> Node:
    stride, padding, dilation, groups = window
    extra = tuple(
        size
        - (x.shape[2 + d] - 1) * stride[d]
        + 2 * padding[d]
        - dilation[d] * (weight.shape[2 + d] - 1)
        - 1
        for d, size in enumerate(out.shape[2:])
    )
    options = {"stride": stride, "padding": padding, "output_padding": extra, "groups": groups}
    return b.op("conv_transpose", x, weight, None, shape=out.shape, **options, dilation=dilation)


def _conv(b: Builder, out: Result, x: Node, weight: Node, bias: Node | None, *window: Any) -> Node:
    options = dict(zip(("stride", "padding", "dilation", "groups"), window, strict=True))
    return b.op("conv", x, weight, bias, shape=out.shape, **options)


def _add_feature_bias(b: Builder, out: Result, bias: Node) -> Node:
    x = out.before()
    if b.made_by(x, "conv_transpose") and x.arguments[2] is None:
        return b.op(x.op, *x.arguments[:2], bias, shape=x.shape, **x.options)
    return b.each("add", x, b.reshape(bias, (x.shape[1], *[1] * (x.rank - 2))))


def _mapped_conv(op: str) -> Translation:
    """A table of connections becomes a dense weight, with zeros where there is none."""

    def translate(
        b: Builder, x: Node, out: Result, weight: Node, bias: Any, table: Node, *sizes: int
    ) -> Node:
        inputs, outputs, step_x, step_y = sizes
        known = np.full(table.shape, table.arguments[0]) if table.op == "full" else table.array
        if known is None:
            raise Untraceable("its table of connections is not a constant")
        sources, targets = known.astype(np.int64).T - 1
        pair = (outputs, inputs) if op == "conv" else (inputs, outputs)
        slots = targets * inputs + sources if op == "conv" else sources * outputs + targets
        dense = b.full((inputs * outputs, *weight.shape[1:]), 0, weight.dtype)
        dense = b.op("index_add", dense, 0, b.tensor(slots, "connections"), weight)
        x, shape = _as_batch(b, x, out.shape, 2)
        x, dense = b.narrow(x, 1, slice(0, inputs)), b.reshape(dense, pair + weight.shape[1:])
        return b.op(op, x, dense, bias, shape=shape, stride=(step_y, step_x))

    return translate


def _window(x: Node, shape: Shape, ceil: bool, **window: tuple[int, ...]) -> dict[str, Any]:
    """A pooling's options. PyTorch drops a last window that starts outside the input."""
    for d, size in enumerate(shape[2:]):
        stride, reach = window["stride"][d], x.shape[2 + d] + window["padding"][d]
        may_leave = ceil and varies(size) and stride > window["kernel_size"][d]
        if may_leave or across(lambda a, c: a < c, (size - 1) * stride, reach) is not True:
            raise Untraceable("in ceil mode its last window lies wholly outside the input")
    return {**window, "ceil_mode": ceil}


def _with_indices(b: Builder, op: str, x: Node, shape: Shape, **options: Any) -> tuple[Node, Node]:
    """Torch7 stores indices in forms of its own, which only the unpooling kernels look through."""
    results = (shape, x.dtype), (shape, LONG)
    values, indices = b.several(op, results, x, **options, return_indices=True)
    sizes = b.op("sizes", x, 2, shape=(), dtype=LONG)
    sizes.is_size = True
    stored = b.flawed("it uses the indices of a pooling layer", shape, LONG)
    stored.options |= {"indices": indices, "sizes": sizes}
    return values, stored


def _max_pool(b: Builder, x: Node, out: Result, ceil: bool, **window: tuple[int, ...]) -> Any:
    x, shape = _as_batch(b, x, out.shape, len(window["stride"]))
    return _with_indices(b, "max_pool", x, shape, **_window(x, shape, ceil, **window))


def _spatial(settings: tuple[Any, ...]) -> dict[str, tuple[int, ...]]:
    """Pairs of a width and a height."""
    names = "kernel_size", "stride", "padding", "dilation"
    return dict(zip(names, zip(settings[1::2], settings[::2], strict=True), strict=False))


def _volumetric(settings: tuple[Any, ...]) -> dict[str, tuple[int, ...]]:
    """Triples of a time, a width and a height."""
    triples = zip(settings[::3], settings[2::3], settings[1::3], strict=True)
    return dict(zip(("kernel_size", "stride", "padding", "dilation"), triples, strict=False))


def _max_pooling(named: Callable[[Any], dict[str, Any]]) -> Translation:
    return lambda b, x, out, _, *rest: _max_pool(b, x, out, rest[-1], **named(rest[:-1]))


def _temporal_max_pool(b: Builder, x: Node, out: Result, _: Result, size: int, step: int) -> Any:
    x, (batch, frames, features) = _as_batch(b, x, out.shape, 1)
    shape, window = (batch, features, frames), {"kernel_size": (size,), "stride": (step,)}
    values, stored = _with_indices(b, "max_pool", b.transpose(x, 1, 2), shape, **window)
    return b.transpose(values, 1, 2), stored


def _average_pooling(named: Callable[[Any], dict[str, Any]]) -> Translation:
    def translate(b: Builder, x: Node, out: Result, *rest: Any) -> Node:
        window = named(rest[:-2])
        x, shape = _as_batch(b, x, out.shape, len(window["stride"]))
        options = _window(x, shape, rest[-2], **window)
        return b.op("avg_pool", x, shape=shape, **options, count_include_pad=rest[-1])

    return translate


def _adaptive_average(b: Builder, x: Node, out: Result, width: Size, height: Size) -> Node:
    x, shape = _as_batch(b, x, out.shape, 2)
    return b.op("adaptive_avg_pool", x, shape=shape, output_size=(height, width))


def _adaptive_max(
    b: Builder, x: Node, out: Result, stored: Result, width: Size, height: Size
) -> Any:
    x, shape = _as_batch(b, x, out.shape, 2)
    values = b.op("adaptive_max_pool", x, shape=shape, output_size=(height, width))
    return values, b.flawed("it uses the indices of a pooling layer", stored.shape, stored.dtype)


def _unpool(b: Builder, x: Node, out: Result, stored: Node, *_: Any) -> Node:
    while stored.op in ("reshape", "cast"):
        stored = stored.arguments[0]
    if "indices" not in stored.options:
        raise Untraceable("its indices do not come from a pooling layer of the model")
    indices, sizes = stored.options["indices"], stored.options["sizes"]
    pool = indices.arguments[0]
    x, shape = _as_batch(b, x, out.shape, indices.rank - 2)
    window = {name: pool.options[name] for name in ("kernel_size", "stride", "padding")}
    is_pools = shape[2:] == pool.arguments[0].shape[2:] and varies(*shape[2:])
    size = sizes if is_pools else shape[2:]
    return b.op("max_unpool", x, indices, shape=shape, **window, output_size=size)


def _per_sample(x: Node | None, batch: Size) -> Node | None:
    """The vector that `x` repeats for each sample."""
    return x.arguments[0] if x and x.op == "repeat" and x.arguments[1] == (batch,) else None


def _instance_norm(b: Builder, x: Node, weight: Any, bias: Any, eps: float) -> Node | None:
    """Torch7 has none, so people normalise a batch of one with the planes of all samples."""
    source = x.arguments[0] if x.op == "reshape" else x
    if (
        x.rank < 3
        or source.rank != x.rank
        or x.shape != (1, product(source.shape[:2]), *source.shape[2:])
    ):
        return None
    gain, shift = _per_sample(weight, source.shape[0]), _per_sample(bias, source.shape[0])
    if bool(weight) != bool(gain) or bool(bias) != bool(shift):
        return None
    return b.op("instance_norm", source, gain, shift, eps=eps)


def _batch_norm(b: Builder, x: Node, out: Result, weight: Any, bias: Any, *rest: Any) -> Any:
    mean, variance, _, _, train, momentum, eps = rest
    if train:
        value = _instance_norm(b, x, weight, bias, eps)
        value = value or b.op("batch_norm", x, None, None, weight, bias, momentum=momentum, eps=eps)
    else:
        statistics = mean.before(), variance.before()
        value = b.op("batch_norm", x, *statistics, weight, bias, momentum=momentum, eps=eps)
    return value, None, None


def _response_norm(b: Builder, x: Node, out: Result, _: Result, size: int, *settings: Any) -> Any:
    x, _ = _as_batch(b, x, out.shape, 2)  # type: ignore[assignment]
    options = dict(zip(("alpha", "beta", "k"), settings, strict=True))
    return (b.op("local_response_norm", x, size=size, **options),)


def _padding(mode: str) -> Translation:
    def translate(b: Builder, x: Node, out: Result, *amounts: Size) -> Node:
        x, _ = _as_batch(b, x, out.shape, len(amounts) // 2)
        return b.pad(x, list(zip(amounts[::2], amounts[1::2], strict=True))[::-1], mode)

    return translate


def _nearest(dims: int) -> Translation:
    def translate(b: Builder, x: Node, out: Result, scale: int) -> Node:
        x, shape = _as_batch(b, x, out.shape, dims)
        return b.op("interpolate", x, shape=shape, scale_factor=scale, mode="nearest")

    return translate


def _linear_upsampling(b: Builder, x: Node, out: Result, *sizes: Size) -> Node:
    x, shape = _as_batch(b, x, out.shape, len(sizes))
    scale = sizes[0] // x.shape[2]
    is_scaled = not varies(scale) and sizes == tuple(size * scale for size in x.shape[2:])
    target = {"scale_factor": scale} if is_scaled else {"size": sizes}
    mode = "bilinear" if len(sizes) == 2 else "trilinear"
    return b.op("interpolate", x, shape=shape, **target, mode=mode, align_corners=True)


def _prelu(b: Builder, x: Node, out: Result, weight: Node, planes: int) -> Node:
    x = b.reshape(x, (1, *x.shape)) if x.rank == 1 and planes else x
    return b.op("prelu", x, b.reshape(weight, (product(weight.shape),)))


_THNN: dict[str, Translation] = {
    **{name: _simple(name.lower()) for name in ("Abs", "Sigmoid", "Tanh")},
    "LogSigmoid": lambda b, x, *_: (b.op("logsigmoid", x),),
    "Square": lambda b, x, out: b.each("pow", x, 2),
    "Sqrt": _sqrt,
    "Threshold": _threshold,
    "HardTanh": _hardtanh,
    "ELU": _simple("elu", "alpha"),
    "LeakyReLU": _simple("leaky_relu", "negative_slope"),
    "SoftPlus": _simple("softplus", "beta", "threshold"),
    "HardShrink": _simple("hardshrink", "lambd"),
    "SoftShrink": _simple("softshrink", "lambd"),
    "RReLU": _rrelu,
    "PReLU": _prelu,
    "GatedLinear": lambda b, x, out, d: b.op("glu", x, shape=out.shape, dim=d - 1),
    "SoftMax": lambda b, x, out: b.op("softmax", x, dim=softmax_axis(x)),
    "LogSoftMax": lambda b, x, out: b.op("log_softmax", x, dim=softmax_axis(x)),
    "Linear": _linear,
    "LookupTable": lambda b, x, out, table: b.op(
        "embedding", from_zero(b, x), table, shape=out.shape, dtype=table.dtype
    ),
    "SpatialConvolutionMap": _mapped_conv("conv"),
    "SpatialFullConvolutionMap": _mapped_conv("conv_transpose"),
    **dict.fromkeys(("SpatialMaxPooling", "SpatialDilatedMaxPooling"), _max_pooling(_spatial)),
    **dict.fromkeys(
        ("VolumetricMaxPooling", "VolumetricDilatedMaxPooling"), _max_pooling(_volumetric)
    ),
    "TemporalMaxPooling": _temporal_max_pool,
    "SpatialAveragePooling": _average_pooling(_spatial),
    "VolumetricAveragePooling": _average_pooling(_volumetric),
    "SpatialAdaptiveAveragePooling": _adaptive_average,
    "SpatialAdaptiveMaxPooling": _adaptive_max,
    **dict.fromkeys(("SpatialMaxUnpooling", "VolumetricMaxUnpooling"), _unpool),
    "BatchNormalization": _batch_norm,
    "SpatialCrossMapLRN": _response_norm,
    "SpatialZeroPadding": _padding("constant"),
    "SpatialReflectionPadding": _padding("reflect"),
    **dict.fromkeys(
        ("SpatialReplicationPadding", "VolumetricReplicationPadding"), _padding("replicate")
    ),
    "SpatialUpSamplingNearest": _nearest(2),
    "VolumetricUpSamplingNearest": _nearest(3),
    **dict.fromkeys(
        ("SpatialUpSamplingBilinear", "VolumetricUpSamplingTrilinear"), _linear_upsampling
    ),
}

TRANSLATIONS: dict[str, Translation] = {
    "convolution": _conv,
    "convolution_input_gradient": _conv_transpose,
    "add_feature_bias": _add_feature_bias,
}
TRANSLATIONS |= {f"THNN.{name}_updateOutput": each for name, each in _THNN.items()}
