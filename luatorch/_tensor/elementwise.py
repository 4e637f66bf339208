"""Turns each elementwise declaration into Python functions, methods and in-place methods."""

from collections.abc import Callable, Sequence
from typing import Any

from luatorch._autograd.graph import make_node, tracks
from luatorch._native.elements import FLOATS
from luatorch._native.library import kernels
from luatorch._ops import elementwise as declarations
from luatorch._ops.declare import Op, Python
from luatorch._tensor import direct, dtypes
from luatorch._tensor.conversion import constant, fitting, operand, together
from luatorch._tensor.dtypes import DType, boolean
from luatorch._tensor.export import copy_back, function, method, public, require_fit
from luatorch._tensor.shapes import broadcast
from luatorch._tensor.tensor import Tensor

_FLOATS = frozenset(dtypes.NATIVE_FLOATS)
_INTEGERS = frozenset(dtype for dtype in dtypes.BY_CODE if not dtype.is_floating_point)
# For each kind of op, the types that its kernels take as they are.
_DIRECT = {
    "numbers": _FLOATS | _INTEGERS | {boolean},
    "limits": _FLOATS | _INTEGERS | {boolean},
    "signed": _FLOATS | _INTEGERS,
    "integers": _INTEGERS | {boolean},
    "floats": _FLOATS,
    "fractions": _FLOATS,
}
_RULE_ARGUMENTS = {"x": 0, "y": 1, "z": 2, "out": -1}
_NODE_NAMES = {"true_divide": "Div", "_trunc_divide": "Div", "clamp_min": "ClampMin"}


def _needs(rule: Callable[..., Any]) -> list[int]:
    code = rule.__code__
    return [_RULE_ARGUMENTS[name] for name in code.co_varnames[1 : code.co_argcount]]


def _scaled(rule: Callable[..., Any], scale: float) -> Callable[..., Any]:
    return lambda gradient, *values: rule(gradient * scale, *values)


def _integer_multiple(value: Any, scale: Any, dtype: DType) -> Tensor:
    """A kernel would take the scale as a double, and round it."""
    if isinstance(scale := fitting(scale, dtype), float):
        raise RuntimeError(
            "For integral input tensors, argument alpha must not be a floating point number."
        )
    return (value if isinstance(value, Tensor) else constant(value, dtype)) * constant(scale, dtype)


class Elementwise:
    """One op. If its kernel takes a scale, that multiplies the term of the later operands."""

    def __init__(self, op: Op, python: Python) -> None:
        forms = op.forms("function")
        form = next(f for f in forms if all(p.is_object or p.name == "scale" for p in f.given))
        self.name = python.names[0]
        self.arity = sum(p.is_object and not p.role for p in form.given)
        self.scaled = any(p.name == "scale" for p in form.given)
        self._node_name = _NODE_NAMES.get(self.name, self.name.title().replace("_", ""))
        self._compares = form.results[0].kind == "ByteTensor"
        self._kernel = getattr(kernels, str(form.target))
        self._number_kernel: Any = getattr(kernels, f"{form.target}_scalar", None)
        self._kind = python.operands or ("floats" if op.types == FLOATS else "numbers")
        self._direct = _DIRECT[self._kind]
        self._rules = [(rule, _needs(rule)) for rule in python.gradient]

    def straight(self, general: Callable[..., Any]) -> Callable[..., Any]:
        """`general`, a function of the op's one or two operands, with a short way for floats."""
        name, rules, types = self._node_name, self._rules, self._direct & _FLOATS
        if self._compares or not types:
            return general
        if self.arity == 1:
            return direct.unary(name, rules, types, self._kernel, general)
        both = self._kernel, None if self._kind == "limits" else self._number_kernel
        return direct.binary(name, rules, types, both, self.scaled, general)

    def apply(self, operands: Sequence[Any], scale: Any = 1, in_place: bool = False) -> Tensor:
        x = operands[0]
        if isinstance(x, Tensor) and x.dtype in self._direct:
            dtype = x.dtype
            for other in operands[1:]:
                if not (
                    other.dtype is dtype if type(other) is Tensor else self._fits(other, dtype)
                ):
                    break
            else:
                return (self._update if in_place else self._compute)(operands, scale)
        return self._convert_and_apply(operands, scale, in_place)

    def write_into(self, out: Any, *operands: Any) -> bool:
        """Computes straight into `out`, if it and the operands are floats of one type and shape."""
        if len(operands) != self.arity or self._compares or tracks(out, *operands):
            return False
        if (
            not all(
                isinstance(value, Tensor)
                and value.dtype is out.dtype
                and value._shape == out._shape
                for value in (out, *operands)
            )
            or out.dtype not in self._direct & _FLOATS
        ):
            return False
        out._before_write()
        self._run(out, [out._apart(value) for value in operands], None, 1)
        out._count_write()
        return True

    def _fits(self, value: Any, dtype: DType) -> bool:
        """Whether a kernel takes the value as it is. A number reaches it as a double."""
        if isinstance(value, Tensor):
            return value.dtype is dtype
        if self._kind == "limits" and type(value) is int:
            fitting(value, dtype)
        if self._number_kernel is None:
            return False
        if dtype.is_floating_point:
            return type(value) is float or type(value) is int
        return type(value) is int and dtype is not boolean and abs(value) < 2**31

    def _convert_and_apply(self, given: Sequence[Any], scale: Any, in_place: bool) -> Tensor:
        operands = [operand(value, self.name) for value in given]
        x, dtype = operands[0], dtypes.result_type(*operands)
        if self._kind == "fractions" and not dtype.is_floating_point:
            same: Tensor = x if in_place else x.clone()
            return same
        if self._kind == "floats":
            dtype = dtypes.floating(dtype)
        working = dtypes.computed_as(dtype)
        if working not in self._direct:
            hint = " Use the `^` or `~` operator for masks." if dtype is boolean else ""
            raise NotImplementedError(
                f"\"{self.name}\" not implemented for '{dtype._title}'.{hint}"
            )
        for position, value in enumerate(operands):
            if isinstance(value, Tensor):
                operands[position] = value.to(working)
            elif position == 0 or not self._fits(value, working):
                operands[position] = constant(value, working)
        if in_place and operands[0] is x:
            return self._update(operands, scale)
        result = self._compute(operands, scale)
        result = result if self._compares else result.to(dtype)
        return copy_back(x, result) if in_place else result

    def _run(self, out: Tensor, operands: Sequence[Any], shape: Any, scale: Any) -> None:
        """`shape` is what the operands must be broadcast to, or None if they all have it."""
        x = operands[0]
        if (scale != 1 or type(scale) is float) and not x.dtype.is_floating_point:
            operands, scale = [x, _integer_multiple(operands[1], scale, x.dtype), *operands[2:]], 1
            shape = shape or x._shape
        y = operands[-1]
        if isinstance(y, Tensor) and (x._device != y._device or len(operands) > 2):
            x, *_, y = operands = together(*operands)
        if shape is not None:
            if self._number_kernel and y._scalar and y.dtype.is_floating_point and not y._device:
                y = y.item()
            else:
                operands = [tensor._stretched(shape) for tensor in operands]
        if not isinstance(y, Tensor):
            self._number_kernel(out, x, y * scale)
        elif not self.scaled:
            self._kernel(out, *operands)
        else:
            self._kernel(out, operands[0], scale, *operands[1:])
        if x.dtype is boolean and not self._compares:
            kernels.ne_scalar(out, out, 0)

    @staticmethod
    def _common_shape(operands: Sequence[Any]) -> tuple[int, ...] | None:
        if len(operands) == 1 or not isinstance(operands[1], Tensor):
            return None
        shape, agree = operands[0]._shape, True
        for other in operands[1:]:
            if (sizes := other._shape) != shape:
                shape, agree = broadcast(shape, sizes), False
        return None if agree else shape

    def _compute(self, operands: Sequence[Any], scale: Any) -> Tensor:
        x, shape = operands[0], self._common_shape(operands)
        out = Tensor._blank(boolean if self._compares else x.dtype, x._scalar and not shape)
        self._run(out, operands, shape, scale)
        if self._rules and tracks(*operands):
            inputs = self._inputs(operands, (*operands, out), scale)
            out._attach(make_node(self._node_name, out, inputs))
        return out

    def _update(self, operands: Sequence[Any], scale: Any) -> Tensor:
        x: Tensor = operands[0]
        if self._compares:
            return copy_back(x, self._compute(operands, scale))
        if (shape := self._common_shape(operands)) is not None:
            require_fit(x, shape, x.dtype)
        tracked = x._before_write(*operands[1:])
        operands = [x, *[x._apart(value) for value in operands[1:]]]
        values = [*operands, x]
        if tracked and any(
            0 in needs and tracks(value)
            for value, (_, needs) in zip(operands, self._rules, strict=True)
        ):
            values[0] = x.clone()
        self._run(x, operands, shape, scale)
        x._count_write()
        if tracked:
            x._rewrite(make_node(self._node_name, x, self._inputs(operands, values, scale)))
        return x

    def _inputs(self, operands: Sequence[Any], values: Sequence[Any], scale: Any) -> list[Any]:
        inputs: list[Any] = []
        for value, (rule, needs) in zip(operands, self._rules, strict=True):
            if inputs and scale != 1:
                rule = _scaled(rule, scale)
            inputs.append((value, rule, *[values[position] for position in needs]))
        return inputs


def _signature(op: Elementwise, in_place: bool) -> Callable[..., Tensor]:
    """A function with the parameter names that PyTorch gives an op of this kind."""
    apply = op.apply

    def general(*operands: Any) -> Tensor:
        return apply(operands, 1, in_place)

    usual: Callable[..., Tensor] = general if in_place or op.arity > 2 else op.straight(general)

    def unary(x: Tensor) -> Tensor:
        return usual(x)

    def binary(x: Tensor, other: Any = None, **named: Any) -> Tensor:
        if not named:
            return usual(x, other)
        if named.keys() - {_SECOND_NAMES.get(op.name)}:
            raise TypeError(f"{op.name}() got unexpected keyword arguments: {', '.join(named)}")
        return usual(x, *named.values())

    # Old code gives the scale second, as Torch7 does.
    def scaled(x: Tensor, other: Any, last: Any = None, *, alpha: Any = 1) -> Tensor:
        if last is not None:
            alpha, other = other, last
        return (
            usual(x, other)
            if type(alpha) is int and alpha == 1
            else apply((x, other), alpha, in_place)
        )

    def ternary(
        x: Tensor, tensor1: Any, tensor2: Any, last: Any = None, *, value: Any = 1
    ) -> Tensor:
        if last is not None:
            value, tensor1, tensor2 = tensor1, tensor2, last
        return apply((x, tensor1, tensor2), value, in_place)

    shapes: list[Callable[..., Tensor]] = [unary, scaled if op.scaled else binary, ternary]
    return shapes[op.arity - 1]


_SECOND_NAMES = {"pow": "exponent", "clamp_min": "min", "clamp_max": "max"}
OPS: dict[str, Elementwise] = {}


def _install(op: Op, python: Python) -> None:
    elementwise = OPS[python.names[0]] = Elementwise(op, python)
    plain, in_place = _signature(elementwise, False), _signature(elementwise, True)
    plain.__doc__ = in_place.__doc__ = op.doc
    vars(plain)["write_into"] = elementwise.write_into
    function(*python.names)(method(*python.names)(plain))
    public(*[f"{name}_" for name in python.names])(in_place)


for _table in (declarations.ops, declarations.comparisons, declarations.python_only):
    for _op in _table.values():
        if _op.python:
            _install(_op, _op.python)
