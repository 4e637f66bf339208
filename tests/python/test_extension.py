"""The native base of Tensor, and the short ways that small ops take."""

import gc
import itertools
import sys
import weakref

import numpy as np
import pytest

import luatorch as torch
from luatorch._native.library import KernelError, kernels
from luatorch._tensor.elementwise import OPS


def test_tensors_in_a_cycle_are_collected_and_their_memory_returned():
    values = np.ones(3, np.float32)
    x = torch.from_numpy(values)
    x.friend = x.view(3)  # which points back through a native field
    alive, memory = weakref.ref(x), weakref.ref(values)
    del x, values
    gc.collect()
    assert alive() is None and memory() is None


def test_calls_keep_no_references():
    x, sizes = torch.ones(2, 3, requires_grad=True), [3, 2]
    watched = x, sizes, torch.float32, torch.Tensor
    before = list(map(sys.getrefcount, watched))
    for _ in range(20):
        (x * x).view(3, 2).tanh()
        kernels.resize(torch.ones(1), sizes)
        with pytest.raises(TypeError):
            kernels.set_storage(x, None, 0, sizes, "wrong")
    assert list(map(sys.getrefcount, watched)) == before


def test_a_tensor_that_was_never_initialised_gives_errors():
    x = object.__new__(torch.Tensor)
    for use in (lambda: x.shape, lambda: x + x, lambda: x.view(1), x.dim, x.storage_offset):
        with pytest.raises((RuntimeError, AttributeError)):
            use()
    with pytest.raises(KernelError, match="tensor expected"):
        kernels.fill(x, 1)


def test_a_kernel_counts_its_arguments_and_takes_long_lists():
    with pytest.raises(TypeError, match=r"fill\(\) takes 2 arguments, but got 1"):
        kernels.fill(torch.ones(1))
    assert torch.ones(2).view([1] * 63 + [2]).permute(*range(63, -1, -1)).shape[0] == 2
    with pytest.raises(RuntimeError, match="at most 64 dimensions"):
        torch.ones(2).view(*[1] * 64, 2)


def test_views_are_those_of_numpy():
    x = torch.arange(12.0)
    for count in (1, 2, 3):
        for sizes in itertools.product((-2, -1, 0, 1, 2, 3, 6, 12, 2**62, 2**64), repeat=count):
            try:
                expected = x.numpy().reshape(sizes) if -2 not in sizes else None
            except (ValueError, OverflowError):
                expected = None
            if expected is None:
                with pytest.raises(RuntimeError):
                    x.view(*sizes)
            else:
                assert x.view(*sizes).tolist() == x.view(sizes).tolist() == expected.tolist()


def outcome(apply, needs_gradient):
    torch.manual_seed(1)
    operands = [(torch.rand(2, 3) + 0.1).requires_grad_(need) for need in needs_gradient]
    out = apply(*operands)
    if out.requires_grad:
        out.backward(torch.rand(2, 3))
    results = out.detach(), *[x.grad for x in operands if x.grad is not None]
    return type(out.grad_fn).__name__, [x.numpy().tobytes() for x in results]


def has_short_way(op):
    return op.arity < 3 and op.straight(print) is not print


@pytest.mark.parametrize("name", [name for name, op in OPS.items() if has_short_way(op)])
def test_the_short_way_gives_what_the_general_one_gives(name):
    op = OPS[name]

    def general(*operands):
        return op.apply(operands)

    short = op.straight(general)
    for needs in itertools.product((False, True), repeat=op.arity):
        assert outcome(short, needs) == outcome(general, needs)
    if op.arity == 2:
        assert outcome(lambda x: short(x, 0.5), [True]) == outcome(
            lambda x: general(x, 0.5), [True]
        )


def test_the_short_way_keeps_only_what_backward_needs():
    x, factor = torch.ones(2, requires_grad=True) + 1, torch.ones(2)
    product, alive = x * factor, weakref.ref(x)
    del x
    assert alive() is None
    factor.view(2).add_(1)
    with pytest.raises(RuntimeError, match="is at version 1; expected version 0"):
        product.sum().backward()
