"""Times the GPU back end beside eager PyTorch in one process, and prints ratios.

With --simulate it runs small networks on the CPU. That measures the host's cost of a call, and says
nothing about a GPU's speed.
"""

import argparse
import statistics
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from programs import print_table

import luatorch

HERE = Path(__file__).parent
Step = Callable[[], Any]

# A call in Lua, and PyTorch's own for the same work, on tensors so small that only the host counts.
CALLS = {
    "x:add(0, y)": "x.add_(y, alpha=0)",
    "z:copy(x)": "z.copy_(x)",
    "z:zero()": "z.zero_()",
    "z:cmul(x, y)": "torch.mul(x, y, out=z)",
    "z:mm(x, y)": "torch.mm(x, y, out=z)",
    "local _ = x + y": "x + y",
    "relu:forward(x)": "x.relu_()",
    "tanh:forward(x)": "x.tanh()",
    "linear:forward(x)": "torch.nn.functional.linear(x, y, bias)",
    "convolution:forward(images)": "torch.conv2d(images, filters, bias)",
    "norm:forward(images)": "torch.batch_norm(images, bias, bias, mean, var, True, 0, 1e-5, True)",
}
LUA_OPERANDS = """
    x, y, z = torch.ones(4, 4):cuda(), torch.ones(4, 4):cuda(), torch.ones(4, 4):cuda()
    images, relu, tanh = torch.ones(2, 4, 4, 4):cuda(), nn.ReLU(true):cuda(), nn.Tanh():cuda()
    linear, convolution = nn.Linear(4, 4):cuda(), nn.SpatialConvolution(4, 4, 3, 3):cuda()
    norm = nn.SpatialBatchNormalization(4):cuda()
"""
REPEATS = 200


def seconds(steps: list[Step], rounds: int, wait: Step) -> list[list[float]]:
    """Each step's times. They take turns, so that a slow moment costs all of them."""
    times: list[list[float]] = [[] for _ in steps]
    for turn in range(-3, rounds):
        for step, own in zip(steps, times, strict=True):
            start = time.perf_counter()
            step()
            wait()
            own += [time.perf_counter() - start] * (turn >= 0)
    return times


def call_costs(lua: luatorch.Runtime, device: str, wait: Step) -> None:
    lua.execute(LUA_OPERANDS)
    shapes = dict.fromkeys("xyz", (4, 4)) | dict.fromkeys(("bias", "mean", "var"), (4,))
    shapes |= {"images": (2, 4, 4, 4), "filters": (4, 4, 3, 3)}
    scope = {name: torch.ones(shape, device=device) for name, shape in shapes.items()}
    rows = []
    for ours, theirs in CALLS.items():
        in_lua = lua.eval(f"function() for _ = 1, {REPEATS} do {ours} end end")
        in_python = eval(f"lambda: [{theirs} for _ in range({REPEATS})]", scope | {"torch": torch})
        costs = [1e6 * min(own) / REPEATS for own in seconds([in_lua, in_python], 20, wait)]
        rows.append([f"`{ours}`", *(f"{cost:.1f}" for cost in (*costs, costs[0] - costs[1]))])
    print_table(["Call", "Lua, µs", "PyTorch alone, µs", "luatorch's part, µs"], rows)


def resnet50(library: Any, device: str, batch: int, width: int, pixels: int) -> Step:
    nn = library.nn

    def normalised(inputs: int, outputs: int, size: int, stride: int) -> list[Any]:
        convolution = nn.Conv2d(inputs, outputs, size, stride, size // 2, bias=False)
        return [convolution, nn.BatchNorm2d(outputs)]

    class Bottleneck(nn.Module):  # type: ignore[misc,name-defined]
        def __init__(self, inputs: int, inner: int, stride: int) -> None:
            super().__init__()
            self.body = nn.Sequential(
                *(*normalised(inputs, inner, 1, 1), nn.ReLU(True)),
                *(*normalised(inner, inner, 3, stride), nn.ReLU(True)),
                *normalised(inner, 4 * inner, 1, 1),
            )
            is_same = inputs == 4 * inner and stride == 1
            self.skip = nn.Sequential(*[] if is_same else normalised(inputs, 4 * inner, 1, stride))

        def forward(self, x: Any) -> Any:
            return self.body(x).add_(self.skip(x)).relu_()

    layers, inputs = [*normalised(3, width, 7, 2), nn.ReLU(True), nn.MaxPool2d(3, 2, 1)], width
    for stage, count in enumerate((3, 4, 6, 3)):
        for block in range(count):
            layers.append(Bottleneck(inputs, width << stage, 2 if stage and not block else 1))
            inputs = 4 * width << stage
    net = nn.Sequential(*layers, nn.AvgPool2d(pixels // 32), nn.Flatten(), nn.Linear(inputs, 1000))
    optimiser = library.optim.SGD(net.to(device).parameters(), 1e-3, 0.9)
    images = library.randn(batch, 3, pixels, pixels, device=device)
    classes = library.randint(1000, (batch,), device=device)

    def step() -> Any:
        optimiser.zero_grad()
        loss = nn.functional.cross_entropy(net(images), classes)
        loss.backward()
        optimiser.step()
        return loss.item()

    return step


def dcgan(library: Any, device: str, batch: int, width: int, _pixels: int) -> Step:
    nn, widths = library.nn, [width << level for level in range(4)]
    up, down = [], []
    for inputs, outputs in zip([100, *widths[:0:-1]], widths[::-1], strict=True):
        window = (4, 2, 1) if up else (4, 1, 0)
        up += [nn.ConvTranspose2d(inputs, outputs, *window), nn.BatchNorm2d(outputs), nn.ReLU(True)]
    for inputs, outputs in zip([3, *widths[:-1]], widths, strict=True):
        norm = nn.BatchNorm2d(outputs) if down else nn.Identity()
        down += [nn.Conv2d(inputs, outputs, 4, 2, 1), norm, nn.LeakyReLU(0.2, True)]
    forger = nn.Sequential(*up, nn.ConvTranspose2d(width, 3, 4, 2, 1), nn.Tanh()).to(device)
    judge = nn.Sequential(*down, nn.Conv2d(widths[-1], 1, 4), nn.Sigmoid()).to(device)
    of_forger, of_judge = (
        library.optim.Adam(net.parameters(), 2e-4, (0.5, 0.999)) for net in (forger, judge)
    )
    real = library.randn(batch, 3, 64, 64, device=device)

    def verdict(images: Any, label: int) -> Any:
        scores = judge(images)
        loss = nn.functional.binary_cross_entropy(scores, library.full_like(scores, label))
        loss.backward()
        return loss.item()

    def step() -> Any:
        fake = forger(library.randn(batch, 100, 1, 1, device=device))
        of_judge.zero_grad()
        verdict(real, 1)
        verdict(fake.detach(), 0)
        of_judge.step()
        of_forger.zero_grad()
        judge.requires_grad_(False)
        loss = verdict(fake, 1)
        judge.requires_grad_(True)
        of_forger.step()
        return loss

    return step


def training(lua: luatorch.Runtime, device: str, sizes: tuple[int, int, int], wait: Step) -> None:
    models, rows = lua.eval("dofile(...)", str(HERE / "gpu_models.lua")), []
    for build in (resnet50, dcgan):
        steps = [models[build.__name__](*sizes), build(luatorch, "cuda", *sizes)]
        *ours, theirs = seconds([*steps, build(torch, device, *sizes)], 20, wait)
        ratios = [
            statistics.median(b / a for a, b in zip(own, theirs, strict=True)) for own in ours
        ]
        shown = [f"{1e3 * statistics.median(own):.1f}" for own in (*ours, theirs)]
        rows.append([build.__name__, *shown, *(f"{ratio:.2f}" for ratio in ratios)])
        del steps
        lua.execute("collectgarbage()")
    times = [f"{who}, ms" for who in ("Lua", "Python", "PyTorch")]
    print_table([f"Step, batch {sizes[0]}", *times, "Lua's speed", "Python's speed"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--simulate", action="store_true", help="small networks, on the CPU")
    parser.add_argument("--batch", type=int, help="64 by default, which needs about 24 GB")
    options = parser.parse_args()
    lua = luatorch.Runtime(cuda="simulate" if options.simulate else "gpu")
    try:
        lua.require("cunn")
    except luatorch.LuaError as error:
        raise SystemExit(str(error).splitlines()[0]) from None
    device, cutorch = "cpu" if options.simulate else "cuda", lua.require("cutorch")
    cutorch["configure"]("benchmark", True)  # which PyTorch's side shares, like TF32
    print(f"{luatorch.cuda.get_device_name()}, PyTorch {torch.__version__}\n")
    call_costs(lua, device, luatorch.cuda.synchronize)
    sizes = (options.batch or 2, 4, 32) if options.simulate else (options.batch or 64, 64, 224)
    training(lua, device, sizes, luatorch.cuda.synchronize)
    if fallbacks := luatorch.cuda.host_fallbacks():
        raise SystemExit(f"these ran on the host: {fallbacks}")


if __name__ == "__main__":
    main()
