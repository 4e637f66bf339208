"""vision.datasets on generated files, and vision.utils."""

import gzip
import hashlib
import pickle
import struct
import tarfile

import numpy as np
import pytest
from PIL import Image

import luatorch
from luatorch.vision import datasets, transforms, utils

DIGITS = np.random.default_rng(0).integers(0, 256, (5, 28, 28), np.uint8)


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    (folder := tmp_path / "mirror").mkdir()
    arrays = DIGITS, np.uint8([5, 0, 4, 1, 9]), DIGITS[:2], np.uint8([7, 2])
    resources = []
    for (name, _), array in zip(datasets.MNIST.resources, arrays, strict=True):
        header = struct.pack(f">{array.ndim + 1}I", 0x800 + array.ndim, *array.shape)
        (folder / name).write_bytes(data := gzip.compress(header + array.tobytes()))
        resources.append((name, hashlib.md5(data).hexdigest()))
    monkeypatch.setattr(datasets.MNIST, "resources", resources)
    monkeypatch.setattr(datasets.MNIST, "mirrors", [f"{tmp_path.as_uri()}/", f"{folder.as_uri()}/"])
    return folder


def test_mnist_is_fetched_once_and_read_packed_or_not(mirror, tmp_path):
    with pytest.raises(RuntimeError, match="Dataset not found"):
        datasets.MNIST(tmp_path)
    train = datasets.MNIST(tmp_path, download=True, transform=transforms.ToTensor())
    assert (len(train), train[2][1], train.targets.dtype) == (5, 4, luatorch.int64)
    np.testing.assert_allclose(train[2][0].numpy(), DIGITS[2:3] / 255, rtol=1e-6)
    mirror.rename(tmp_path / "gone")
    for path in list((tmp_path / "MNIST" / "raw").iterdir()):
        path.with_suffix("").write_bytes(gzip.decompress(path.read_bytes()))
        path.unlink()
    test = datasets.MNIST(tmp_path, train=False, download=True, target_transform=str)
    assert [(image.mode, label) for image, label in test] == [("L", "7"), ("L", "2")]
    (labels := tmp_path / "MNIST/raw/t10k-labels-idx1-ubyte").write_bytes(labels.read_bytes()[:-1])
    with pytest.raises(RuntimeError, match="t10k-labels-idx1-ubyte is damaged"):
        datasets.MNIST(tmp_path, train=False)


def test_a_wrong_download_is_not_kept(mirror, tmp_path):
    (mirror / "train-images-idx3-ubyte.gz").write_text("<html>")
    with pytest.raises(RuntimeError, match="not the expected one"):
        datasets.MNIST(tmp_path, download=True)
    assert not (tmp_path / "MNIST").exists()


def test_cifar_is_unpacked_and_only_known_files_are_unpickled(tmp_path, monkeypatch):
    rows = np.random.default_rng(0).integers(0, 256, (7, 1, 3072), np.uint8)
    with tarfile.open(archive := tmp_path / "served.tar.gz", "w:gz") as members:
        for number, name in enumerate(datasets.CIFAR10.digests):
            batch = {"data": rows[number], "labels": [number], "label_names": ["plane"]}
            (tmp_path / name).write_bytes(data := pickle.dumps(batch))
            members.add(tmp_path / name, f"cifar-10-batches-py/{name}")
            monkeypatch.setitem(datasets.CIFAR10.digests, name, hashlib.md5(data).hexdigest())
    monkeypatch.setattr(datasets.CIFAR10, "url", archive.as_uri())
    monkeypatch.setattr(datasets.CIFAR10, "tgz_md5", hashlib.md5(archive.read_bytes()).hexdigest())
    train = datasets.CIFAR10(tmp_path / "new", download=True)
    assert (train.targets, train.classes) == ([0, 1, 2, 3, 4], ["plane"])
    ((image, label),) = datasets.CIFAR10(tmp_path / "new", train=False)
    assert (image.getpixel((1, 0)), label) == (tuple(rows[5, 0, 1::1024]), 5)
    (tmp_path / "new/cifar-10-batches-py/test_batch").write_bytes(data)
    with pytest.raises(RuntimeError, match="test_batch is damaged"):
        datasets.CIFAR10(tmp_path / "new", train=False)


def test_an_image_folder(tmp_path):
    for name in ("dog/b.PNG", "dog/a.png", "cat/deep/c.jpg"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(DIGITS[0]).save(tmp_path / name)
    (tmp_path / "dog" / "notes.txt").touch()
    found = datasets.ImageFolder(tmp_path)
    assert [(path[-5:], target) for path, target in found.samples] == [
        ("c.jpg", 0),
        ("a.png", 1),
        ("b.PNG", 1),
    ]
    assert (found.classes, found[1][0].mode) == (["cat", "dog"], "RGB")
    (tmp_path / "empty").mkdir()
    with pytest.raises(FileNotFoundError, match="class empty"):
        datasets.ImageFolder(tmp_path)


def test_fake_data_leaves_the_generator_alone():
    before = luatorch.get_rng_state()
    first, second = list(datasets.FakeData(2, (3, 4, 5)))
    assert luatorch.equal(before, luatorch.get_rng_state())
    assert first[0].size == (5, 4)
    assert first != second == datasets.FakeData(2, (3, 4, 5), random_offset=1)[0]


def test_a_grid(tmp_path):
    images = luatorch.tensor([2.0, 4, 6]).view(3, 1, 1, 1).requires_grad_()
    grid = utils.make_grid(list(images), nrow=2, padding=1, pad_value=-1)
    assert grid.shape == (3, 5, 5)
    assert grid[2, 1::2].tolist() == [[-1, 2, -1, 4, -1], [-1, 6, -1, -1, -1]]
    utils.save_image(images, tmp_path / "grid.png", padding=0, normalize=True)
    assert np.array(Image.open(tmp_path / "grid.png"))[0, :, 1].tolist() == [0, 128, 255]
