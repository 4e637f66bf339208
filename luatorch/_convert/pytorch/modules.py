"""The modules that generated code makes, and the stock one that a node may be."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

from luatorch._convert.graph.nodes import Node, nodes_in
from luatorch._convert.graph.sizes import varies
from luatorch._convert.pytorch.expressions import is_default, pad_amounts, settings


@dataclass(eq=False)
class Argument:
    name: str
    value: Any
    positional: bool = False
    is_default: bool = False


@dataclass(eq=False)
class Module:
    """A stock module, a Sequential, a parameter or buffer, or one of a class of its own."""

    callee: str
    noun: str  # what to call an attribute that holds it
    arguments: list[Argument] = field(default_factory=list)
    tensors: dict[str, Node] = field(default_factory=dict)  # a parameter's own key is ""
    members: dict[str, "Module"] = field(default_factory=dict)
    frozen: bool = False
    forward: list[str] | None = None  # for a class of the file's own: the method, if it has one
    is_own: bool = False
    definition: Any = None

    def walk(self, path: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], "Module"]]:
        yield path, self
        for name, member in self.members.items():
            yield from member.walk((*path, name))

    @property
    def identity(self) -> Any:
        """Equal for two that compute the same with the same tensors."""
        arguments = tuple((argument.name, argument.value) for argument in self.arguments)
        members = tuple((name, member.identity) for name, member in self.members.items())
        return (
            self.callee,
            arguments,
            tuple(self.tensors.items()),
            members,
            tuple(self.forward or ()),
        )


def holder(node: Node) -> Module:
    """A parameter or a buffer."""
    role = node.options.get("role")
    callee = "nn.Parameter" if role in ("learnt", "frozen") else "buffer"
    sizes = [Argument("size", size, True) for size in node.shape]
    return Module(callee, node.name or "constant", sizes, {"": node}, frozen=role == "frozen")


def _module(
    node: Node, name: str, noun: str, first: dict[str, Any], tensors: dict[str, Any], **more: Any
) -> Module | None:
    """`first` are the positional arguments. None if the tensors are not the model's own."""
    tensors = {key: tensor for key, tensor in tensors.items() if tensor}
    roles = {tensor.options.get("role") for tensor in tensors.values()} - {"statistic"}
    if None in roles or len(roles) > 1 or any(nodes_in([first, more])):
        return None
    arguments = [Argument(key, value, True) for key, value in first.items()]
    arguments += [Argument(k, x, False, is_default(node.op, k, x)) for k, x in more.items()]
    return Module(f"nn.{name}", noun, arguments, tensors, frozen="frozen" in roles)


def _alike(sizes: tuple[Any, ...]) -> Any:
    return sizes[0] if len(set(sizes)) == 1 else sizes


def _conv(node: Node) -> Module | None:
    x, weight, bias = node.arguments
    name, noun = ("Conv", "conv") if node.op == "conv" else ("ConvTranspose", "deconv")
    sizes = {
        "in_channels": x.shape[1],
        "out_channels": node.shape[1],
        "kernel_size": _alike(weight.shape[2:]),
    }
    tensors = {"weight": weight, "bias": bias}
    return _module(
        node, f"{name}{x.rank - 2}d", noun, sizes, tensors, **settings(node), bias=bool(bias)
    )


def _linear(node: Node) -> Module | None:
    *_, weight, bias = node.arguments
    names = ("in_features",) if node.op == "linear" else ("in1_features", "in2_features")
    sizes = dict(zip((*names, "out_features"), (*weight.shape[1:], weight.shape[0]), strict=True))
    tensors = {"weight": weight, "bias": bias}
    return _module(node, node.op.title(), node.op, sizes, tensors, bias=bool(bias))


def _norm(node: Node) -> Module | None:
    x, *statistics, weight, bias = node.arguments
    if bool(weight) != bool(bias) or x.rank > 5 or varies(x.shape[1]):
        return None
    tensors = {"weight": weight, "bias": bias}
    tensors |= dict(zip(("running_mean", "running_var"), statistics, strict=False))
    name, options = "BatchNorm" if statistics else "InstanceNorm", settings(node)
    if bool(weight) != bool(statistics):
        options["affine"] = bool(weight)
    if statistics:
        options["track_running_stats"] = bool(statistics[0])
    name += f"{max(x.rank - 2, 1)}d"
    return _module(
        node, name, "bn" if statistics else "norm", {"channels": x.shape[1]}, tensors, **options
    )


def _embedding(node: Node) -> Module | None:
    table = node.arguments[1]
    sizes = dict(zip(("num_embeddings", "embedding_dim"), table.shape, strict=True))
    return _module(node, "Embedding", "embedding", sizes, {"weight": table}, **node.options)


def _prelu(node: Node) -> Module | None:
    slopes = node.arguments[1]
    return _module(node, "PReLU", "prelu", {"channels": slopes.shape[0]}, {"weight": slopes})


def _recurrent(node: Node) -> Module | None:
    weights, options = node.arguments[1], dict(node.options)
    cell, directions = options.pop("cell"), 1 + options["bidirectional"]
    sizes = {"input_size": weights[0][0].shape[1], "hidden_size": weights[0][1].shape[1]}
    tensors = {
        f"{name}_l{i // directions}{'_reverse' * (i % directions)}": tensor
        for i, sweep in enumerate(weights)
        for name, tensor in zip(
            ("weight_ih", "weight_hh", "bias_ih", "bias_hh"), sweep, strict=True
        )
    }
    name, more = (cell, {}) if cell.isupper() else ("RNN", {"nonlinearity": cell})
    layers = len(weights) // directions
    return _module(node, name, name.lower(), sizes, tensors, num_layers=layers, **more, **options)


def _plain(name: str, noun: str | None = None) -> Callable[[Node], Module | None]:
    """For a module that takes the function's options. `name` has a place for the dimensions."""

    def make(node: Node) -> Module | None:
        options = settings(node)
        first = {key: options.pop(key) for key in _POSITIONAL if key in options}
        return _module(node, name.format(node.rank - 2), noun or node.op, first, {}, **options)

    return make


def _pad(node: Node) -> Module | None:
    mode, amounts = node.options["mode"], pad_amounts(node)
    amounts += (0,) * (2 * (node.rank - 2) - len(amounts))
    if len(amounts) != 2 * (node.rank - 2) or node.options["value"] != 0 or node.rank > 5:
        return None
    name = {"constant": "Zero", "reflect": "Reflection", "replicate": "Replication"}[mode]
    return _module(node, f"{name}Pad{node.rank - 2}d", "pad", {"padding": _alike(amounts)}, {})


def _unflatten(node: Node) -> Module | None:
    x, sizes = node.arguments
    if x.rank != 2 or node.rank < 3 or node.shape[0] != x.shape[0]:
        return None
    return _module(node, "Unflatten", "unflatten", {"dim": 1, "sizes": sizes[1:]}, {})


def _flatten(node: Node) -> Module | None:
    start = node.arguments[1]
    return _module(node, "Flatten", "flatten", {} if start == 1 else {"start_dim": start}, {})


_POSITIONAL = ("p", "kernel_size", "output_size", "size", "negative_slope", "upscale_factor")
_ACTIVATIONS = """ReLU ReLU6 ELU Tanh Sigmoid LogSigmoid Hardtanh Threshold Softplus Softsign
    Hardshrink Softshrink Tanhshrink GLU Softmax Softmin"""
# These have tensors or a mode, and so are attributes wherever they can be.
_STATEFUL: dict[str, Callable[[Node], Module | None]] = {
    **dict.fromkeys(("conv", "conv_transpose"), _conv),
    **dict.fromkeys(("linear", "bilinear"), _linear),
    **dict.fromkeys(("batch_norm", "instance_norm"), _norm),
    **{f"dropout{tail}": _plain(f"Dropout{tail}", "dropout") for tail in ("", "2d", "3d")},
    "embedding": _embedding,
    "prelu": _prelu,
    "recurrent": _recurrent,
    "rrelu": _plain("RReLU"),
}
_STATELESS: dict[str, Callable[[Node], Module | None]] = {
    **{name.lower(): _plain(name) for name in _ACTIVATIONS.split()},
    "leaky_relu": _plain("LeakyReLU"),
    "log_softmax": _plain("LogSoftmax"),
    "max_pool": _plain("MaxPool{}d", "pool"),
    "avg_pool": _plain("AvgPool{}d", "pool"),
    "adaptive_avg_pool": _plain("AdaptiveAvgPool{}d", "pool"),
    "adaptive_max_pool": _plain("AdaptiveMaxPool{}d", "pool"),
    "local_response_norm": _plain("LocalResponseNorm", "norm"),
    "pixel_shuffle": _plain("PixelShuffle"),
    "interpolate": lambda node: _module(node, "Upsample", "upsample", {}, {}, **node.options),
    "pad": _pad,
    "flatten": _flatten,
    "reshape": _unflatten,
}


def stateful_module(node: Node) -> Module | None:
    return _STATEFUL[node.op](node) if node.op in _STATEFUL else None


def stock_module(node: Node) -> Module | None:
    """The module of torch.nn that takes one tensor and returns this one."""
    if node.dtype == object or node.op == "bilinear":
        return None
    return _STATELESS[node.op](node) if node.op in _STATELESS else stateful_module(node)
