"""The tensor library: every op is declared once, in the table of its family."""

from luatorch._ops import elementwise, layout, storage, views

TABLES = (
    layout.ops,
    views.ops,
    elementwise.ops,
    elementwise.comparisons,
    storage.ops,
)
