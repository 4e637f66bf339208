"""Layers whose cudnn meaning is not nn's, in files that the real Torch7 will read."""

import numpy as np
import pytest

import luatorch

DIFFERENT = {
    "SoftMax()": (2, 3, 2, 2),
    "SpatialAveragePooling(3, 3, 2, 2):ceil()": (2, 1, 6, 8),
    "SpatialMaxPooling(2, 2, 3, 2, 1, 0):ceil()": (2, 5, 5),
    "VolumetricAveragePooling(2, 2, 2):ceil()": (1, 3, 4, 5),
    "VolumetricMaxPooling(1, 1, 1, 2, 2, 3):ceil()": (2, 1, 4, 5, 6),
    "TemporalConvolution(4, 2, 3, 2, 1)": (2, 7, 4),
}


def output(path, layer):
    x = np.random.default_rng(0).standard_normal(DIFFERENT[layer]).astype(np.float32)
    return luatorch.load_lua(path).forward(x).numpy()


@pytest.mark.parametrize("layer", DIFFERENT)
def test_a_file_keeps_the_name_of_cudnn(saved, tmp_path, layer):
    source, again = saved(f"return cudnn.{layer}:cuda()"), tmp_path / "again.t7"
    luatorch.save(luatorch.load_lua(source), again)
    name = f"cudnn.{layer.partition('(')[0]}".encode()
    assert name in source.read_bytes() and name in again.read_bytes()
    np.testing.assert_array_equal(output(again, layer), output(source, layer))


@pytest.mark.parametrize("layer", [layer for layer in DIFFERENT if "Pooling" in layer])
def test_convert_pads_what_cudnn_rounds_up(saved, command, tmp_path, layer):
    source, target = saved(f"return cudnn.{layer}:cuda()"), tmp_path / "clean.t7"
    assert command("convert", source, target) == (0, "", "")
    assert b"udnn" not in target.read_bytes()
    np.testing.assert_allclose(output(target, layer), output(source, layer), atol=1e-6)


def test_convert_refuses_a_softmax_that_may_see_images(saved, command, tmp_path):
    source = saved("return nn.Sequential():add(nn.Tanh()):add(cudnn.LogSoftMax()):cuda()")
    status, _, errors = command("convert", source, tmp_path / "clean.t7")
    assert status == 1 and "cudnn.LogSoftMax may cover a whole image" in errors
    source = saved("return nn.Sequential():add(nn.Linear(2, 2)):add(cudnn.LogSoftMax()):cuda()")
    assert command("convert", source, tmp_path / "clean.t7")[0] == 0
    assert b"udnn" not in (tmp_path / "clean.t7").read_bytes()


def test_layers_that_mean_the_same_need_no_cudnn(saved):
    source = saved("""
        local softmax = cudnn.SoftMax():cuda()
        softmax:forward(torch.rand(2, 3):cuda())
        local pooling = cudnn.SpatialMaxPooling(3, 3, 2, 2):ceil()
        local unused = nn.Sequential():add(nn.Linear(2, 2)):add(cudnn.LogSoftMax())
        return { softmax, unused, pooling, cudnn.SpatialAveragePooling(2, 2) }
    """)
    assert b"cudnn." not in source.read_bytes()
