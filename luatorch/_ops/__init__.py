"""The tensor library: every op is declared once, in the table of its family."""

from luatorch._ops import (
    create,
    elementwise,
    indexed,
    layout,
    matrix,
    products,
    random,
    reductions,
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
    elementwise.ops,
    elementwise.comparisons,
    reductions.ops,
    products.ops,
    random.ops,
    storage.ops,
)
