"""Writes Caffe's files for tests. The field numbers are spelled out, apart from our schema."""

import struct

import numpy as np

OLD_TYPES = {
    "Concat": ("CONCAT", 3), "Convolution": ("CONVOLUTION", 4), "Data": ("DATA", 5),
    "Dropout": ("DROPOUT", 6), "InnerProduct": ("INNER_PRODUCT", 14), "LRN": ("LRN", 15),
    "Pooling": ("POOLING", 17), "ReLU": ("RELU", 18), "Softmax": ("SOFTMAX", 20),
    "SoftmaxWithLoss": ("SOFTMAX_LOSS", 21), "Split": ("SPLIT", 22), "MVN": ("MVN", 34),
}  # fmt: skip
CONVOLUTION = ("convolution_param", 106, 10, {
    "num_output": 1, "bias_term": 2, "pad": 3, "kernel_size": 4, "group": 5, "stride": 6,
    "pad_h": 9, "pad_w": 10, "kernel_h": 11, "kernel_w": 12, "dilation": 18,
})  # fmt: skip
PARAMETERS = {
    "Convolution": CONVOLUTION,
    "Deconvolution": CONVOLUTION,
    "Dropout": ("dropout_param", 108, 12, {"dropout_ratio": 1}),
    "Eltwise": ("eltwise_param", 110, 24, {"operation": 1, "coeff": 2}),
    "InnerProduct": ("inner_product_param", 117, 17, {"num_output": 1, "transpose": 6}),
    "LRN": ("lrn_param", 118, 18, {"local_size": 1, "alpha": 2, "beta": 3, "norm_region": 4}),
    "Pooling": ("pooling_param", 121, 19, {
        "pool": 1, "kernel_size": 2, "stride": 3, "pad": 4, "global_pooling": 12,
    }),
    "Power": ("power_param", 122, 21, {"power": 1, "scale": 2, "shift": 3}),
    "ReLU": ("relu_param", 123, 30, {"negative_slope": 1}),
    "Scale": ("scale_param", 142, None, {"bias_term": 4}),
    "Slice": ("slice_param", 126, 31, {"slice_point": 2}),
}  # fmt: skip
ENUMS = {"MAX": 0, "AVE": 1, "PROD": 0, "WITHIN_CHANNEL": 1}


def varint(value):
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + varint(value >> 7)


def field(number, value):
    if isinstance(value, list):
        return b"".join(field(number, item) for item in value)
    if isinstance(value, float):
        return varint(number << 3 | 5) + struct.pack("<f", value)
    if isinstance(value, int):
        return varint(number << 3) + varint(value)
    value = value.encode() if isinstance(value, str) else value
    return varint(number << 3 | 2) + varint(len(value)) + value


def blob(array, old, packed):
    floats = array.astype("<f4")
    data = field(5, floats.tobytes() if packed else floats.ravel().tolist())
    if old:
        sizes = (1,) * (4 - array.ndim) + array.shape
        return b"".join(field(i + 1, size) for i, size in enumerate(sizes)) + data
    return data + field(7, field(1, b"".join(map(varint, array.shape))))


class Net:
    def __init__(self):
        self.layers, self.random, self.last = [], np.random.default_rng(1), "data"

    def add(self, name, kind, *shapes, bottom=None, top=None, **settings):
        """Returns the layer's blobs. It follows the layer before it, unless told otherwise."""
        scales = (np.prod(shape[1:]) ** -0.5 * 1.4 if shape[1:] else 0.3 for shape in shapes)
        blobs = [
            self.random.standard_normal(shape, np.float32) * np.float32(scale)
            for shape, scale in zip(shapes, scales, strict=True)
        ]
        bottoms, tops = (self.last if bottom is None else bottom).split(), (top or name).split()
        self.layers.append((name, kind, bottoms, tops, settings, blobs))
        self.last = tops[0]
        return blobs

    def prototxt(self, old=False):
        lines = ['name: "test"  # a comment, caf\u00e9', 'input: "data"']
        for name, kind, bottoms, tops, settings, _ in self.layers:
            lines.append(f"layers {{\n  type: {OLD_TYPES[kind][0]}" if old else "layer {")
            lines += [f'  name: "{name}"', "  blobs_lr: 1" if old else f'  type: "{kind}"']
            lines += [f'  bottom: "{b}"' for b in bottoms] + [f'  top: "{t}"' for t in tops]
            if settings:
                lines.append(f"  {PARAMETERS[kind][0]} {{")
                for key, values in settings.items():
                    lines += [f"    {key}: {value}" for value in np.atleast_1d(values)]
                lines.append("  }")
            lines.append("}")
        return "\n".join(lines) + "\n"

    def caffemodel(self, old=False, packed=True, weights_only=False):
        parts = [field(1, "test"), field(3, "data")]
        for name, kind, bottoms, tops, settings, blobs in self.layers:
            numbers = (4, 5, 2, 3, 6) if old else (1, 2, 3, 4, 7)
            stored = [blob(array, old, packed) for array in blobs]
            values = [name, OLD_TYPES[kind][1] if old else kind, bottoms, tops, stored]
            if weights_only:
                values[2:4] = [], []
            body = b"".join(map(field, numbers, values))
            if settings and not weights_only:
                _, *positions, keys = PARAMETERS[kind]
                named = {k: ENUMS[v] if isinstance(v, str) else v for k, v in settings.items()}
                body += field(positions[old], b"".join(field(keys[k], named[k]) for k in named))
            if blobs or not weights_only:
                parts.append(field(2 if old else 100, body))
        return b"".join(parts)

    def save(self, folder, old=False, **options):
        paths = folder / "net.prototxt", folder / "net.caffemodel"
        paths[0].write_text(self.prototxt(old), "utf-8")
        paths[1].write_bytes(self.caffemodel(old, **options))
        return paths
