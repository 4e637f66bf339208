"""The published networks in PyTorch and ONNX Runtime, as their users would run them.

usage: python peers.py plain|channels_last|onnx NAME...    see timing.py
Feed-forward networks are built from the Lua ones' descriptions, so that the two cannot differ.
"""

import functools
import io
import json
import os
import sys
import warnings
from collections.abc import Callable
from typing import Any

import torch
from programs import PUBLISHED, TH, run
from timing import Work, serve
from torch import Tensor, nn

Fields = dict[str, Any]


class Branches(nn.ModuleList):
    def forward(self, x: Tensor) -> list[Tensor]:
        return [branch(x) for branch in self]


class Function(nn.Module):
    def __init__(self, function: Callable[[Any], Tensor]) -> None:
        super().__init__()
        self.forward = function


def children(m: Fields) -> list[nn.Module]:
    return [LAYERS[child["class"]](child) for child in m["modules"]]


def convolution(kind: Callable[..., nn.Module], m: Fields, **more: int) -> nn.Module:
    window = (m["kW"], m["dW"], m["padW"])
    return kind(m["nInputPlane"], m["nOutputPlane"], *window, bias=m["bias"], **more)


def pooling(kind: Callable[..., nn.Module], m: Fields) -> nn.Module:
    return kind(m["kW"], m["dW"], m.get("padW", 0), ceil_mode=m.get("ceil_mode", False))


LAYERS: dict[str, Callable[[Fields], nn.Module]] = {
    "Sequential": lambda m: nn.Sequential(*children(m)),
    "ConcatTable": lambda m: Branches(children(m)),
    "Concat": lambda m: nn.Sequential(Branches(children(m)), Function(lambda x: torch.cat(x, 1))),
    "CAddTable": lambda m: Function(lambda x: x[0].add_(x[1])),
    "Identity": lambda m: nn.Identity(),
    "View": lambda m: nn.Flatten(),
    "Linear": lambda m: nn.Linear(*reversed(m["sizes"])),
    "ReLU": lambda m: nn.ReLU(True),
    "LeakyReLU": lambda m: nn.LeakyReLU(m["negval"], True),
    "Tanh": lambda m: nn.Tanh(),
    "Dropout": lambda m: nn.Dropout(m["p"]),
    "SpatialBatchNormalization": lambda m: nn.BatchNorm2d(*m["sizes"]),
    "SpatialConvolution": lambda m: convolution(nn.Conv2d, m),
    "SpatialFullConvolution": lambda m: convolution(
        nn.ConvTranspose2d, m, output_padding=m["adjW"]
    ),
    "VolumetricConvolution": lambda m: convolution(nn.Conv3d, m),
    "TemporalConvolution": lambda m: nn.Conv1d(m["inputFrameSize"], m["outputFrameSize"], m["kW"]),
    "SpatialMaxPooling": lambda m: pooling(nn.MaxPool2d, m),
    "SpatialAveragePooling": lambda m: pooling(nn.AvgPool2d, m),
    "VolumetricMaxPooling": lambda m: pooling(nn.MaxPool3d, m),
    "TemporalMaxPooling": lambda m: pooling(nn.MaxPool1d, m),
}


def trainer(net: nn.Module, x: Tensor, target: Tensor, optimizer: torch.optim.Optimizer) -> Work:
    def step() -> None:
        optimizer.zero_grad()
        nn.functional.cross_entropy(net(x), target).backward()
        optimizer.step()

    return step


def in_onnx_runtime(net: nn.Module, x: Tensor) -> Work:
    import onnxruntime

    model, options = io.BytesIO(), onnxruntime.SessionOptions()
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(net, (x,), model, input_names=["x"], dynamo=False)
    options.intra_op_num_threads = int(os.environ["OMP_NUM_THREADS"])
    session = onnxruntime.InferenceSession(model.getvalue(), options)
    return functools.partial(session.run, None, {"x": x.numpy()})


def feedforward(name: str, way: str) -> Work:
    model = json.loads(run([*TH, str(PUBLISHED), "describe", name]).output)
    net, x = LAYERS["Sequential"](model["net"]), torch.randn(model["input"])
    if x.dim() == 3:
        x = x.transpose(1, 2).contiguous()
    elif way == "channels_last":
        layout = torch.channels_last if x.dim() == 4 else torch.channels_last_3d
        net, x = net.to(memory_format=layout), x.contiguous(memory_format=layout)
    if "classes" in model:
        optimizer = torch.optim.SGD(net.parameters(), lr=1e-4, momentum=0.9)
        return trainer(net, x, torch.randint(model["classes"], (len(x),)), optimizer)
    net.eval()
    return in_onnx_runtime(net, x) if way == "onnx" else torch.inference_mode()(lambda: net(x))


def recurrent(
    cell: Any, optimizer: Any, embedding: int = 0, sizes: Any = (65, 128, 50, 50)
) -> Work:
    symbols, width, batch, steps = sizes
    one_hot = Function(lambda x: nn.functional.one_hot(x, symbols).float())
    net = nn.Sequential(
        nn.Embedding(symbols, embedding) if embedding else one_hot,
        cell(embedding or symbols, width, 2),
        Function(lambda results: results[0].flatten(0, 1)),
        nn.Linear(width, symbols),
    )
    x, target = torch.randint(symbols, (steps, batch)), torch.randint(symbols, (steps * batch,))
    stepper = optimizer(net.parameters(), lr=2e-3)
    stepper.register_step_pre_hook(lambda *_: nn.utils.clip_grad_value_(net.parameters(), 5))
    return trainer(net, x, target, stepper)


RECURRENT: dict[str, Callable[[], Work]] = {
    "char_lstm": lambda: recurrent(nn.LSTM, torch.optim.RMSprop),
    "char_gru": lambda: recurrent(nn.GRU, torch.optim.RMSprop),
    "sequence_lstm": lambda: recurrent(nn.LSTM, torch.optim.Adam, 64),
    "word_lstm": lambda: recurrent(nn.LSTM, torch.optim.SGD, 200, (10000, 200, 20, 20)),
}

if __name__ == "__main__":
    way, *names = sys.argv[1:]
    serve(lambda name: RECURRENT[name]() if name in RECURRENT else feedforward(name, way), names)
