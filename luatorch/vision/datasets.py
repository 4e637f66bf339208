"""Sets of labelled images. A sample is a Pillow image and its class, each after its transform."""

import gzip
import hashlib
import math
import os
import pickle
import struct
import tarfile
import urllib.request
import zlib
from collections.abc import Callable
from http.client import HTTPException
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from PIL import Image

from luatorch._files.atomic import replacing
from luatorch._tensor import Tensor
from luatorch._tensor.random import Generator, randint, randn
from luatorch.utils.data import Dataset
from luatorch.vision.transforms import ToPILImage

__all__ = ["CIFAR10", "MNIST", "FakeData", "ImageFolder"]

Transform = Callable[[Any], Any] | None
Folder = str | os.PathLike[str]

_SUFFIXES = (".jpg", ".jpeg", ".png", ".ppm", ".bmp", ".pgm", ".tif", ".tiff", ".webp")


class _Images(Dataset[tuple[Any, Any]]):
    def __init__(self, transform: Transform, target_transform: Transform) -> None:
        self.transform, self.target_transform = transform, target_transform

    def _sample(self, index: int) -> tuple[Any, int]:
        raise NotImplementedError

    def __getitem__(self, index: int) -> tuple[Any, Any]:
        image, target = self._sample(index)
        return (
            image if self.transform is None else self.transform(image),
            target if self.target_transform is None else self.target_transform(target),
        )


def _digest(data: bytes) -> str:
    return hashlib.md5(data, usedforsecurity=False).hexdigest()


def _download(urls: list[str], digest: str, path: Path) -> None:
    problems = []
    for url in urls:
        try:
            with urllib.request.urlopen(url, timeout=60) as reply:
                data = reply.read()
        except (OSError, HTTPException) as error:
            problems.append(f"{url}: {error}")
            continue
        if _digest(data) == digest:
            path.parent.mkdir(parents=True, exist_ok=True)
            with replacing(path) as file:
                file.write(data)
            return
        problems.append(f"{url}: the file is not the expected one")
    raise RuntimeError(f"cannot download {path}: {'; '.join(problems)}")


def _not_found(folder: str) -> RuntimeError:
    return RuntimeError(f"Dataset not found in {folder}. You can use download=True to download it")


def _read_idx(path: Path, dimensions: int) -> Tensor:
    """An IDX file of bytes: 0, 0, 8, the number of dimensions, big-endian sizes, the elements."""
    try:
        data = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
        kind, *sizes = struct.unpack_from(f">{dimensions + 1}I", data)
    except (gzip.BadGzipFile, EOFError, zlib.error, struct.error) as error:
        raise RuntimeError(f"{path} is damaged: {error}") from None
    elements = np.frombuffer(data, np.uint8, offset=4 * (dimensions + 1))
    if kind != 0x800 + dimensions or len(elements) != math.prod(sizes):
        raise RuntimeError(f"{path} is damaged: its header does not describe its {len(data)} bytes")
    return Tensor._wrap(elements.reshape(sizes).copy())


class MNIST(_Images):
    """Handwritten digits, from the original files in `root`/MNIST/raw, gzipped or not.

    With `download`, a missing file is fetched from the first of `mirrors` that has it.
    """

    mirrors: ClassVar[list[str]] = ["https://ossci-datasets.s3.amazonaws.com/mnist/"]
    resources: ClassVar[list[tuple[str, str]]] = [  # with their MD5 digests
        ("train-images-idx3-ubyte.gz", "f68b3c2dcbeaaa9fbdd348bbdeb94873"),
        ("train-labels-idx1-ubyte.gz", "d53e105ee54ea40749a09fcbcd1e9432"),
        ("t10k-images-idx3-ubyte.gz", "9fb629c4189551a2d022fa330f9573f3"),
        ("t10k-labels-idx1-ubyte.gz", "ec29112dd5afa0611ce80d1b7f02629c"),
    ]
    classes: ClassVar[list[str]] = [
        f"{digit} - {name}"
        for digit, name in enumerate("zero one two three four five six seven eight nine".split())  # noqa: SIM905
    ]

    def __init__(
        self,
        root: Folder,
        train: bool = True,
        transform: Transform = None,
        target_transform: Transform = None,
        download: bool = False,
    ) -> None:
        super().__init__(transform, target_transform)
        self.root, self.train = os.path.expanduser(root), train
        self.raw_folder = os.path.join(self.root, "MNIST", "raw")
        for name, digest in self.resources if download else ():
            if not self._path(name).exists():
                _download([mirror + name for mirror in self.mirrors], digest, self._path(name))
        images, labels = (self._path(name) for name, _ in self.resources[0 if train else 2 :][:2])
        if not (images.exists() and labels.exists()):
            raise _not_found(self.raw_folder)
        self.data, self.targets = _read_idx(images, 3), _read_idx(labels, 1).long()
        if len(self.data) != len(self.targets):
            raise RuntimeError(
                f"{images} has {len(self.data)} images, for {len(self.targets)} labels"
            )

    def _path(self, name: str) -> Path:
        packed = Path(self.raw_folder, name)
        return packed.with_suffix("") if packed.with_suffix("").exists() else packed

    def _sample(self, index: int) -> tuple[Any, int]:
        return Image.fromarray(self.data[index].numpy()), int(self.targets[index])

    def __len__(self) -> int:
        return len(self.data)


class CIFAR10(_Images):
    """Photographs of 32x32 pixels, from `root`/cifar-10-batches-py or its archive."""

    url = "https://www.cs.toronto.edu/~kriz/cifar-10-python.tar.gz"
    tgz_md5 = "c58f30108f718f92721af3b95e74349a"
    # The files are pickles, so only these very ones are read.
    digests: ClassVar[dict[str, str]] = {
        "data_batch_1": "c99cafc152244af753f735de768cd75f",
        "data_batch_2": "d4bba439e000b95fd0a9bffe97cbabec",
        "data_batch_3": "54ebc095f3ab1f0389bbae665268c751",
        "data_batch_4": "634d18415352ddfa80567beed471001a",
        "data_batch_5": "482c414d41f54cd18b22e5b47cb7c3cb",
        "test_batch": "40351d587109b95175f43aff81a1287e",
        "batches.meta": "5ff9c542aee3614f3951f8cda6e48888",
    }

    def __init__(
        self,
        root: Folder,
        train: bool = True,
        transform: Transform = None,
        target_transform: Transform = None,
        download: bool = False,
    ) -> None:
        super().__init__(transform, target_transform)
        self.root, self.train = os.path.expanduser(root), train
        self._folder = Path(self.root, "cifar-10-batches-py")
        if not all((self._folder / name).exists() for name in self.digests):
            self._unpack(download)
        names = (name for name in self.digests if name.startswith("data" if train else "test"))
        batches = [self._read(name) for name in names]
        planes = np.concatenate([batch["data"] for batch in batches]).reshape(-1, 3, 32, 32)
        self.data = np.moveaxis(planes, 1, -1)
        self.targets = [label for batch in batches for label in batch["labels"]]
        self.classes = self._read("batches.meta")["label_names"]
        self.class_to_idx = {name: index for index, name in enumerate(self.classes)}

    def _unpack(self, download: bool) -> None:
        if not (archive := Path(self.root, "cifar-10-python.tar.gz")).exists():
            if not download:
                raise _not_found(self.root)
            _download([self.url], self.tgz_md5, archive)
        if _digest(archive.read_bytes()) != self.tgz_md5:
            raise RuntimeError(f"{archive} is damaged: remove it, and download it again")
        self._folder.mkdir(exist_ok=True)
        with tarfile.open(archive) as members:
            for member in members:
                name = os.path.basename(member.name)
                if name in self.digests and (contents := members.extractfile(member)):
                    with replacing(self._folder / name) as file:
                        file.write(contents.read())

    def _read(self, name: str) -> Any:
        if _digest(data := (self._folder / name).read_bytes()) != self.digests[name]:
            raise RuntimeError(f"{self._folder / name} is damaged: remove it, and try again")
        return pickle.loads(data, encoding="latin1")

    def _sample(self, index: int) -> tuple[Any, int]:
        return Image.fromarray(self.data[index]), self.targets[index]

    def __len__(self) -> int:
        return len(self.data)


def _load_rgb(path: str) -> Image.Image:
    with Image.open(path) as image:
        return image.convert("RGB")


class ImageFolder(_Images):
    """Each folder in `root` is a class, numbered in order of name, with its images at any depth."""

    def __init__(
        self,
        root: Folder,
        transform: Transform = None,
        target_transform: Transform = None,
        loader: Callable[[str], Any] = _load_rgb,
        is_valid_file: Callable[[str], bool] | None = None,
        allow_empty: bool = False,
    ) -> None:
        super().__init__(transform, target_transform)
        self.root, self.loader = os.path.expanduser(root), loader
        self.classes = sorted(path.name for path in Path(self.root).iterdir() if path.is_dir())
        if not self.classes:
            raise FileNotFoundError(f"Couldn't find any class folder in {self.root}.")
        self.class_to_idx = {name: index for index, name in enumerate(self.classes)}
        accepts = is_valid_file or (lambda path: path.lower().endswith(_SUFFIXES))
        self.samples: list[tuple[str, int]] = []
        for name, index in self.class_to_idx.items():
            tree = sorted(os.walk(os.path.join(self.root, name), followlinks=True))
            paths = (os.path.join(top, file) for top, _, files in tree for file in sorted(files))
            found = [(path, index) for path in paths if accepts(path)]
            if not (found or allow_empty):
                raise FileNotFoundError(f"Found no valid file for the class {name} in {self.root}.")
            self.samples += found
        self.imgs, self.targets = self.samples, [index for _, index in self.samples]

    def _sample(self, index: int) -> tuple[Any, int]:
        path, target = self.samples[index]
        return self.loader(path), target

    def __len__(self) -> int:
        return len(self.samples)


class FakeData(_Images):
    """Noise, with random classes. A sample depends only on its index and `random_offset`."""

    def __init__(
        self,
        size: int = 1000,
        image_size: tuple[int, int, int] = (3, 224, 224),
        num_classes: int = 10,
        transform: Transform = None,
        target_transform: Transform = None,
        random_offset: int = 0,
    ) -> None:
        super().__init__(transform, target_transform)
        self.size, self.image_size = size, image_size
        self.num_classes, self.random_offset = num_classes, random_offset

    def _sample(self, index: int) -> tuple[Any, int]:
        if index >= self.size:
            raise IndexError("FakeData index out of range")
        source = Generator().manual_seed(index + self.random_offset)
        levels = (randn(self.image_size, generator=source) * 255).long() % 256
        return ToPILImage()(levels.byte()), int(randint(self.num_classes, (1,), generator=source))

    def __len__(self) -> int:
        return self.size
