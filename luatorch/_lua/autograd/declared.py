"""A Variable's methods and functions: one for each op that is declared as differentiable.

The wrappers that choose among an op's forms for tensors do so for Variables. They hand each
parameter's value to Python, and the parameter's kind says what becomes of it.
"""

from collections.abc import Callable
from typing import Any

from luatorch._autograd.graph import tracks
from luatorch._lua.autograd import ops
from luatorch._lua.autograd.variable import Variable, plain, tensor_of, variable_of
from luatorch._lua.errors import PlainError
from luatorch._lua.wrappers import Place, Wrapper
from luatorch._native.elements import DOUBLE
from luatorch._ops import TABLES
from luatorch._ops.declare import Op
from luatorch._ops.forms import Form, Parameter, Style
from luatorch._tensor import Tensor

CLASS_NAME = "torch.autograd.Variable"
OPS = {name: op for table in TABLES for name, op in table.items() if op.differentiable}


class _VariableWrapper(Wrapper):
    """A result must be a Variable, and an operand may also be a tensor."""

    def test(self, parameter: Parameter, position: int) -> str:
        slot = self.slots[position]
        if parameter.kind == "tensors":
            return f"type({slot}) == 'table' and not metatable({slot})"
        if parameter.kind not in ("Tensor", "AnyTensor"):
            return super().test(parameter, position)
        variable = self.use("Variable", f"support.classes['{CLASS_NAME}']")
        tensor = "" if parameter.role else f" or {self.use('AnyTensor')}[metatable({slot})]"
        return f"(metatable({slot}) == {variable}{tensor})"

    def body(self, number: int, form: Form, present: list[Parameter]) -> list[str]:
        given = dict(zip((parameter.name for parameter in present), self.slots, strict=False))
        if present[-1].kind in ("sizes", "integers"):
            given[present[-1].name] = f"{self.use('unpacked')}()"
        defaults = {"last": "nil", "None": "nil", **given}
        values = [
            given.get(p.name) or defaults.get(str(p.default), str(p.default))
            for p in form.parameters
        ]
        return [f"return {self.use('keep_frame')}(python({number}, {', '.join(values)}))"]


def _index(parameter: Parameter, value: Any) -> int | None:
    """A default below 1 leaves the choice to the op."""
    if value is None:
        return -1  # the last
    if value >= 1:
        return int(value) - 1
    if str(value) != parameter.default:
        raise PlainError(f"out of range: {parameter.name} counts from 1, got {value}")
    return None


def _operand(value: Any, out: Variable | None) -> Any:
    if not isinstance(x := tensor_of(value), Tensor):
        raise PlainError("expected a list of Variables or tensors")
    # A rule may need the values that the result is about to replace.
    return out._tensor._apart(x) if out is not None and tracks(out._tensor, x) else x


def _argument(parameter: Parameter, value: Any, earlier: list[Any], out: Any) -> Any:
    match parameter.kind:
        case "Tensor" | "AnyTensor":
            return _operand(value, out)
        case "tensors":
            return [_operand(item, out) for item in value]
        case "LongTensor":
            return ops.from_zero(value)
        case "ByteTensor":
            return ops.mask_for(earlier[0], value.clone())
        case "index":
            return _index(parameter, value)
        case "long" | "int":
            return int(value)
        case "sizes" | "integers":
            return list(map(int, value))
    return value


def _require_dimension(dim: int | None, arguments: list[Any]) -> None:
    count = next(x for x in arguments if isinstance(x, Tensor)).ndim
    if dim is not None and dim >= count:
        raise PlainError(f"dimension {dim + 1} out of range of {count}D tensor")


def _delivered(result: Tensor, out: Variable | None) -> Variable:
    if out is None:
        return variable_of(result)
    if out._tensor._shape == (result._shape or (1,)):
        out._tensor.copy_(result)
    else:
        out._tensor = variable_of(result)._tensor
    return out


def _runner(op: Op, form: Form) -> Callable[..., Any]:
    """Takes a value for each parameter of the form, with None for a result that is to be new."""
    # A result that is named `x` is the receiver, which the op reads too.
    is_input = [not p.role or (p.role, p.name) == ("!", "x") for p in form.parameters]
    inputs = [p for p, taken in zip(form.parameters, is_input, strict=True) if taken]
    dim_at = next((i for i, p in enumerate(inputs) if p.name == "dim" and op.name != "cat"), None)
    compute = ops.implementation(op, bool(inputs[0].role), dim_at is not None)

    def run(*values: Any) -> Any:
        given = [value for value, taken in zip(values, is_input, strict=True) if taken]
        results = (value for value, taken in zip(values, is_input, strict=True) if not taken)
        out, indices = next(results, None), next(results, None)
        arguments: list[Any] = []
        for parameter, value in zip(inputs, given, strict=True):
            arguments.append(_argument(parameter, value, arguments, out))
        if dim_at is not None:
            _require_dimension(arguments[dim_at], arguments)
        result = compute(*arguments)
        if isinstance(result, list):
            return [variable_of(piece) for piece in result]
        if isinstance(result, tuple):
            places = result[1] + 1
            places = places if indices is None else indices.resize_(places._shape).copy_(places)
            return _delivered(result[0], out), plain(places)
        if out is None and result is arguments[0] and isinstance(given[0], Variable):
            return given[0]
        return _delivered(result, out)

    return run


def generate(style: Style, name: str) -> tuple[str, Callable[..., Any]]:
    """The source of an op's wrapper, and the function that it calls."""
    op = OPS[name]
    runners = [_runner(op, form) for form in op.forms(style)]
    source = _VariableWrapper(op, style, DOUBLE, Place()).source()
    return source.replace("DoubleTensor", "Variable"), lambda n, *values: runners[n](*values)


def names(style: Style) -> str:
    return " ".join(name for name, op in OPS.items() if style in op.styles)
