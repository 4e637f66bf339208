"""matio, npy4th and audio."""

import random
import sys
import tomllib
import wave
from pathlib import Path

import h5py
import numpy as np
import pytest
import scipy.io
import scipy.sparse

from luatorch import LuaError

LFS = b"version https://git-lfs.github.com/spec/v1\noid sha256:" + b"0" * 64 + b"\nsize 5\n"
CUBE = np.arange(24.0).reshape(2, 3, 4)


def run(lua, path, code):
    setup = "local matio, npy4th, path = require 'matio', require 'npy4th', ... require 'audio' "
    return lua.execute(setup + code, path)


def write_version_5(path):
    cells = np.array([[1.0, "two"], [np.empty((0, 0)), 4.0]], object)
    people = np.array([[(30.0,), (40.0,)]], [("age", object)])
    variables = {"cube": CUBE, "small": np.int8([[-1, 2]]), "cells": cells, "people": people}
    variables |= {"info": {"name": "café"}, "sparse": scipy.sparse.csc_matrix([[0, 2.0], [3, 0]])}
    scipy.io.savemat(path, variables)


def write_version_73(path):
    with h5py.File(path, "w", userblock_size=512) as file:

        def put(name, kind, values=None, **attributes):
            node = (
                file.create_group(name)
                if values is None
                else file.create_dataset(name, data=values.T)
            )
            node.attrs.update({"MATLAB_class": np.bytes_(kind), **attributes})
            return node.ref

        def number(value):
            return put(f"#refs#/{value}", "double", np.array([[value]]))

        def text(name, value):
            return put(name, "char", np.uint16([[*map(ord, value)]]))

        put("cube", "double", CUBE)
        put("small", "int8", np.int8([[-1, 2]]))
        empty = put("#refs#/e", "double", np.uint64([0, 0]), MATLAB_empty=1)
        cells = [[number(1.0), text("#refs#/t", "two")], [empty, number(4.0)]]
        put("cells", "cell", np.array(cells, h5py.ref_dtype))
        put("people", "struct")
        file["people/age"] = np.array([[number(30.0)], [number(40.0)]], h5py.ref_dtype)
        put("info", "struct")
        text("info/name", "café")
        put("sparse", "double", MATLAB_sparse=2)
        file["sparse"].update(data=[3.0, 2], ir=np.uint64([1, 0]), jc=np.uint64([0, 1, 2]))
    with open(path, "r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM")


@pytest.mark.parametrize("write", [write_version_5, write_version_73])
def test_loading_mat_files(lua, tmp_path, write, capsys):
    write(path := tmp_path / "é.mat")
    loaded = run(lua, path, "return matio.load(path)")
    assert sorted(loaded.keys()) == ["cells", "cube", "info", "people", "small", "sparse"]
    assert np.array_equal(loaded["cube"], CUBE)
    assert (loaded["small"].tolist(), loaded["sparse"].tolist()) == ([[-1, 2]], [[0, 2], [3, 0]])
    cells = loaded["cells"]
    assert (cells[2], cells[3].tolist(), cells[4].tolist()) == (None, [[*b"two"]], [[4]])
    assert loaded["people"][1][2]["age"].tolist() == [[40]]
    assert (
        run(lua, path, "matio.use_lua_strings = true return matio.load(path, 'info').name")
        == "café"
    )
    assert run(lua, path, "return matio.load(path, {'cube', 'absent'})").keys() == ["cube"]
    assert "Could not find variable with name: absent" in capsys.readouterr().err


def test_saving_mat_files(lua, tmp_path):
    path = tmp_path / "out"
    run(lua, path, "matio.save(path, torch.range(1, 3):float())")
    x = scipy.io.loadmat(path)["x"]
    assert (x.dtype, x.tolist()) == ("f4", [[1], [2], [3]])
    run(
        lua,
        path,
        "matio.save(path, {m = torch.Tensor{{1, 2}}:t(), s = {n = 9, on = true, l = {'a', 2}}})",
    )
    for bad, message in [("{['a b'] = 1}", "not a name"), ("{f = print}", "'f' is a function")]:
        with pytest.raises(LuaError, match=message):
            run(lua, path, f"matio.save(path, {bad})")
    saved = scipy.io.loadmat(path, simplify_cells=True)
    assert (saved["m"].tolist(), saved["s"]["n"], saved["s"]["on"]) == ([1, 2], 9, 1)
    assert saved["s"]["l"].tolist() == ["a", 2]


def test_a_variable_that_no_tensor_can_hold_is_named(lua, tmp_path, capsys):
    scipy.io.savemat(path := tmp_path / "z.mat", {"z": [1j], "x": [1.0]}, do_compression=True)
    with pytest.raises(LuaError, match=r"'z' of .* holds complex numbers"):
        run(lua, path, "matio.load(path, 'z')")
    assert run(lua, path, "return matio.load(path)").keys() == ["x"]
    assert "cannot load 'z'" in capsys.readouterr().err


def test_version_4(lua, tmp_path):
    scipy.io.savemat(path := tmp_path / "old.mat", {"x": CUBE[0]}, format="4")
    assert run(lua, path, "return matio.load(path, 'x')").tolist() == CUBE[0].tolist()


def test_a_damaged_mat_file_loads_or_raises(lua, tmp_path):
    write_version_5(path := tmp_path / "a.mat")
    whole, draw, refused = path.read_bytes(), random.Random(1), 0
    for _ in range(400):
        damaged = bytearray(whole)
        damaged[draw.randrange(128, len(whole))] = draw.randrange(256)
        path.write_bytes(damaged)
        try:
            run(lua, path, "matio.load(path)")
        except LuaError as error:
            refused += 1
            assert "matio: cannot load" in error.message
    assert refused > 50


def test_numpy_files(lua, tmp_path):
    np.save(path := tmp_path / "a.npy", np.asfortranarray(CUBE, ">f4"))
    assert run(lua, path, "return npy4th.loadnpy(path):view(-1)").tolist() == list(range(24))
    run(lua, path, "npy4th.savenpy(path, torch.range(1, 6):long():view(3, 2):t():sub(2, 2))")
    run(lua, path, "npy4th.savenpy(path, torch.LongTensor(2, 3):fill(7), 'a')")
    with pytest.raises(LuaError, match="cannot follow"):
        run(lua, path, "npy4th.savenpy(path, torch.ones(2, 3), 'a')")
    assert np.load(path).tolist() == [[2, 4, 6], [7, 7, 7], [7, 7, 7]]
    np.savez_compressed(path := tmp_path / "a.npz", cube=CUBE, flag=True)
    loaded = run(lua, path, "return npy4th.loadnpz(path)")
    assert (loaded["cube"].tolist(), loaded["flag"].tolist()) == (CUBE.tolist(), [1])
    np.save(path := tmp_path / "objects.npy", np.array([{}]))
    with pytest.raises(LuaError, match="holds Python objects"):
        run(lua, path, "npy4th.loadnpy(path)")


def write_wave(path):
    with wave.open(str(path), "wb") as file:
        file.setparams((2, 2, 8000, 0, "NONE", ""))
        file.writeframes(np.int16([[1, -32768], [32767, 0]]).tobytes())


def test_sound_files(lua, tmp_path):
    write_wave(path := tmp_path / "a.wav")
    samples, rate = run(lua, path, "return audio.load(path)")
    assert (samples.tolist(), rate) == ([[2**16, -(2**31)], [2**31 - 2**16, 0]], 8000)
    for extension in ("wav", "flac", "aif"):
        code = f"local copy = path .. '.{extension}' audio.save(copy, audio.load(path)) "
        code += "return (audio.load(copy))"
        assert run(lua, path, code).tolist() == samples.tolist()
    code = """local tone = torch.range(1, 8000):mul(0.3):sin():mul(2^30)
        local again, rate = audio.decompressOGG(audio.compressOGG(tone, 16000))
        return again:dist(tone) / tone:norm(), rate"""
    error, rate = run(lua, path, code)
    assert (error < 0.1, rate) == (True, 16000)
    with pytest.raises(LuaError, match="'xyz' is not one of the formats"):
        run(lua, path, "audio.save(path .. '.xyz', torch.ones(2, 1), 8000)")


@pytest.mark.parametrize(
    ("name", "window"),
    [("rect", np.ones(6)), ("hann", np.hanning(6)), ("bartlett", np.bartlett(6)),
     ("hamming", 0.07672 + 0.92328 * np.hanning(6))],
)  # fmt: skip
def test_spectra(lua, name, window):
    signal = np.random.default_rng(0).standard_normal(15)
    waves = np.exp(-2j * np.pi * np.outer(range(6), [3, 2, 1, 0]) / 6)
    expected = np.array([signal[start : start + 6] * window for start in (0, 4, 8)]) @ waves
    audio = lua.require("audio")
    np.testing.assert_allclose(
        np.asarray(audio["stft"](signal, 6, name, 4)) @ [1, 1j], expected, atol=1e-12
    )
    np.testing.assert_allclose(
        audio["spectrogram"](signal, 6, name, 4), 10 * np.log(abs(expected.T) ** 2 + 0.01)
    )


@pytest.mark.parametrize(
    ("write", "code"),
    [
        (write_version_5, "matio.load(path)"),
        (write_version_5, "matio.load(path, 'sparse')"),
        (write_version_73, "matio.load(path)"),
        (lambda path: np.save(path.open("wb", 0), CUBE), "npy4th.loadnpy(path)"),
        (lambda path: np.savez(path.open("wb", 0), CUBE), "npy4th.loadnpz(path)"),
        (write_wave, "audio.load(path)"),
    ],
)
def test_bad_files(lua, tmp_path, write, code):
    path = tmp_path / "bad.file"
    with pytest.raises(LuaError, match=r"bad\.file: No such file"):
        run(lua, path, code)
    write(path)
    half = path.read_bytes()[: path.stat().st_size // 2]
    for contents, cause in [
        (half, "cut off"),
        (LFS, "LFS"),
        (b"", "empty"),
        (b"1,2\n" * 99, "not a"),
    ]:
        path.write_bytes(contents)
        with pytest.raises(LuaError, match=rf"bad\.file: .*{cause}"):
            run(lua, path, code)


@pytest.mark.parametrize(("package", "module"), [("matio", "scipy.io"), ("audio", "soundfile")])
def test_a_missing_extra_is_named(lua, tmp_path, monkeypatch, package, module):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(LuaError, match=rf"pip install 'luatorch\[{package}\]'"):
        run(lua, tmp_path / "a.wav", f"{package}.save(path, torch.ones(2), 8000)")


def test_the_extra_all_has_every_other():
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]
    extras = project["optional-dependencies"]
    others = sorted(extras.keys() - {"all", "test"})
    assert extras["all"] == [f"luatorch[{','.join(others)}]"]
