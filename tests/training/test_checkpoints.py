"""`save` and `load`: round trips, crossing with PyTorch and safetensors, and bad files."""

import collections
import copy
import io
import os
import pickle
import pickletools
import random
import zipfile

import numpy as np
import pytest
import safetensors.numpy

import luatorch
from luatorch import nn

TYPES = ["bool", "uint8", "int8", "int16", "int32", "int64", "float16", "float32", "float64"]


def tensors(torch):
    grid = torch.arange(12.0).view(3, 4)
    return {
        **{name: grid.to(getattr(torch, name)) for name in TYPES},
        "column": grid[:, 1],
        "transposed": grid.t(),
        "expanded": grid[1].expand(2, 4),
        "number": torch.tensor(7),
        "empty": torch.zeros(0, 3),
    }


def checkpoint(torch):
    noted, marked = torch.ones(2), torch.nn.Parameter(torch.ones(1), False)
    noted.note = marked.note = "kept"
    return {
        "tensors": tensors(torch),
        "model": torch.nn.BatchNorm1d(2).state_dict(),
        "parameters": [torch.nn.Parameter(torch.ones(2)), marked, noted],
        "others": (3, 0.5, None, "é", b"\xff", {1}, collections.Counter([2, 2]), 2**70),
        "names": [torch.Size([2, 3]), torch.float16, torch.device("cpu")],
    }


def described(value):
    if hasattr(value, "requires_grad"):
        facts = value.dtype, value.shape, value.requires_grad, getattr(value, "note", None)
        return type(value).__name__, repr(facts), value.tolist()
    if isinstance(value, dict):
        return type(value), [(key, described(item)) for key, item in value.items()]
    return [described(item) for item in value] if isinstance(value, list) else repr(value)


def assert_whole(loaded):
    assert described(loaded) == described(checkpoint(luatorch))
    assert loaded["model"]._metadata == {"": {"version": 2}}
    loaded["tensors"]["float32"][0, 1] = -5
    assert loaded["tensors"]["column"][0] == loaded["tensors"]["transposed"][1, 0] == -5


def saved(value, torch=luatorch, **options):
    file = io.BytesIO()
    torch.save(value, file, **options)
    return file.getvalue()


def loaded(data, **options):
    return luatorch.load(io.BytesIO(data), **options)


def rezipped(data, change, compression=zipfile.ZIP_STORED):
    file = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(data)) as old, zipfile.ZipFile(file, "w", compression) as new:
        for name in old.namelist():
            new.writestr(name, change(name.partition("/")[2], old.read(name)))
    return file.getvalue()


def with_pickle(change, value=None):
    data = saved(luatorch.ones(5) if value is None else value)
    return rezipped(data, lambda name, record: change(record) if name == "data.pkl" else record)


@pytest.mark.parametrize("protocol", [2, 5])
def test_a_checkpoint_comes_back_whole(protocol):
    data = saved(checkpoint(luatorch), pickle_protocol=protocol)
    assert_whole(loaded(data))
    assert_whole(loaded(rezipped(data, lambda name, record: record, zipfile.ZIP_DEFLATED)))


@pytest.mark.parametrize("mmap", [False, True])
def test_pytorch_loads_ours(pytorch, tmp_path, mmap):
    luatorch.save(checkpoint(luatorch), tmp_path / "a.pth")
    theirs = pytorch.load(tmp_path / "a.pth", mmap=mmap)
    assert theirs["tensors"]["float64"].data_ptr() % 64 == 0
    assert_whole(theirs)


@pytest.mark.parametrize("zipped", [True, False])
def test_we_load_pytorchs(pytorch, zipped):
    options = {"torch": pytorch, "_use_new_zipfile_serialization": zipped}
    assert_whole(loaded(saved(checkpoint(pytorch), **options)))
    halves = loaded(saved(pytorch.tensor([1.5, -1.25 * 2**100, 7]).bfloat16()[1:], **options))
    assert (halves.dtype, halves.tolist()) == (luatorch.float32, [-1.25 * 2**100, 7])


def test_a_pytorch_model_is_refused_with_advice(pytorch):
    with pytest.raises(pickle.UnpicklingError, match=r"linear\.Linear.*state_dict"):
        loaded(saved(pytorch.nn.Linear(1, 1), pytorch), weights_only=False)


def test_storages_from_a_gpu_come_to_the_cpu():
    data = with_pickle(lambda p: p.replace(b"\3\0\0\0cpu", b"\6\0\0\0cuda:1"))
    assert b"cuda:1" in data
    assert loaded(data, map_location="cpu").tolist() == loaded(data).tolist() == [1] * 5


def test_big_endian_files_are_converted():
    changes = {"byteorder": b"big", "data/0": np.arange(5, dtype=">f4").tobytes()}
    assert loaded(rezipped(saved(luatorch.ones(5)), changes.get)).tolist() == [0, 1, 2, 3, 4]


def test_safetensors_cross_with_the_package(tmp_path):
    path, ours = tmp_path / "a.safetensors", dict(sorted(tensors(luatorch).items()))
    luatorch.save(ours, path)
    arrays = safetensors.numpy.load_file(path)
    assert {k: x.tolist() for k, x in arrays.items()} == {k: x.tolist() for k, x in ours.items()}
    assert described(loaded(safetensors.numpy.save(arrays))) == described(ours)
    header = b'{"a":{"dtype":"BF16","shape":[],"data_offsets":[0,2]}}'
    assert loaded(len(header).to_bytes(8, "little") + header + b"\xc0\x3f")["a"].item() == 1.5
    with pytest.raises(TypeError, match="int at 'epoch'"):
        luatorch.save({"epoch": 1}, path)


class Tied(nn.Module):
    def __init__(self):
        super().__init__()
        self.body = nn.Sequential(nn.Linear(3, 3), nn.BatchNorm1d(3), nn.ReLU(), nn.Linear(3, 3))
        self.body[3].weight = self.body[0].weight

    def forward(self, x):
        return self.body(x)


@pytest.mark.parametrize("suffix", [".pth", ".safetensors", ".t7"])
def test_state_dicts_restore_a_model(tmp_path, suffix):
    model, twin, x = Tied(), Tied(), luatorch.randn(4, 3)
    model(x)
    luatorch.save(model.state_dict(), tmp_path / f"a{suffix}")
    twin.load_state_dict(luatorch.load((tmp_path / f"a{suffix}").rename(tmp_path / "b")))
    assert described(twin.state_dict()) == described(model.state_dict())


def test_a_whole_model_loads_only_on_request():
    model, x = nn.Sequential(*Tied().body).eval(), luatorch.randn(4, 3)
    data = saved(model)
    with pytest.raises(
        pickle.UnpicklingError, match=r"luatorch\.nn\.Sequential.*weights_only=False"
    ):
        loaded(data)
    twin = loaded(data, weights_only=False)
    assert twin(x).equal(model(x))
    assert twin[3].weight is twin[0].weight


def doubling(module, inputs, output):
    return output * 2


def test_a_saved_model_keeps_its_hooks_and_names_nothing_private():
    model = nn.Sequential(nn.Conv1d(1, 1, 1), nn.MaxPool1d(1), nn.LSTM(1, 1), nn.MSELoss())
    model[1].register_forward_hook(doubling)
    assert copy.deepcopy(model)[1](luatorch.ones(1, 1)).item() == 2
    model[0].register_forward_hook(print)
    model[1] = nn.MaxPool1d(1)
    pickled = zipfile.ZipFile(io.BytesIO(saved(model))).read("archive/data.pkl")
    names = {name for code, name, _ in pickletools.genops(pickled) if code.name == "GLOBAL"}
    assert {name.split()[0] for name in names if "luatorch" in name} == {"luatorch.nn"}


def test_pickled_code_is_named_and_not_run(tmp_path):
    class Trap:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "made"),)

    with pytest.raises(pickle.UnpicklingError, match=r"posix\.mkdir"):
        loaded(saved([Trap()]))
    assert list(tmp_path.iterdir()) == []


def test_a_file_cannot_change_our_own_objects():
    change = b"\x80\2ctorch\nfloat32\n}X\x08\0\0\0itemsizeK\1sb."
    with pytest.raises(pickle.UnpicklingError, match="attributes of a DType"):
        loaded(with_pickle(lambda _: change))
    assert luatorch.float32.itemsize == 4


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "is empty"),
        (b"<!DOCTYPE html>", "HTML page"),
        (b"version https://git-lfs", "LFS pointer"),
        (saved(luatorch.ones(5))[:-30], "cut off"),
        (with_pickle(lambda p: p.replace(b"K\5\x85", b"K\6\x85")), "reaches past its storage of 5"),
        (with_pickle(lambda p: p.replace(b"K\1\x85", b"J\xff\xff\xff\xff\x85")), "strides are not"),
        (with_pickle(lambda p: p.replace(b"K\5t", b"K\6t")), "should have 24 bytes, but has 20"),
        (with_pickle(lambda p: p.replace(b"K\5t", b"J\0\0\0\x7ft")), "too short for a storage"),
        (safetensors.numpy.save({"a": np.ones(3)})[:-1], "cut off"),
        (safetensors.numpy.save({"a": np.ones(3, np.uint16)}), "U16"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_damage_is_named(tmp_path, data, message):
    (tmp_path / "a.pth").write_bytes(data)
    with pytest.raises(RuntimeError, match=rf"a\.pth.*{message}"):
        luatorch.load(tmp_path / "a.pth")


def test_random_damage_to_the_pickle_gives_only_clear_errors():
    chance, refused = random.Random(0), 0

    def spoil(record):
        spoilt = bytearray(record)
        spoilt[chance.randrange(len(spoilt))] = chance.randrange(256)
        return spoilt

    for _ in range(200):
        try:
            loaded(with_pickle(spoil, {"a": luatorch.ones(2, 3).t(), "b": nn.Parameter()}))
        except (RuntimeError, pickle.UnpicklingError):
            refused += 1
    assert 100 < refused < 200


@pytest.mark.parametrize("suffix", [".pth", ".safetensors", ".t7"])
def test_a_failed_save_leaves_the_old_file(tmp_path, suffix):
    path = tmp_path / f"a{suffix}"
    luatorch.save({"a": luatorch.ones(2)}, path)
    with pytest.raises((TypeError, ValueError)):
        luatorch.save({"a": luatorch.zeros(2), "b": (n for n in ())}, path)
    assert luatorch.load(path)["a"].tolist() == [1, 1]
    assert list(tmp_path.iterdir()) == [path]


def test_saving_follows_links_keeps_modes_and_names_missing_folders(tmp_path):
    target, link = tmp_path / "target", tmp_path / "link"
    target.touch(0o600)
    link.symlink_to(target)
    luatorch.save(3, link)
    assert (link.is_symlink(), target.stat().st_mode & 0o777, luatorch.load(target)) == (
        True,
        0o600,
        3,
    )
    with pytest.raises(FileNotFoundError, match=r"nowhere/a\.pth"):
        luatorch.save(3, tmp_path / "nowhere" / "a.pth")


def test_a_t7_file_with_a_brace_where_safetensors_has_one(tmp_path):
    luatorch.save(list(range(ord("{"))), path := tmp_path / "list.t7")
    assert path.read_bytes()[8:9] == b"{"
    assert luatorch.load(path.rename(tmp_path / "list.net")) == list(range(123))
