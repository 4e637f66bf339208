"""The door shows every call to an observer, and hands calls on a device to a back end."""

import subprocess
import sys
import textwrap
import threading

import pytest

import luatorch
from luatorch._native import door, library


def calls_of(action):
    calls = []

    def note(name, arguments, finished, result):
        if finished and library.computes(name):
            calls.append((name, arguments, result))

    with door.observing(note):
        action()
    return calls


def test_an_observer_sees_both_languages(lua):
    lua.execute("x = torch.ones(2, 3)")
    (name, (out, left, _, right), _), total = calls_of(lambda: lua.execute("(x + x):sum()"))[-2:]
    assert (name, out.sizes, left.strides) == ("add", (2, 3), (3, 1))
    assert left.storage == right.storage != out.storage
    assert (total[0], total[2]) == ("sum_all", 12)
    x = luatorch.ones(4)
    assert [name for name, *_ in calls_of(lambda: x * x)] == ["mul"]


def test_an_observer_sees_compiled_loops(lua):
    loop = lua.eval("function(x) for _ = 1, 500 do x:mul(1) end end")
    x = luatorch.ones(2)
    loop(x)
    assert len(calls_of(lambda: loop(x))) == 500


def test_convolution_layers_meet_in_one_kernel(lua):
    lua.execute("require 'nn'; layer = nn.SpatialDilatedConvolution(1, 2, 3, 3, 1, 1, 0, 0, 2, 1)")
    lua.execute("x = torch.ones(1, 6, 6)")
    ((name, arguments, _),) = calls_of(lambda: lua.execute("layer:forward(x)"))
    assert (name, arguments[0].sizes) == ("convolution", (1, 2, 4, 2))
    assert arguments[4:] == ((1, 1), (0, 0), (1, 2), 1)


def test_other_threads_are_not_observed():
    x = luatorch.ones(2)
    thread = threading.Thread(target=lambda: x * x)
    assert calls_of(lambda: (thread.start(), thread.join())) == []


def test_an_observer_can_refuse_a_call(lua):
    def refuse(name, *_):
        if name == "fill":
            raise ValueError("not now")

    x = luatorch.zeros(1)
    with door.observing(refuse), pytest.raises(luatorch.LuaError, match="fill: not now"):
        lua.execute("(...):fill(1)", x)
    assert x.item() == 0


def test_signatures_say_what_is_written():
    assert library.written("add") == (0,)
    assert library.written("copy") == (0,)
    assert library.written("sort") == (0, 1)
    assert library.written("sum_all") == ()
    assert library.written("convolution_weight_gradient") == (0, 1)


def test_views_of_a_device_tensor_stay_native_and_its_elements_are_out_of_reach():
    """In a process of its own, since a back end serves for good."""
    program = """
        import pytest
        from luatorch._native import door, elements
        from luatorch._native.handles import TensorHandle
        from luatorch._native.library import KernelError, kernels

        def resize(storage, count):
            array = [0.0] * count
            kernels.storage_on_device(storage, 1, count, 4 * count, id(array))

        def fill(x, value):
            x.memory[x.offset : x.offset + x.sizes[0]] = [value] * x.sizes[0]

        door.serve_devices(
            {"resize_on_device": resize, "fill": fill, "sum_all": lambda x: sum(x.memory)}
        )
        x, part = (TensorHandle._new(elements.FLOAT, 1) for _ in range(2))
        kernels.resize(x, [5])
        kernels.narrow(part, x, 0, 1, 2)
        kernels.fill(part, 3)
        assert door.operand(x._address).memory == [0, 3, 3, 0, 0]
        assert kernels.sum_all(x) == 6
        with pytest.raises(KernelError, match="on a GPU"):
            x.numpy()
        with pytest.raises(KernelError, match="mul"):
            kernels.mul(x, x, x)
    """
    subprocess.run([sys.executable, "-c", textwrap.dedent(program)], check=True)
