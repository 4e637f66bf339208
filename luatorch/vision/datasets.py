"""Sets of labelled images. A sample is a Pillow image and its class, each after its transform."""

import gzip
import hashlib
import math
import os
import struct
import urllib.request
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from PIL import Image

from luatorch._files.atomic import replacing
from luatorch._tensor import Tensor
from luatorch._tensor.random import Generator, randint, randn
from luatorch.utils.data import Dataset
from luatorch.vision.transforms import ToPILImage

__all__ = ["MNIST", "FakeData", "ImageFolder"]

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
                self._download(name, digest)
        images, labels = (self._path(name) for name, _ in self.resources[0 if train else 2 :][:2])
        if not (images.exists() and labels.exists()):
            raise RuntimeError(
                f"Dataset not found in {self.raw_folder}. You can use download=True to download it"
            )
        self.data, self.targets = _read_idx(images, 3), _read_idx(labels, 1).long()
        if len(self.data) != len(self.targets):
            raise RuntimeError(
                f"{images} has {len(self.data)} images, for {len(self.targets)} labels"
            )

    def _path(self, name: str) -> Path:
        packed = Path(self.raw_folder, name)
        return packed.with_suffix("") if packed.with_suffix("").exists() else packed

    def _download(self, name: str, digest: str) -> None:
        problems = []
        for url in (mirror + name for mirror in self.mirrors):
            try:
                with urllib.request.urlopen(url, timeout=60) as reply:
                    data = reply.read()
            except OSError as error:
                problems.append(f"{url}: {error}")
                continue
            if hashlib.md5(data, usedforsecurity=False).hexdigest() == digest:
                os.makedirs(self.raw_folder, exist_ok=True)
                with replacing(self._path(name)) as file:
                    file.write(data)
                return
            problems.append(f"{url}: the file is not the expected one")
        raise RuntimeError(f"cannot download {name} to {self.raw_folder}: {'; '.join(problems)}")

    def _sample(self, index: int) -> tuple[Any, int]:
        return Image.fromarray(self.data[index].numpy()), int(self.targets[index])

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
