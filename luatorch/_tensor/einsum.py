"""Einstein summation, as a chain of batched matrix products from left to right."""

import functools
import math
import re
from collections.abc import Sequence
from typing import Any

from luatorch._tensor import dtypes
from luatorch._tensor.export import function, require_tensor
from luatorch._tensor.products import bmm
from luatorch._tensor.tensor import Tensor

# A letter, or the position from the end of one of the dimensions that "..." stands for.
Label = str | int
Term = tuple[Tensor, list[Label]]

_SUBSCRIPTS = re.compile(r"([a-zA-Z]*)(\.\.\.)?([a-zA-Z]*)")


def _labels(subscripts: str, count: int | None, hidden: int = 0) -> list[Label]:
    """The labels of an operand with `count` dimensions, or of the result."""
    if not (match := _SUBSCRIPTS.fullmatch(subscripts)):
        raise RuntimeError(f"einsum(): subscripts must be letters and one '...': {subscripts!r}")
    if count is not None:
        hidden = count - len(match[1] + match[3])
        if hidden < 0 or (hidden and not match[2]):
            raise RuntimeError(f"einsum(): {subscripts!r} does not fit {count} dimensions")
    return [*match[1], *range(-hidden if match[2] else 0, 0), *match[3]]


def _without_repeats(x: Tensor, labels: list[Label]) -> Term:
    for label in dict.fromkeys(labels):
        while labels.count(label) > 1:
            a = labels.index(label)
            b = labels.index(label, a + 1)
            if x.size(a) != x.size(b):
                raise RuntimeError(f"einsum(): subscript {label} is repeated with different sizes")
            x = x.diagonal(0, a, b)
            labels = [*labels[:a], *labels[a + 1 : b], *labels[b + 1 :], label]
    return x, labels


def _summed(term: Term, needed: set[Label]) -> Term:
    x, labels = term
    dims = [d for d, label in enumerate(labels) if label not in needed]
    return x.sum(dims) if dims else x, [label for label in labels if label in needed]


def _contracted(left: Term, right: Term, needed: set[Label], sizes: dict[Label, int]) -> Term:
    left, right = _summed(left, needed | set(right[1])), _summed(right, needed | set(left[1]))
    batch = [label for label in left[1] if label in right[1] and label in needed]
    inner = [label for label in left[1] if label in right[1] and label not in needed]
    rows = [label for label in left[1] if label not in right[1]]
    columns = [label for label in right[1] if label not in left[1]]

    def grouped(term: Term, *groups: list[Label]) -> Tensor:
        x, labels = term
        order = [labels.index(label) for group in groups for label in group]
        return x.permute(order).reshape([math.prod(sizes[n] for n in group) for group in groups])

    a, b = grouped(left, batch, rows, inner), grouped(right, batch, inner, columns)
    labels = batch + rows + columns
    return (bmm(a, b) if inner else a * b).reshape([sizes[label] for label in labels]), labels


def _sizes(terms: Sequence[Term]) -> dict[Label, int]:
    sizes: dict[Label, int] = {}
    for x, labels in terms:
        for label, size in zip(labels, x._shape, strict=True):
            if sizes.setdefault(label, size) == 1:
                sizes[label] = size
            elif size not in (1, sizes[label]):
                raise RuntimeError(
                    f"einsum(): subscript {label} has size {size}, which does not broadcast with "
                    f"previously seen size {sizes[label]}"
                )
    return sizes


@function()
def einsum(equation: str, *operands: Any) -> Tensor:
    """Sums products over the subscripts that the result lacks, as in "ij,jk->ik"."""
    if len(operands) == 1 and isinstance(operands[0], list | tuple):
        operands = tuple(operands[0])
    inputs, arrow, output = equation.replace(" ", "").partition("->")
    if len(subscripts := inputs.split(",")) != len(operands):
        raise RuntimeError(
            f"einsum(): {len(operands)} operands for {len(subscripts)} in {equation}"
        )
    for x in operands:
        require_tensor("einsum", "operands", x)
    dtype = functools.reduce(dtypes.promote_types, [x.dtype for x in operands])
    pairs = zip(operands, subscripts, strict=True)
    terms = [_without_repeats(x.to(dtype), _labels(text, x.ndim)) for x, text in pairs]
    sizes = _sizes(terms)
    if not arrow:
        output = "..." + "".join(sorted(c for c in inputs if c.isalpha() and inputs.count(c) == 1))
    wanted = _labels(output, None, sum(isinstance(label, int) for label in sizes))
    if len(set(wanted) & sizes.keys()) != len(wanted):
        raise RuntimeError(f"einsum(): output subscripts {output!r} repeat, or are in no operand")
    result, *rest = [(x.expand([sizes[label] for label in labels]), labels) for x, labels in terms]
    while rest:
        right = rest.pop(0)
        result = _contracted(result, right, set(wanted).union(*[t[1] for t in rest]), sizes)
    x, labels = _summed(result, set(wanted))
    return x.permute([labels.index(label) for label in wanted])
