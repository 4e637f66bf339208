"""A tensor's header: its shape, its storage and its type."""

from luatorch._native.elements import ALL, NUMERIC
from luatorch._ops.declare import OpTable

ops = OpTable("Shape, storage and type", types=ALL, styles=("method",))
_BOTH = ("function", "method")

for _name in ("dim", "nDimension"):
    ops.declare(_name, "The number of dimensions; 0 for an empty tensor.", "(x) -> header.dim")
ops.declare("nElement", "The number of elements.", "(x) -> numel")
ops.declare("numel", "The number of elements.", "(x) -> numel", styles=_BOTH, types=NUMERIC)
ops.declare(
    "size",
    "The size of one dimension, or all sizes as a LongStorage.",
    "(x, dim: index) -> header.size",
    "(x, +sizes: LongStorage) -> sizes_of(sizes, x)",
)
ops.declare(
    "stride",
    "The step in the storage between neighbours along one dimension, or all steps.",
    "(x, dim: index) -> header.stride",
    "(x, +strides: LongStorage) -> strides_of(strides, x)",
)
ops.declare("storage", "The storage that `x` views, or nil.", "(x) -> header.storage")
ops.declare(
    "storageOffset", "Where `x` starts in its storage, from 1.", "(x) -> header.storageOffset"
)
ops.declare("elementSize", "The bytes in one element.", "(x) -> header.element_size")
ops.declare(
    "isContiguous", "Whether the elements lie side by side, row by row.", "(x) -> is_contiguous"
)
ops.declare("isSize", "Whether `x` has these sizes.", "(x, sizes: shape) -> has_shape")
ops.declare("isSameSizeAs", "Whether the sizes are equal.", "(x, y: AnyTensor) -> has_shape_of")
ops.declare("isSetTo", "Whether both are the same view of one storage.", "(x, y) -> is_set_to")
ops.declare(
    "resize",
    "Gives `x` these sizes. If they are new, `x` becomes contiguous and its storage grows as "
    "needed. A size of 0 ends the list.",
    "(!x) -> resize(x, nil)",
    "(!x, sizes: LongStorage, strides: LongStorage) -> construct.resize",
    "(!x, sizes: sizes) -> resize",
)
ops.declare("resizeAs", "Gives `x` the sizes of `like`.", "(!x, like: AnyTensor) -> resize_as")
ops.declare(
    "set",
    "Makes `x` view what `source` views, or part of a storage: the arguments are those of the "
    "constructor. With none, `x` becomes empty.",
    "(!x, source) -> set",
    "(!x, arguments: rest) -> construct.set",
)
ops.declare(
    "copy",
    "Copies the elements of `source`, of any type and shape, in row-major order. The element "
    "counts must agree.",
    "(!x, source: AnyTensor) -> copy",
    differentiable=True,
)
ops.declare("clone", "A contiguous copy.", "(x, +out) -> assign(out, x)", differentiable=True)
ops.declare(
    "contiguous",
    "`x` if it is contiguous, else a copy.",
    "(x) -> convert.contiguous",
    differentiable=True,
)
ops.declare(
    "type",
    "The name of the tensor's type. Given a name: `x` if it has that type, else a converted copy.",
    "(x: AnyTensor, name: string = nil) -> convert.type",
    "(x: any) -> convert.type",
)
ops.declare("typeAs", "`x` in the type of `like`.", "(x: AnyTensor, like: any) -> convert.type_as")
ops.declare("real", "`x` in the default tensor type.", "(x: AnyTensor) -> convert.real")
for _element in ALL:
    ops.declare(
        _element.name.lower(),
        f"`x` if it is a {_element.name}Tensor, else a converted copy.",
        f"(x: AnyTensor) -> convert.type(x, 'torch.{_element.name}Tensor')",
    )
ops.declare(
    "data",
    "An FFI pointer to the first element, valid until the storage is resized or collected.",
    "(x) -> header.data",
)
ops.declare("cdata", "An FFI pointer to the header (see luatorch.h).", "(x) -> header.cdata")
ops.declare("retain", "Keeps the tensor alive until `free` is called.", "(x) -> user_retain")
ops.declare("free", "Undoes one `retain`.", "(x) -> user_free")
