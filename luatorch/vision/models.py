"""Residual networks (He and others, 2015), with the key names that published weights have."""

from collections.abc import Sequence
from typing import Any

from luatorch import nn
from luatorch._tensor import Tensor

__all__ = ["BasicBlock", "Bottleneck", "ResNet", "resnet18", "resnet34", "resnet50"]

# Each convolution of a block: its output channels, kernel size and stride.
_Plan = Sequence[tuple[int, int, int]]


def _normalised(inputs: int, outputs: int, kernel: int, stride: int) -> tuple[nn.Module, nn.Module]:
    convolution = nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, bias=False)
    nn.init.kaiming_normal_(convolution.weight, mode="fan_out", nonlinearity="relu")
    return convolution, nn.BatchNorm2d(outputs)


class _Residual(nn.Module):
    expansion = 1

    def __init__(self, inputs: int, stride: int, plan: _Plan) -> None:
        super().__init__()
        self.depth, channels = len(plan), inputs
        for number, step in enumerate(plan, 1):
            for name, layer in zip(("conv", "bn"), _normalised(channels, *step), strict=True):
                self.add_module(f"{name}{number}", layer)
            channels = step[0]
        self.relu = nn.ReLU(inplace=True)
        fits = stride == 1 and channels == inputs
        self.downsample = None if fits else nn.Sequential(*_normalised(inputs, channels, 1, stride))

    def forward(self, x: Tensor) -> Any:
        branch = x
        for number in range(1, self.depth + 1):
            branch = getattr(self, f"conv{number}")(self.relu(branch) if number > 1 else branch)
            branch = getattr(self, f"bn{number}")(branch)
        return self.relu(branch + (x if self.downsample is None else self.downsample(x)))


class BasicBlock(_Residual):
    """Two 3x3 convolutions beside a shortcut."""

    def __init__(self, inplanes: int, planes: int, stride: int = 1) -> None:
        super().__init__(inplanes, stride, [(planes, 3, stride), (planes, 3, 1)])


class Bottleneck(_Residual):
    """A 3x3 convolution, which has the stride, between two 1x1 ones, beside a shortcut."""

    expansion = 4

    def __init__(self, inplanes: int, planes: int, stride: int = 1) -> None:
        plan = [(planes, 1, 1), (planes, 3, stride), (planes * self.expansion, 1, 1)]
        super().__init__(inplanes, stride, plan)


class ResNet(nn.Module):
    """A stem, four stages of `layers[i]` blocks each, and the classifier `fc`."""

    def __init__(self, block: Any, layers: Sequence[int], num_classes: int = 1000) -> None:
        super().__init__()
        channels = 64
        self.conv1, self.bn1 = _normalised(3, channels, 7, 2)
        self.relu, self.maxpool = nn.ReLU(inplace=True), nn.MaxPool2d(3, 2, 1)
        for stage, (width, count) in enumerate(zip((64, 128, 256, 512), layers, strict=True), 1):
            first = block(channels, width, 1 if stage == 1 else 2)
            channels = width * block.expansion
            others = [block(channels, width) for _ in range(count - 1)]
            self.add_module(f"layer{stage}", nn.Sequential(first, *others))
        self.avgpool, self.fc = nn.AdaptiveAvgPool2d((1, 1)), nn.Linear(channels, num_classes)

    def forward(self, x: Tensor) -> Any:
        x = self.maxpool(self.relu(self.bn1(self.conv1(x))))
        x = self.layer4(self.layer3(self.layer2(self.layer1(x))))
        return self.fc(self.avgpool(x).flatten(1))


def _untrained(
    block: Any,
    layers: list[int],
    num_classes: int = 1000,
    weights: Any = None,
    pretrained: Any = False,
) -> ResNet:
    if weights is not None or pretrained:
        raise ValueError(
            "luatorch downloads no weights: fetch a file, and call "
            "model.load_state_dict(luatorch.load(path))"
        )
    return ResNet(block, layers, num_classes)


def resnet18(**options: Any) -> ResNet:
    """ResNet-18 with random weights, for `num_classes` (1000)."""
    return _untrained(BasicBlock, [2, 2, 2, 2], **options)


def resnet34(**options: Any) -> ResNet:
    """ResNet-34 with random weights, for `num_classes` (1000)."""
    return _untrained(BasicBlock, [3, 4, 6, 3], **options)


def resnet50(**options: Any) -> ResNet:
    """ResNet-50 with random weights, for `num_classes` (1000)."""
    return _untrained(Bottleneck, [3, 4, 6, 3], **options)
