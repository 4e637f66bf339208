"""What reaches a kernel is checked: no number is taken for an address, or loses its high bits."""

import pytest

import luatorch as torch
import luatorch.nn.functional as F


@pytest.mark.parametrize("wrong", [42, "seed", b"seed", [1], 1.5])
def test_only_a_generator_is_taken_for_one(wrong):
    for draw in (torch.rand, torch.randn, torch.randperm):
        with pytest.raises(TypeError, match=f"a Generator, but got {type(wrong).__name__}"):
            draw(3, generator=wrong)


def test_only_a_tensor_is_taken_for_one():
    x = torch.ones(2, 3)
    with pytest.raises(TypeError, match="a tensor or None, but got int"):
        F.batch_norm(x, None, None, None, 1, True)
    with pytest.raises(RuntimeError, match="generator expected"):
        x.uniform_(generator=torch.ones(1))


@pytest.mark.parametrize(
    "call",
    [
        lambda x: x.kthvalue(2**64 + 1),
        lambda x: x * 10**400,
        lambda x: F.conv1d(x[None], x[None], stride=2**64 + 1),
        lambda x: torch.set_num_threads(2**64 + 1),
    ],
)
def test_a_number_that_is_too_large_is_refused(call):
    with pytest.raises((ValueError, TypeError), match=r"bits"):
        call(torch.ones(2, 3))
