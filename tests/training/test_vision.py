"""The transforms, and the residual networks with published weights."""

import huggingface_hub
import numpy as np
import pytest
import safetensors.numpy
from PIL import Image

import luatorch
from luatorch.vision import models, transforms

PIXELS = np.random.default_rng(0).integers(0, 256, (4, 6, 4), np.uint8)


@pytest.mark.parametrize("mode", ["1", "L", "LA", "RGB", "RGBA"])
def test_images_become_tensors_and_come_back(mode):
    image = Image.fromarray(PIXELS).convert(mode)
    x = transforms.ToTensor()(image)
    assert (x.dtype, x.shape) == (luatorch.float32, (len(image.getbands()), 4, 6))
    assert x[0, 1, 2].item() == pytest.approx(np.ravel(image.getpixel((2, 1)))[0] / 255)
    assert transforms.ToPILImage()(x).convert(mode).tobytes() == image.tobytes()


def test_a_pipeline_applies_each_step():
    image = Image.fromarray(PIXELS[:, :, :3])
    pipeline = transforms.Compose(
        [
            transforms.Resize(8, Image.Resampling.NEAREST),
            transforms.CenterCrop((4, 8)),
            transforms.RandomHorizontalFlip(1),
            transforms.RandomHorizontalFlip(0),
            transforms.ToTensor(),
            transforms.Normalize([0.1, 0.2, 0.3], [0.5]),
        ]
    )
    assert transforms.Resize([8])(image).size == transforms.Resize(np.int64(8))(image).size
    assert transforms.CenterCrop([2])(image).size == (2, 2)
    expected = PIXELS[1:3, 4:0:-1, :3].repeat(2, 0).repeat(2, 1) / 255
    found = pipeline(image).permute(1, 2, 0).numpy()
    np.testing.assert_allclose(found, (expected - [0.1, 0.2, 0.3]) / 0.5, atol=1e-6)


def test_bad_arguments_are_named():
    with pytest.raises(ValueError, match="Got 5 channels"):
        transforms.ToPILImage()(luatorch.zeros(5, 2, 2))
    with pytest.raises(TypeError, match="float tensor"):
        transforms.Normalize(0, 1)(luatorch.zeros(1, 2, 2).byte())
    with pytest.raises(ValueError, match="downloads no weights"):
        models.resnet18(pretrained=True)


@pytest.mark.parametrize(("depth", "count"), [(18, 11689512), (34, 21797672), (50, 25557032)])
def test_networks_have_the_customary_size(depth, count):
    model = getattr(models, f"resnet{depth}")().eval()
    assert sum(x.numel() for x in model.parameters()) == count
    assert model(luatorch.zeros(1, 3, 8, 8)).shape == (1, 1000)


def reference_logits(torch, weights, x):
    F = torch.nn.functional

    def layer(x, convolution, norm, stride):
        kernel = weights[f"{convolution}.weight"]
        x = F.conv2d(x, kernel, None, stride, kernel.size(2) // 2)
        names = ("running_mean", "running_var", "weight", "bias")
        return F.batch_norm(x, *[weights[f"{norm}.{name}"] for name in names])

    x = F.max_pool2d(layer(x, "conv1", "bn1", 2).relu(), 3, 2, 1)
    for at in (f"layer{stage}.{block}." for stage in "1234" for block in "01"):
        halves = f"{at}downsample.0.weight" in weights
        inner = layer(x, f"{at}conv1", f"{at}bn1", 1 + halves).relu()
        shortcut = layer(x, f"{at}downsample.0", f"{at}downsample.1", 2) if halves else x
        x = (layer(inner, f"{at}conv2", f"{at}bn2", 1) + shortcut).relu()
    return F.linear(x.mean((2, 3)), weights["fc.weight"], weights["fc.bias"]).numpy()


def test_published_weights_give_pytorchs_logits(pytorch):
    path = huggingface_hub.hf_hub_download("timm/resnet18.a1_in1k", "model.safetensors")
    model = models.resnet18().eval()
    model.load_state_dict(luatorch.load(path))
    images = np.random.default_rng(0).normal(size=(2, 3, 224, 224)).astype(np.float32)
    weights = {k: pytorch.tensor(x) for k, x in safetensors.numpy.load_file(path).items()}
    expected = reference_logits(pytorch, weights, pytorch.tensor(images))
    with luatorch.no_grad():
        np.testing.assert_allclose(model(luatorch.tensor(images)), expected, rtol=0, atol=1e-3)
