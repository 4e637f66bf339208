"""The tensor library: every op is declared once, in the table of its family."""

from luatorch._ops import (
    create,
    elementwise,
    indexed,
    layout,
    linalg,
    matrix,
    order,
    products,
    random,
    reductions,
    signal,
    storage,
    views,
)

TABLES = (
    layout.ops,
    views.ops,
    create.ops,
    create.copies,
    indexed.ops,
    indexed.callbacks,
    matrix.ops,
    order.ops,
    signal.ops,
    linalg.ops,
    elementwise.ops,
    elementwise.comparisons,
    reductions.ops,
    products.ops,
    random.ops,
    storage.ops,
)
