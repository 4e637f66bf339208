"""Rules for the layers that work on planes and frames."""

from typing import Any

import numpy as np

from luatorch._convert.onnx.graph import Graph, Unsupported, Value
from luatorch._convert.onnx.layer import Layer, Rule, require_batch


def _axes(m: Layer, x: Value) -> str:
    if isinstance(x, list):
        raise Unsupported("its input is a table")
    axes = "THW" if m.kT else "HW"
    require_batch(x, len(axes) + 2)
    return axes


def _convolve(g: Graph, m: Layer, x: Value, kind: str, planes: int, **attributes: Any) -> str:
    axes = _axes(m, x)
    kernel = m.each("k", axes)
    return g.op(
        kind,
        x,
        m.weight.reshape(planes, -1, *kernel),
        m.bias,
        kernel_shape=kernel,
        strides=m.each("d", axes, 1),
        pads=m.each("pad", axes) * 2,
        dilations=m.each("dilation", axes, 1),
        group=m.groups or 1,
        **attributes,
    )


def _convolution(g: Graph, m: Layer, x: Value, y: Value) -> str:
    return _convolve(g, m, x, "Conv", m.nOutputPlane)


def _full_convolution(g: Graph, m: Layer, x: Value, y: Value) -> str:
    adjustments = m.each("adj", _axes(m, x))
    return _convolve(g, m, x, "ConvTranspose", m.nInputPlane, output_padding=adjustments)


def _mapped_convolution(kind: str) -> Rule:
    def rule(g: Graph, m: Layer, x: Value, y: Value) -> str:
        require_batch(x, 4)
        dense = np.zeros((x.size(1), y.size(1), m.kH, m.kW), np.float32)
        sources, targets = m.connTable.astype(np.int64).T - 1
        np.add.at(dense, (sources, targets), m.weight)
        weight = dense.swapaxes(0, 1) if kind == "Conv" else dense
        return g.op(kind, x, weight, m.bias, strides=m.each("d", "HW", 1))

    return rule


def _along_time(g: Graph, x: Value, kind: str, m: Layer, *parameters: object) -> str:
    require_batch(x, 3)
    planes = g.op("Transpose", x, perm=[0, 2, 1])
    pads = m.each("pad", "HH")  # cudnn's name for the padding in time
    result = g.op(kind, planes, *parameters, kernel_shape=[m.kW], strides=[m.dW], pads=pads)
    return g.op("Transpose", result, perm=[0, 2, 1])


def _temporal_convolution(g: Graph, m: Layer, x: Value, y: Value) -> str:
    weight = m.weight.reshape(len(m.weight), m.kW, -1).transpose(0, 2, 1)
    return _along_time(g, x, "Conv", m, weight, m.bias)


def _windows(m: Layer, x: Value, y: Value) -> tuple[dict[str, list[int]], list[int], list[int]]:
    """A pooling's attributes, its padding, and how far ceil mode reaches beyond that.

    ONNX runtimes disagree about ceil_mode, so the reach is spelled out as padding.
    """
    axes = _axes(m, x)
    kernel, strides, pads = m.each("k", axes), m.each("d", axes, 1), m.each("pad", axes)
    beyond = [
        max(0, (y.size(2 + i) - 1) * strides[i] + kernel[i] - x.size(2 + i) - 2 * pads[i])
        for i in range(len(axes))
    ]
    if any(pad + extra >= size for pad, extra, size in zip(pads, beyond, kernel, strict=True)):
        raise Unsupported("in ceil mode its last window lies wholly outside the input")
    return {"kernel_shape": kernel, "strides": strides}, pads, beyond


def _both_ends(pads: list[int], beyond: list[int]) -> list[int]:
    return pads + [pad + extra for pad, extra in zip(pads, beyond, strict=True)]


def _max_pooling(g: Graph, m: Layer, x: Value, y: Value) -> str:
    window, pads, beyond = _windows(m, x, y)
    return g.op("MaxPool", x, pads=_both_ends(pads, beyond), **window)


def _average_pooling(g: Graph, m: Layer, x: Value, y: Value) -> str:
    window, pads, beyond = _windows(m, x, y)
    source = x.name
    # Zeros of the padding may count, but what lies beyond it never does.
    if m.count_include_pad is not False and any(pads):
        source, pads = g.op("Pad", x, [0, 0, *pads] * 2), [0] * len(pads)
    mean = g.op("AveragePool", source, pads=_both_ends(pads, beyond), **window)
    return mean if m.divide or m.kT else g.op("Mul", mean, m.kW * m.kH)


def _subsampling(g: Graph, m: Layer, x: Value, y: Value) -> str:
    weight = np.tile(m.weight.reshape(-1, 1, 1, 1), (1, 1, m.kH, m.kW))
    return g.op("Conv", x, weight, m.bias, strides=m.each("d", _axes(m, x)), group=len(weight))


def _batch_normalization(g: Graph, m: Layer, x: Value, y: Value) -> str:
    weight = np.ones_like(m.running_mean) if m.weight is None else m.weight
    bias = np.zeros_like(m.running_mean) if m.bias is None else m.bias
    statistics = m.running_mean, m.running_var
    return g.op("BatchNormalization", x, weight, bias, *statistics, epsilon=float(m.eps))


def _response_normalization(g: Graph, m: Layer, x: Value, y: Value) -> str:
    require_batch(x, 4)
    if m.size % 2 == 0:
        raise Unsupported("its size is even")
    if min(m.alpha, m.beta) <= 0:
        raise Unsupported("its alpha or beta is not positive")
    return g.op("LRN", x, size=m.size, alpha=float(m.alpha), beta=float(m.beta), bias=float(m.k))


def _padding(mode: str) -> Rule:
    def rule(g: Graph, m: Layer, x: Value, y: Value) -> str:
        leading = [0] * (x.rank - 2)
        amounts = [*leading, m.pad_t, m.pad_l, *leading, m.pad_b, m.pad_r]
        padded = g.op("Pad", x, [max(amount, 0) for amount in amounts], mode=mode)
        crops = [min(amount, 0) for amount in amounts]
        return g.op("Pad", padded, crops) if any(crops) else padded

    return rule


def _upsampling(mode: str, coordinates: str) -> Rule:
    def rule(g: Graph, m: Layer, x: Value, y: Value) -> str:
        require_batch(x, 4)
        sizes = g.op("Slice", g.op("Shape", x), [0], [2])
        sizes = g.op("Concat", sizes, y.shape[2:], axis=0)
        return g.op(
            "Resize",
            *(x, "", "", sizes),
            mode=mode,
            coordinate_transformation_mode=coordinates,
        )

    return rule


def _pixel_shuffle(g: Graph, m: Layer, x: Value, y: Value) -> str:
    require_batch(x, 4)
    return g.op("DepthToSpace", x, blocksize=m.upscaleFactor, mode="CRD")


RULES: dict[str, Rule] = {
    "SpatialConvolution": _convolution,
    "SpatialConvolutionMM": _convolution,
    "SpatialDilatedConvolution": _convolution,
    "VolumetricConvolution": _convolution,
    "VolumetricDilatedConvolution": _convolution,
    "SpatialFullConvolution": _full_convolution,
    "VolumetricFullConvolution": _full_convolution,
    "SpatialConvolutionMap": _mapped_convolution("Conv"),
    "SpatialFullConvolutionMap": _mapped_convolution("ConvTranspose"),
    "TemporalConvolution": _temporal_convolution,
    "TemporalMaxPooling": lambda g, m, x, y: _along_time(g, x, "MaxPool", m),
    "SpatialMaxPooling": _max_pooling,
    "VolumetricMaxPooling": _max_pooling,
    "SpatialAveragePooling": _average_pooling,
    "VolumetricAveragePooling": _average_pooling,
    "SpatialSubSampling": _subsampling,
    "BatchNormalization": _batch_normalization,
    "SpatialBatchNormalization": _batch_normalization,
    "VolumetricBatchNormalization": _batch_normalization,
    "SpatialCrossMapLRN": _response_normalization,
    "SpatialZeroPadding": _padding("constant"),
    "SpatialReflectionPadding": _padding("reflect"),
    "SpatialReplicationPadding": _padding("edge"),
    # By the pixels' centres: their edges fall on whole numbers, where rounding errors decide.
    "SpatialUpSamplingNearest": _upsampling("nearest", "half_pixel"),
    "SpatialUpSamplingBilinear": _upsampling("linear", "align_corners"),
    "PixelShuffle": _pixel_shuffle,
}
