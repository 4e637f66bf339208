"""Sorting and selection. Each op gives the values, and their indices along the dimension."""

from luatorch._ops.declare import OpTable

ops = OpTable("Sorting and selection", differentiable=True)
_RESULTS = "*values, *indices: LongTensor, x"

ops.declare(
    "sort",
    "Sorts along `dim`. Equal elements keep their order, and NaN ranks above every number.",
    f"({_RESULTS}, dim: index = last, descending: boolean = false)"
    " -> sort(values, indices, x, dim, descending, 1)",
)
ops.declare(
    "topk",
    "The `k` smallest or largest elements along `dim`. They are in order, whatever `sorted` says.",
    f"({_RESULTS}, k: long = 1, dim: index = last, largest: boolean = false,"
    " sorted: boolean = false) -> topk(values, indices, x, k, dim, largest, 1)",
)
ops.declare(
    "kthvalue",
    "The k-th smallest element along `dim`.",
    f"({_RESULTS}, k: long, dim: index = last) -> kthvalue(values, indices, x, k, dim, 1)",
)
ops.declare(
    "median",
    "The middle element along `dim`; of two, the smaller.",
    f"({_RESULTS}, dim: index = last) -> median(values, indices, x, dim, 1)",
)
ops.declare(
    "mode",
    "The most frequent element along `dim`; of several, the smallest. The index is its last.",
    f"({_RESULTS}, dim: index = last) -> mode(values, indices, x, dim, 1)",
)
