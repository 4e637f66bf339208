"""The work of workloads.lua, written as a PyTorch user would (eager mode, CPU).

usage: python workloads.py torch|luatorch NAME...    see timing.py
"""

import importlib
import itertools
import sys

from timing import serve

torch = importlib.import_module(sys.argv[1])
nn = importlib.import_module(sys.argv[1] + ".nn")


def trainer(net, batch, classes, adam=False):
    target = torch.randint(classes, (len(batch),))
    optimizer = torch.optim.SGD(net.parameters(), lr=1e-3, momentum=0.9)
    if adam:
        optimizer = torch.optim.Adam(net.parameters())

    def step():
        optimizer.zero_grad()
        nn.functional.cross_entropy(net(batch), target).backward()
        optimizer.step()

    return step


def train_mlp():
    net = nn.Sequential(
        nn.Linear(784, 256), nn.ReLU(), nn.Linear(256, 128), nn.ReLU(), nn.Linear(128, 10)
    )
    return trainer(net, torch.randn(64, 784), 10)


def train_lenet():
    net = nn.Sequential(
        nn.Conv2d(1, 16, 5),
        nn.ReLU(),
        nn.MaxPool2d(2),
        nn.Conv2d(16, 32, 5),
        nn.ReLU(),
        nn.MaxPool2d(2),
        nn.Flatten(),
        nn.Linear(512, 128),
        nn.ReLU(),
        nn.Linear(128, 10),
    )
    return trainer(net, torch.randn(64, 1, 28, 28), 10)


def conv_bn(source, width, kernel, stride):
    return [
        nn.Conv2d(source, width, kernel, stride, kernel // 2, bias=False),
        nn.BatchNorm2d(width),
    ]


class Block(nn.Module):
    def __init__(self, source, width):
        super().__init__()
        stride = width // source
        self.body = nn.Sequential(
            *conv_bn(source, width, 3, stride), nn.ReLU(True), *conv_bn(width, width, 3, 1)
        )
        self.skip = (
            nn.Identity() if stride == 1 else nn.Sequential(*conv_bn(source, width, 1, stride))
        )

    def forward(self, x):
        return torch.relu_(self.body(x) + self.skip(x))


def train_resnet20():
    widths = [16, 16, 16, 16, 32, 32, 32, 64, 64, 64]
    blocks = [Block(a, b) for a, b in itertools.pairwise(widths)]
    net = nn.Sequential(
        *conv_bn(3, 16, 3, 1),
        nn.ReLU(True),
        *blocks,
        nn.AvgPool2d(8),
        nn.Flatten(),
        nn.Linear(64, 10),
    )
    return trainer(net, torch.randn(32, 3, 32, 32), 10)


def train_lstm():
    cell = nn.LSTMCell(128, 128)
    batch, target = torch.randn(32, 50, 128), torch.randn(50, 128)
    optimizer = torch.optim.Adam(cell.parameters())

    def step():
        optimizer.zero_grad()
        state = None
        for frame in batch:
            state = cell(frame, state)
        nn.functional.mse_loss(state[0], target).backward()
        optimizer.step()

    return step


def train_online():
    net = nn.Sequential(nn.Linear(8, 20), nn.Tanh(), nn.Linear(20, 1))
    inputs, targets = torch.randn(100, 8), torch.randn(100, 1)
    optimizer = torch.optim.SGD(net.parameters(), lr=0.01)

    def epoch():
        for x, y in zip(inputs, targets, strict=True):
            optimizer.zero_grad()
            nn.functional.mse_loss(net(x), y).backward()
            optimizer.step()

    return epoch


def infer_vgg():
    layers = []
    for a, b in [(3, 64), (64, 128), (128, 256)]:
        layers += [
            nn.Conv2d(a, b, 3, padding=1),
            nn.ReLU(True),
            nn.Conv2d(b, b, 3, padding=1),
            nn.ReLU(True),
            nn.MaxPool2d(2),
        ]
    net, batch = nn.Sequential(*layers).eval(), torch.randn(1, 3, 128, 128)
    return torch.no_grad()(lambda: net(batch).mean())


def train_example():
    net = nn.Sequential(
        nn.Conv2d(1, 16, 5, padding=2),
        nn.ReLU(True),
        nn.MaxPool2d(2),
        nn.Conv2d(16, 32, 5, padding=2),
        nn.ReLU(True),
        nn.MaxPool2d(2),
        nn.Flatten(),
        nn.Linear(1568, 128),
        nn.ReLU(True),
        nn.Linear(128, 10),
    )
    return trainer(net, torch.randn(64, 1, 28, 28), 10, adam=True)


def train_odd():
    net = nn.Sequential(
        nn.Conv2d(3, 19, 7, 2, 3),
        nn.Tanh(),
        nn.MaxPool2d(3, 2),
        nn.Conv2d(19, 37, 3, padding=1),
        nn.BatchNorm2d(37),
        nn.ReLU(),
        nn.Conv2d(37, 11, 1),
        nn.Flatten(),
        nn.Linear(11 * 16 * 13, 7),
    )
    return trainer(net, torch.randn(13, 3, 67, 53), 7)


def train_dcgan():
    net = nn.Sequential(
        nn.ConvTranspose2d(128, 64, 4, 2, 1),
        nn.ReLU(True),
        nn.Conv2d(64, 128, 4, 2, 1),
        nn.LeakyReLU(0.2, True),
        nn.Conv2d(128, 256, 4, 2, 1),
        nn.Flatten(),
        nn.Linear(4096, 2),
    )
    return trainer(net, torch.randn(16, 128, 8, 8), 2)


def train_deep():
    net = nn.Sequential(
        nn.Conv2d(512, 512, 3, 1, 1),
        nn.ReLU(True),
        nn.MaxPool2d(2),
        nn.Conv2d(512, 2048, 1),
        nn.ReLU(True),
        nn.AvgPool2d(7),
        nn.Flatten(),
        nn.Linear(2048, 10),
    )
    return trainer(net, torch.randn(4, 512, 14, 14), 10)


def expression_loop(a, b, out):
    for _ in range(100):
        (a + b) * 2 - a


def kernel(rows, cols, run):
    def setup():
        a, b, out = torch.randn(rows, cols), torch.randn(rows, cols), torch.empty(rows, cols)
        return lambda: run(a, b, out)

    return setup


def tiny(run, tracked=False):
    def setup():
        x, y = (torch.randn(4, 4, requires_grad=tracked) for _ in range(2))

        def thousand():
            for _ in range(1000):
                run(x, y)

        return thousand

    return setup


MODELS = (train_mlp, train_lenet, train_resnet20, train_lstm, train_online, infer_vgg)
WORKLOADS = {
    f.__name__: f for f in (*MODELS, train_example, train_odd, train_dcgan, train_deep)
} | {
    "train_odd_double": train_odd,
    "op_gemm": kernel(1024, 1024, lambda a, b, out: torch.mm(a, b, out=out)),
    "op_add": kernel(2048, 2048, lambda a, b, out: torch.add(a, b, out=out)),
    "op_expression": kernel(512, 512, lambda a, b, out: (a + b) * 2 - a),
    "op_expression_loop": kernel(512, 512, expression_loop),
    "op_tanh": kernel(1024, 1024, lambda a, b, out: torch.tanh(a, out=out)),
    "op_exp": kernel(1024, 1024, lambda a, b, out: torch.exp(a, out=out)),
    "op_sum_rows": kernel(2048, 2048, lambda a, b, out: a.sum(0)),
    "op_argmax": kernel(2048, 2048, lambda a, b, out: a.max(1)),
    "op_transpose": kernel(2048, 2048, lambda a, b, out: out.copy_(a.t())),
    "op_sort": kernel(256, 1024, lambda a, b, out: a.sort(1)),
    "op_normal": kernel(1024, 1024, lambda a, b, out: a.normal_()),
    "op_gemm_odd_double": kernel(301, 777, lambda a, b, out: a @ b.t()),
    "op_exp_double": kernel(1001, 1003, lambda a, b, out: torch.exp(a, out=out)),
    "py_add": tiny(lambda x, y: x + y),
    "py_view": tiny(lambda x, y: x.view(16)),
    "py_tracked_mul": tiny(lambda x, y: x * y, tracked=True),
    "py_backward": tiny(lambda x, y: (x * y).sum().backward(), tracked=True),
}


def set_up(name):
    torch.set_default_dtype(torch.float64 if "double" in name else torch.float32)
    return WORKLOADS[name]()


if __name__ == "__main__":
    serve(set_up, sys.argv[2:])
