"""Both languages tell a file's kind from its contents, and agree."""

import bz2
import gzip
import io
import lzma
import pickle
import tarfile
import zipfile

import numpy as np
import pytest
import safetensors.numpy
import t7

import luatorch
from luatorch._files import kinds


def written(write):
    buffer = io.BytesIO()
    write(buffer)
    return buffer.getvalue()


def zipped(buffer):
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr("model.t7", "contents")


SAMPLES = [
    ("empty", b""),
    ("t7", t7.dumps({"a": 1})),
    ("t7", t7.encode([("int", 1), ("double", np.frombuffer(b'\0\0\0\0{"\0\0', "<f8")[0])])),
    ("t7-ascii", t7.dumps(1, "ascii")),
    ("t7-big-endian", b"\0\0\0\3\0\0\0\1"),
    ("lfs", b"version https://git-lfs.github.com/spec/v1\n"),
    ("html", b"\xef\xbb\xbf\n<!DOCTYPE html>"),
    ("pytorch-zip", written(lambda file: luatorch.save(1, file))),
    ("pytorch-pickles", pickle.dumps(0x1950A86A20F9469CFC6C, 4)),
    ("pytorch-tar", tarfile.TarInfo("sys_info").tobuf()),
    ("pickle", pickle.dumps({}, 2)),
    ("safetensors", safetensors.numpy.save({"a": np.ones(1)})),
    ("safetensors", safetensors.numpy.save({})),
    ("npy", written(lambda file: np.save(file, 1))),
    ("npz", written(lambda file: np.savez(file, a=1))),
    ("zip", written(zipped)),
    ("tar", tarfile.TarInfo("model.t7").tobuf()),
    ("gzip", gzip.compress(b"a")),
    ("bzip2", bz2.compress(b"a")),
    ("xz", lzma.compress(b"a")),
    ("hdf5", b"\x89HDF\r\n\x1a\n\0"),
    ("hdf5", b"notes".ljust(512) + b"\x89HDF\r\n\x1a\n\0"),
    ("mat", b"MATLAB 5.0 MAT-file"),
    ("mat-hdf5", b"MATLAB 7.3 MAT-file".ljust(512) + b"\x89HDF\r\n\x1a\n\0"),
    ("caffemodel", b"\n\x14VGG_ILSVRC_19_layers\x12\x80\x01"),
    ("caffemodel", b"\xa2\x06\x20\n\x04data"),
    ("unknown", b"\nname: 'net'\nlayer {\n"),
]


@pytest.mark.parametrize(("name", "data"), SAMPLES, ids=[name for name, _ in SAMPLES])
def test_kinds(lua, tmp_path, name, data):
    path = tmp_path / "file"
    path.write_bytes(data)
    assert kinds.of_file(path).name == name
    assert lua.require("torch.file.kinds")["of_file"](path) == kinds.of_file(path)
