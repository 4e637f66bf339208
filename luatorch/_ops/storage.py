"""The methods of storages."""

from luatorch._native.elements import ALL, BYTE, CHAR
from luatorch._ops.declare import OpTable

ops = OpTable("Storages", owner="Storage", types=ALL, styles=("method",))

ops.declare("size", "The number of elements.", "(s: Storage) -> storage.size")
ops.declare("elementSize", "The bytes in one element.", "(s: Storage) -> header.element_size")
ops.declare(
    "resize",
    "Changes the number of elements, keeping the leading ones.",
    "(!s: Storage, size: long) -> storage_resize",
)
ops.declare("fill", "Sets every element.", "(!s: Storage, value: real) -> storage.fill")
ops.declare(
    "copy",
    "Copies the elements of a storage of any type and the same size.",
    "(!s: Storage, source: AnyStorage) -> storage.copy",
)
ops.declare("totable", "The elements as a list.", "(s: Storage) -> storage.totable")
ops.declare(
    "string",
    "The bytes as a string. Given a string, the storage takes its size and bytes.",
    "(s: Storage, text: string = nil) -> storage.string",
    types=(BYTE, CHAR),
)
ops.declare(
    "data",
    "An FFI pointer to the first element, valid until the storage is resized or collected.",
    "(s: Storage) -> storage.data",
)
ops.declare("cdata", "An FFI pointer to the header.", "(s: Storage) -> header.cdata")
ops.declare("retain", "Keeps the storage alive until `free`.", "(s: Storage) -> user_retain")
ops.declare("free", "Undoes one `retain`.", "(s: Storage) -> user_free")
