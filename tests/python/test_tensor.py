"""What tensors share with NumPy, Lua and pickle, and the state around them."""

import copy
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import luatorch as torch

ROOT = Path(__file__).parents[2]


class Tagged(torch.Tensor):
    def __new__(cls, data):
        return torch.Tensor._make_subclass(cls, data, True)


def test_counting_and_argmax():
    a, b = torch.tensor([1, 2, 3, 4]), torch.tensor([1, 1, 2, 2])
    assert (torch.eq(a, b).sum().item(), torch.argmax(a).item()) == (1, 3)


def test_tensor_copies_and_the_others_share():
    array = np.zeros((2, 3))
    copied, shared = torch.tensor(array), torch.from_numpy(array.T)
    views = [shared.numpy(), np.asarray(shared), np.from_dlpack(shared), torch.from_dlpack(array).T]
    array[0, 1] = 5
    assert copied[0, 1] == 0
    assert [float(view[1, 0]) for view in (shared, torch.as_tensor(array.T), *views)] == [5] * 6
    assert not np.shares_memory(np.array(shared), array)


def test_numpy_functions_take_tensors():
    x = torch.tensor([1.0, 4.0])
    assert np.sqrt(x).tolist() == [1, 2]
    assert isinstance(np.ones(2) * x, torch.Tensor)
    assert np.asarray(x > 1).dtype == np.bool_
    assert np.asarray(x.sum()).shape == ()


def test_interchange_copies_only_as_asked():
    array = np.arange(3.0)
    assert np.shares_memory(torch.from_dlpack(array, device="cpu", copy=False).numpy(), array)
    assert not np.shares_memory(torch.from_dlpack(array, copy=True).numpy(), array)
    assert torch.from_dlpack(array[::-1]).tolist() == [2, 1, 0]
    with pytest.raises(BufferError, match="reversed"):
        torch.from_dlpack(array[::-1], copy=False)
    with pytest.raises(ValueError, match="float64 without a copy"):
        torch.ones(2).__array__(np.float64, copy=False)


@pytest.mark.parametrize("write", [lambda x: x.add_(1), lambda x: x.__setitem__(0, 5)])
def test_a_write_that_cannot_reach_its_array_is_an_error(write):
    array = np.arange(3.0)
    for x in (torch.from_dlpack(array[::-1]), torch.from_numpy(array.astype(">f8"))):
        assert (x + 1).sum() == 6
        with pytest.raises(RuntimeError, match="a write cannot reach"):
            write(x)
    write(torch.from_dlpack(array[::-1], copy=True))


def test_dlpack_shares_with_an_older_producer_and_a_capsule(lua):
    array = np.zeros((2, 3))

    class Older:
        def __dlpack__(self, stream=None):
            return array[1:, ::2].__dlpack__()

    torch.from_dlpack(Older()).add_(1)
    lua.execute("(...):add(2)", Older())
    torch.from_dlpack(torch.from_numpy(array).__dlpack__(stream=-1), copy=False).add_(4)
    torch.from_dlpack(torch.from_numpy(array).__dlpack__(copy=True, dl_device=(1, 0))).add_(8)
    assert array.tolist() == [[4, 4, 4], [7, 4, 7]]
    with pytest.raises(TypeError, match="list is no DLPack capsule"):
        torch.from_dlpack([1])
    with pytest.raises(BufferError, match="cannot be exported"):
        torch.ones(1).__dlpack__(dl_device=(2, 0))


@pytest.mark.skipif(np.lib.NumpyVersion(np.__version__) < "2.1.0", reason="it has no such flag")
def test_dlpack_honours_the_read_only_flag():
    array = np.zeros(2)
    array.flags.writeable = False
    assert torch.from_dlpack(array.__dlpack__(max_version=(1, 0))).add_(1).tolist() == [1, 1]
    assert array.tolist() == [0, 0]


def test_dlpack_crosses_to_pytorch_and_back(pytorch):
    x = torch.zeros(2)
    pytorch.from_dlpack(x).add_(1)
    torch.from_dlpack(pytorch.from_dlpack(x)).add_(1)
    torch.as_tensor(pytorch.from_dlpack(x)).add_(1)
    torch.tensor(pytorch.from_dlpack(x)).add_(1)
    assert x.tolist() == [3, 3]


def test_lua_may_resize_a_tensor_that_python_holds(lua):
    x = lua.execute("x = torch.FloatTensor(); return x")
    assert (x.shape, x.dtype, (x + 1).shape, x.sum().item()) == ((0,), torch.float32, (0,), 0)
    lua.execute("x:resize(2, 3):fill(2)")
    assert (x * x).sum(0).tolist() == [8, 8, 8]
    scalar = torch.tensor(1.0)
    lua.execute("(...):resize(2):fill(3)", scalar)
    assert (scalar.tolist(), (scalar + 1).tolist()) == ([3, 3], [4, 4])


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
def test_copies_keep_values_type_class_and_attributes(duplicate):
    tagged = Tagged(torch.rand(3, 2).t())
    tagged.note = ["kept"]
    originals = [tagged, torch.tensor(True), torch.zeros(0, 2).half(), torch.arange(6)[1::2]]
    for original, result in zip(originals, duplicate(originals), strict=True):
        assert (type(result), repr(result)) == (type(original), repr(original))
        assert not np.shares_memory(result.detach().numpy(), original.detach().numpy())
    assert duplicate(tagged).note == ["kept"]
    others = [torch.float16, torch.Size([2]), torch.device("cpu")]
    assert duplicate(others) == others


def test_a_stored_pickle_opens():
    stored = (
        b"ccopy_reg\n_reconstructor\n(cluatorch\nTensor\nc__builtin__\nobject\nNtR"
        b"(dVdtype\nVint16\nsVshape\n(I2\ntsVbytes\nC\x04\x01\x00\xfe\xffs"
        b"Vrequires_grad\nI00\nsVattributes\n(dsb."
    )
    assert repr(pickle.loads(stored)) == "tensor([ 1, -2], dtype=torch.int16)"


def test_deepcopy_keeps_sharing_and_gradients():
    x = torch.ones(4, requires_grad=True)
    x.sum().backward()
    whole, half = copy.deepcopy([x, x.detach()[2:]])
    half.zero_()
    assert (whole.tolist(), whole.grad.tolist(), x.tolist()) == ([1, 1, 0, 0], [1] * 4, [1] * 4)
    with pytest.raises(RuntimeError, match="graph leaves"):
        copy.deepcopy(x * 2)


def test_an_operand_that_overlaps_its_target_is_read_first():
    x = torch.arange(5)
    x[1:] += x[:-1]
    assert x.tolist() == [0, 1, 3, 5, 7]


def test_long_columns_of_floats_sum_accurately():
    assert torch.full((1_000_000, 2), 0.1).sum(0).tolist() == pytest.approx([1e5, 1e5], rel=1e-6)


def test_the_vector_form_of_erf_is_accurate():
    x = torch.cat([torch.linspace(-6, 6, 20_001), torch.tensor([1e-30, 1e30, np.inf, np.nan])])
    np.testing.assert_allclose(x.erf(), x.double().erf(), rtol=5e-7)


def test_generator_states_resume_the_stream():
    generator = torch.Generator().manual_seed(3)
    torch.randn(1, generator=generator)
    twins = [
        pickle.loads(pickle.dumps(generator)),
        torch.Generator().set_state(generator.get_state()),
    ]
    expected = torch.randn(3, generator=generator)
    assert all(torch.randn(3, generator=twin).equal(expected) for twin in twins)
    state, expected = torch.get_rng_state(), torch.rand(3)
    torch.set_rng_state(state)
    assert torch.rand(3).equal(expected)


@pytest.mark.parametrize(
    ("draw", "mean"),
    [
        (lambda x: x.bernoulli_(0.3), 0.3),
        (lambda x: x.bernoulli_(0), 0),
        (lambda x: x.exponential_(4), 0.25),
        (lambda x: x.geometric_(0.8), 1.25),
        (lambda x: x.log_normal_(0, 0.5).log(), 0),
        (lambda x: (x.cauchy_(2, 3) > 5).float(), 0.25),
        (lambda x: torch.tensor([1.0, 0, 3]).multinomial(len(x), True).float(), 1.5),
    ],
)
def test_distributions(draw, mean):
    torch.manual_seed(0)
    assert draw(torch.empty(20_000)).mean().item() == pytest.approx(mean, abs=0.02)


def test_multinomial_without_replacement_never_repeats():
    assert sorted(torch.tensor([0.0, 1, 0]).multinomial(3).tolist()) == [0, 1, 2]


def test_the_default_type_and_the_thread_count_can_be_set():
    threads = torch.get_num_threads()
    try:
        torch.set_default_tensor_type(torch.DoubleTensor)
        torch.set_num_threads(1)
        made = torch.tensor(1.0), torch.Tensor(1), torch.rand(1), torch.arange(2) / 2
        assert ({x.dtype for x in made}, torch.get_num_threads()) == ({torch.float64}, 1)
    finally:
        torch.set_default_dtype(torch.float32)
        torch.set_num_threads(threads)


@pytest.mark.parametrize("code", ["x.cuda()", "x.to('cuda:0')", "torch.ones(1, device='mps')"])
def test_other_devices_are_refused_with_the_reason(code, monkeypatch):
    monkeypatch.setenv("LUATORCH_CUDA", "cpu")
    monkeypatch.setattr("luatorch._device.started", None)
    assert not (torch.cuda.is_available() or torch.backends.mps.is_available())
    with pytest.raises(AssertionError, match=r"LUATORCH_CUDA is cpu|no such back end"):
        eval(code, {"torch": torch, "x": torch.ones(1)})


def test_missing_rules_and_singular_matrices_raise():
    with pytest.raises(NotImplementedError, match="derivative of qr"):
        torch.linalg.qr(torch.eye(2, requires_grad=True)).R.sum().backward()
    with pytest.raises(torch.linalg.LinAlgError, match="Singular"):
        torch.ones(2, 2).inverse()


def test_the_api_loads_on_first_use_and_never_loads_pytorch():
    code = """
import sys, luatorch
luatorch.Runtime()
assert 'luatorch._tensor' not in sys.modules
assert {'zeros', 'Runtime', 'autograd'} <= set(dir(luatorch))
luatorch.autograd, luatorch.linalg, luatorch.cuda
assert 'torch' not in sys.modules
"""
    subprocess.run([sys.executable, "-c", code], cwd=ROOT, check=True)


def test_out_may_overlap_the_operands_and_counts_as_a_write():
    x = torch.arange(6.0)
    assert torch.add(x[:5], x[:5], out=x[1:]).tolist() == [0, 2, 4, 6, 8]
    weight, out = torch.ones(2, requires_grad=True), torch.ones(2)
    loss = (weight * out).sum()
    assert torch.exp(torch.zeros(2), out=out) is out
    with pytest.raises(RuntimeError, match="inplace operation"):
        loss.backward()
