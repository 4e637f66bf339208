"""The op and layer records on Cuda tensors, against the values recorded from Torch7."""

from pathlib import Path

import pytest

import luatorch

TESTS = Path(__file__).parents[1]
LAYER_FILES = sorted(
    path.relative_to(TESTS)
    for path in TESTS.glob("*/test_*.lua")
    if "layers.check(" in path.read_text() or path.name == "test_criteria.lua"
)
# Every kernel that these records may run on host copies. docs/gpu.md lists them too.
ON_HOST = {
    *("mm", "mv", "ger", "bmm", "addmm", "addmv", "addr", "addbmm", "baddbmm"),  # of integers
    *("mode", "histogram", "correlate"),
}
LAYERS_ON_HOST = "Map_", "Fractional", "VolumetricMaxUnpooling", "MultiLabelMargin", "IndexLinear"


def failures_in(runtime, path):
    runtime.require("on_device")
    check, failures = runtime.require("check"), {}
    for name in check["load"](str(TESTS / path)):
        try:
            if "other layouts" not in name:
                check["run"](name)
        except luatorch.LuaError as error:
            failures[name] = str(error)
    return failures


def test_ops(new_runtime, fallbacks):
    from luatorch._ops import TABLES

    assert failures_in(new_runtime(), "ops/test_ops.lua") == {}
    over_numpy = {op.name for table in TABLES for op in table.values() if op.implementation}
    assert set(fallbacks) - over_numpy == ON_HOST


@pytest.mark.parametrize("path", LAYER_FILES, ids=str)
def test_layers(new_runtime, fallbacks, path):
    assert failures_in(new_runtime(), path) == {}
    assert [name for name in fallbacks if not any(part in name for part in LAYERS_ON_HOST)] == []
