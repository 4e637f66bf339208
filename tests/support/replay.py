"""An observer of the door that checks each kernel call on the host in two ways.

What the signature marks const must not change. And the kernel's device version, given copies of
the same operands in the same layouts, must leave the same results, or fail if the host does.
"""

import collections

import numpy as np

from luatorch import _device
from luatorch._device.fallback import tensors_of
from luatorch._device.operands import count_of, span
from luatorch._device.table import VERSIONS
from luatorch._native import library
from luatorch._native.elements import ALL
from luatorch._native.handles import Borrowed, StorageHandle, TensorHandle
from luatorch._native.library import KernelError, kernels

TOLERANCES = {"float16": 2e-3, "float32": 2e-4, "float64": 1e-6}
LARGEST = 100_000  # elements


def values_of(handle):
    copy = TensorHandle._new(handle._element)
    kernels.assign(copy, handle)
    return copy.numpy()


def close(actual, expected):
    """Where the host has a NaN or an infinity, anything will do: PyTorch has rules of its own."""
    if actual.shape != expected.shape or expected.dtype.kind != "f":
        return np.array_equal(actual, expected)
    tolerance, finite = TOLERANCES[expected.dtype.name], np.isfinite(expected)
    return np.allclose(actual[finite], expected[finite], tolerance, tolerance)


class DeviceCopies:
    """Tensors on the device that share storages and headers as the given ones do."""

    def __init__(self, operands):
        self.tensors, storages = {}, {}
        for x in operands:
            tensor = self.tensors[x.address] = TensorHandle._new(ALL[x.type], 1)
            if x.storage and x.storage not in storages:
                whole, copy = TensorHandle._new(ALL[x.type]), TensorHandle._new(ALL[x.type], 1)
                kernels.storage_as_tensor(whole, Borrowed(x.storage))
                kernels.assign(copy, whole)
                storages[x.storage] = copy._storage
            kernels.set_storage(tensor, storages.get(x.storage), x.offset, x.sizes, x.strides)

    def argument(self, code, value):
        if code == "L":
            return [self.tensors[x.address] for x in value]
        return self.tensors[value.address] if code in "TO" and value else value


class Replay:
    """`most` limits the calls that are checked for one kernel and one element type."""

    def __init__(self, most):
        self.most, self.seen, self.counts = most, set(), collections.Counter()
        self.faults, self.fallbacks, self.replayed, self.guarded = {}, {}, set(), set()
        self._before = None

    def __call__(self, name, arguments, finished, result):
        before, self._before = self._before, None
        if finished and before:
            self._end(name, arguments, result, *before[1:])
        elif before and before[2] and not isinstance(before[3], Exception):
            self.faults.setdefault(before[0][0], f"only the host refuses {before[0][1]}")
        if not finished and self._is_new(name, arguments):
            self._before = (name, describe(arguments)), *self._begin(name, arguments)

    def _is_new(self, name, arguments):
        group = name, getattr(arguments[0], "type", None)
        if self.counts[group] >= self.most or not library.computes(name):
            return False
        codes = library.signature(name)[0]
        if "S" in codes or "Q" in codes:
            return False
        operands = tensors_of(name, arguments)
        if not operands or any(x.device > 0 for x in operands):
            return False
        storages = [x.storage for x in operands]
        layouts = [(x.type, x.sizes, x.strides, storages.index(x.storage)) for x in operands]
        plain = [value for code, value in zip(codes, arguments, strict=True) if code in "dlibsZ"]
        if (key := (name, *layouts, repr(plain))) in self.seen:
            return False
        self.seen.add(key)
        for x in operands:
            size = StorageHandle._share(x.storage)._header.size if x.storage else 0
            if max(size, count_of(x)) > LARGEST or x.offset + span(x.sizes, x.strides) > size:
                return False
        self.counts[group] += 1
        return True

    def _begin(self, name, arguments):
        codes, operands = library.signature(name)[0], tensors_of(name, arguments)
        written = [arguments[at] for at in library.written(name) if arguments[at]]
        changing = {x.storage for x in written} | {x.address for x in written}
        constant = [x for x in operands if not {x.storage, x.address} & changing]
        before = [(x, values_of(TensorHandle._share(x.address))) for x in constant]
        finite = all(np.isfinite(values).all() for _, values in before)
        finite &= all(abs(a) < 2**31 for c, a in zip(codes, arguments, strict=True) if c in "dl")
        if name not in VERSIONS or "G" in codes or not finite:
            return before, None, None
        copies, count = DeviceCopies(operands), _device.host_fallbacks[name]
        try:
            outcome = getattr(kernels, name)(*map(copies.argument, codes, arguments))
            _device.started.synchronize(1)
        except (KernelError, IndexError) as error:
            outcome = error
        if _device.host_fallbacks[name] > count:
            self.fallbacks.setdefault(name, describe(arguments))
        return before, copies, outcome

    def _end(self, name, arguments, result, before, copies, outcome):
        def fault(text):
            self.faults.setdefault(name, f"{text}: {describe(arguments)}")

        written = [arguments[at] for at in library.written(name) if arguments[at]]
        self.guarded.add(name)
        for x, values in before:
            # An in-place layer makes its output a view of its input, and writes that.
            if x.storage not in {y.storage for y in written}:
                now = values_of(TensorHandle._share(x.address))
                if (now.shape, now.tobytes()) != (values.shape, values.tobytes()):
                    fault("a const operand has changed")
        if copies is None:
            return
        if isinstance(outcome, Exception):
            fault(f"the device version fails with {outcome!r}")
            return
        self.replayed.add(name)
        kind = np.float32 if any(x.type == 6 for x in tensors_of(name, arguments)) else np.float64
        if result is not None and not close(np.array([outcome], kind), np.array([result], kind)):
            fault(f"the device gives {outcome}, and the host {result}")
        for x in written:
            expected = values_of(TensorHandle._share(x.address))
            actual = values_of(copies.tensors[x.address])
            if not close(actual, expected) and not is_scratch(name, arguments, x):
                fault(f"the device gives {actual}, and the host {expected}")


def is_scratch(name, arguments, x):
    """Evaluation sizes the saved statistics, and puts nothing in them."""
    evaluating = name == "THNN.BatchNormalization_updateOutput" and not arguments[8]
    return evaluating and x in arguments[6:8]


def describe(arguments):
    return [
        f"{ALL[a.type].name}{a.sizes}/{a.strides}@{a.storage % 997}" if hasattr(a, "storage") else a
        for a in arguments
    ]
