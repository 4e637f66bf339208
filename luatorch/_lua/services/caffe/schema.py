"""The part of Caffe's message format that describes the layers we build.

The names, numbers and defaults are those of caffe.proto. Other fields are skipped in reading.
"""

import functools
from typing import Any

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

# The numbers of the fields that lead to the weights, which are read in place.
OLD_LAYERS, LAYERS, OLD_BLOBS, BLOBS, DATA = 2, 100, 6, 7, 5

# The old form numbers its layer types, in this order, where the new one has these names.
_OLD_NAMES = """
    NONE:None ACCURACY:Accuracy BNLL:BNLL CONCAT:Concat CONVOLUTION:Convolution DATA:Data
    DROPOUT:Dropout EUCLIDEAN_LOSS:EuclideanLoss FLATTEN:Flatten HDF5_DATA:HDF5Data
    HDF5_OUTPUT:HDF5Output IM2COL:Im2col IMAGE_DATA:ImageData INFOGAIN_LOSS:InfogainLoss
    INNER_PRODUCT:InnerProduct LRN:LRN MULTINOMIAL_LOGISTIC_LOSS:MultinomialLogisticLoss
    POOLING:Pooling RELU:ReLU SIGMOID:Sigmoid SOFTMAX:Softmax SOFTMAX_LOSS:SoftmaxWithLoss
    SPLIT:Split TANH:TanH WINDOW_DATA:WindowData ELTWISE:Eltwise POWER:Power
    SIGMOID_CROSS_ENTROPY_LOSS:SigmoidCrossEntropyLoss HINGE_LOSS:HingeLoss MEMORY_DATA:MemoryData
    ARGMAX:ArgMax THRESHOLD:Threshold DUMMY_DATA:DummyData SLICE:Slice MVN:MVN ABSVAL:AbsVal
    SILENCE:Silence CONTRASTIVE_LOSS:ContrastiveLoss EXP:Exp DECONVOLUTION:Deconvolution
"""
OLD_TYPES = dict(pair.split(":") for pair in _OLD_NAMES.split())

_ENUMS = {
    "OldType": " ".join(OLD_TYPES),
    "Phase": "TRAIN TEST",
    "Pool": "MAX AVE STOCHASTIC",
    "Rounding": "CEIL FLOOR",
    "Region": "ACROSS_CHANNELS WITHIN_CHANNEL",
    "Operation": "PROD SUM MAX",
}

# A field is `name:number:type`, with `*` if it repeats, or `=default`.
# Each kind of parameters has its number in a layer, that in an old layer, and its fields.
_PARAMETERS = {
    "batch_norm": (139, None, "eps:3:float=1e-5"),
    "concat": (104, 9, "concat_dim:1:uint32=1 axis:2:int32"),
    "convolution": (
        106,
        10,
        """num_output:1:uint32 bias_term:2:bool=true pad:3:uint32* kernel_size:4:uint32*
        group:5:uint32=1 stride:6:uint32* pad_h:9:uint32 pad_w:10:uint32 kernel_h:11:uint32
        kernel_w:12:uint32 stride_h:13:uint32 stride_w:14:uint32 axis:16:int32=1
        dilation:18:uint32*""",
    ),
    "dropout": (108, 12, "dropout_ratio:1:float=0.5"),
    "eltwise": (110, 24, "operation:1:Operation=SUM coeff:2:float*"),
    "elu": (140, None, "alpha:1:float=1"),
    "flatten": (135, None, "axis:1:int32=1 end_axis:2:int32=-1"),
    "inner_product": (
        117,
        17,
        "num_output:1:uint32 bias_term:2:bool=true axis:5:int32=1 transpose:6:bool=false",
    ),
    "input": (143, None, "shape:1:Shape*"),
    "lrn": (
        118,
        18,
        """local_size:1:uint32=5 alpha:2:float=1 beta:3:float=0.75
        norm_region:4:Region=ACROSS_CHANNELS k:5:float=1""",
    ),
    "pooling": (
        121,
        19,
        """pool:1:Pool=MAX kernel_size:2:uint32 stride:3:uint32 pad:4:uint32 kernel_h:5:uint32
        kernel_w:6:uint32 stride_h:7:uint32 stride_w:8:uint32 pad_h:9:uint32 pad_w:10:uint32
        global_pooling:12:bool=false round_mode:13:Rounding=CEIL""",
    ),
    "power": (122, 21, "power:1:float=1 scale:2:float=1 shift:3:float=0"),
    "prelu": (131, None, "channel_shared:2:bool=false"),
    "relu": (123, 30, "negative_slope:1:float=0"),
    "reshape": (133, None, "shape:1:Shape axis:2:int32=0 num_axes:3:int32=-1"),
    "scale": (142, None, "axis:1:int32=1 num_axes:2:int32=1 bias_term:4:bool=false"),
    "slice": (126, 31, "slice_dim:1:uint32=1 slice_point:2:uint32* axis:3:int32"),
    "softmax": (125, 39, "axis:2:int32=1"),
}


def _parameter_fields(form: int) -> str:
    numbers = {name: entry[form] for name, entry in _PARAMETERS.items()}
    return " ".join(f"{name}_param:{n}:{name}" for name, n in numbers.items() if n)


_MESSAGES = {name: entry[2] for name, entry in _PARAMETERS.items()} | {
    "Shape": "dim:1:int64*",
    # `place` is ours: the position and length in the file of each run of `data` that was cut out.
    "Blob": f"""num:1:int32 channels:2:int32 height:3:int32 width:4:int32 data:{DATA}:float*
        shape:7:Shape double_data:8:double* place:15:fixed64*""",
    "Rule": "phase:1:Phase min_level:2:int32 max_level:3:int32 stage:4:bytes* not_stage:5:bytes*",
    "State": "level:2:int32 stage:3:bytes*",
    "Layer": f"""name:1:bytes type:2:bytes bottom:3:bytes* top:4:bytes* blobs:{BLOBS}:Blob*
        include:8:Rule* exclude:9:Rule* {_parameter_fields(0)}""",
    "OldestLayer": "",
    "OldLayer": f"""layer:1:OldestLayer bottom:2:bytes* top:3:bytes* name:4:bytes type:5:OldType
        blobs:{OLD_BLOBS}:Blob* include:32:Rule* exclude:33:Rule* {_parameter_fields(1)}""",
    "Net": f"""name:1:bytes layers:{OLD_LAYERS}:OldLayer* input:3:bytes* state:6:State
        input_shape:8:Shape* layer:{LAYERS}:Layer*""",
}


def _add_field(message: Any, declaration: str) -> None:
    declaration, _, default = declaration.partition("=")
    name, number, kind = declaration.rstrip("*").split(":")
    field = message.field.add(name=name, number=int(number), default_value=default or None)
    field.label = field.LABEL_REPEATED if declaration.endswith("*") else field.LABEL_OPTIONAL
    if kind in _ENUMS:
        field.type, field.type_name = field.TYPE_ENUM, f".caffe.{kind}.Value"
    elif kind in _MESSAGES:
        field.type, field.type_name = field.TYPE_MESSAGE, f".caffe.{kind}"
    else:
        field.type = getattr(field, f"TYPE_{kind.upper()}")


@functools.cache
def net_class() -> Any:
    """The class of a whole network. Its pool is private, so it cannot clash with Caffe's own."""
    file = descriptor_pb2.FileDescriptorProto(name="caffe.proto", package="caffe")
    for name, values in _ENUMS.items():
        enum = file.message_type.add(name=name).enum_type.add(name="Value")
        for number, value in enumerate(values.split()):
            enum.value.add(name=value, number=number)
    for name, fields in _MESSAGES.items():
        message = file.message_type.add(name=name)
        for declaration in fields.split():
            _add_field(message, declaration)
    pool = descriptor_pool.DescriptorPool()
    pool.AddSerializedFile(file.SerializeToString())
    return message_factory.GetMessageClass(pool.FindMessageTypeByName("caffe.Net"))
