"""Generates the Lua function for one op and element type.

It is straight-line code that LuaJIT compiles: a test for each way to pass the arguments, and a
direct call of the kernel. lua/luatorch/ffi/support.lua has the helpers that it uses.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from luatorch._native.elements import ElementType
from luatorch._native.library import signature
from luatorch._ops.declare import Op
from luatorch._ops.forms import NUMBERS, Form, Parameter, Style

# Kinds that take all the remaining arguments.
_VARIADIC = ("sizes", "integers", "rest")
# Kinds whose test is a helper that packs them for a kernel, or gives nil.
_PACKED = ("sizes", "integers", "shape", "tensors")


class Place(NamedTuple):
    """Whether a class is a Cuda one, and whether its twin on the other side may stand for it."""

    cuda: bool = False
    lenient: bool = False

    def class_name(self, host_name: str) -> str:
        return f"Cuda{host_name.removeprefix('Float')}" if self.cuda else host_name


def _variants(form: Form) -> Iterator[list[Parameter]]:
    """Each choice of optional parameters, in the order in which Torch7 tries them."""
    optional = [parameter for parameter in form.given if parameter.optional]
    for bits in range(1 << len(optional)):
        absent = [parameter for i, parameter in enumerate(optional) if not bits >> i & 1]
        yield [parameter for parameter in form.given if parameter not in absent]


def _is_variadic(present: list[Parameter]) -> bool:
    return bool(present) and present[-1].kind in _VARIADIC


class Wrapper:
    def __init__(self, op: Op, style: Style, element: ElementType, place: Place) -> None:
        self.op, self.style, self.element, self.place = op, style, element, place
        self.upvalues: dict[str, str] = {}
        forms = enumerate(op.forms(style))
        self.variants = [(n, form, present) for n, form in forms for present in _variants(form)]
        self.widest = max(len(present) for _, _, present in self.variants)
        self.slots = [f"a{i + 1}" for i in range(self.widest + 1)]
        if any(_is_variadic(present) for _, _, present in self.variants):
            self.slots.append("...")

    def use(self, name: str, value: str | None = None) -> str:
        """Binds a helper, or the given expression, once, outside the function."""
        self.upvalues[name] = value or f"support.{name}"
        return name

    def class_name(self, parameter: Parameter) -> str:
        name = parameter.class_name(self.element)
        on_host = parameter.kind in ("LongStorage", "Generator")
        return name if on_host else self.place.class_name(name)

    def class_test(self, parameter: Parameter, slot: str) -> str:
        name = self.class_name(parameter)
        # Indices, masks and probabilities may be on the host.
        foreign = name.startswith("Cuda") and parameter.kind not in ("Tensor", "Storage")
        foreign = foreign and not parameter.role
        if foreign or self.place.lenient:
            table = "either" if foreign else "accepts"
            classes = self.use(f"{table}{name}", f"support.{table}['torch.{name}']")
            return f"{classes}[metatable({slot})]"
        return f"metatable({slot}) == " + self.use(name, f"support.classes['torch.{name}']")

    def test(self, parameter: Parameter, position: int) -> str:
        kind, slot = parameter.kind, self.slots[position]
        if kind in ("any", "rest"):
            return "true"
        if kind in NUMBERS:
            return f"type({slot}) == 'number'"
        if kind in ("boolean", "string", "function", "table"):
            return f"type({slot}) == '{kind}'"
        if "|" in kind:
            return "(" + " or ".join(f"{slot} == '{flag}'" for flag in kind.split("|")) + ")"
        if kind in _VARIADIC:
            return f"{self.use(kind)}({', '.join(self.slots[position:])})"
        if kind == "shape":
            return f"{self.use(kind)}({slot})"
        if kind == "tensors":
            name = self.place.class_name(f"{self.element.name}Tensor")
            classes = self.use(f"accepts{name}", f"support.accepts['torch.{name}']")
            return f"{self.use(kind)}({slot}, {classes})"
        if kind.startswith("Any"):
            return f"{self.use(kind)}[metatable({slot})]"
        test = self.class_test(parameter, slot)
        return (
            f"{test} and {self.use('dim')}({slot}) == {parameter.dims}" if parameter.dims else test
        )

    def values(self, form: Form, present: list[Parameter]) -> tuple[list[str], dict[str, str]]:
        """Statements that make the missing results, and an expression for each parameter."""
        statements, values = [], {}
        for position, parameter in enumerate(present):
            values[parameter.name] = self.slots[position]
            if parameter.kind == "rest":
                values[parameter.name] = ", ".join(self.slots[position:])
            elif parameter.kind in _PACKED and self.is_native(form):
                values[parameter.name] = f"{self.use('packed')}.{parameter.kind}"
            elif parameter.kind in _VARIADIC:
                values[parameter.name] = f"{self.use('unpacked')}()"
        for parameter in form.parameters:
            if parameter in present:
                continue
            if parameter.role:
                name = self.class_name(parameter)
                make = self.use(f"new{name}", f"support.makers['torch.{name}']")
                statements.append(f"local {parameter.name}_ = {make}()")
                values[parameter.name] = f"{parameter.name}_"
            elif parameter.kind == "Generator":
                values[parameter.name] = f"{self.use('default_generator')}()"
            elif parameter.default == "last":
                first = next(p for p in present if p.kind == "Tensor" and not p.role)
                values[parameter.name] = f"{self.use('dim')}({values[first.name]})"
            elif "|" in parameter.kind:
                values[parameter.name] = f"'{parameter.default}'"
            else:
                values[parameter.name] = values.get(str(parameter.default), str(parameter.default))
        return statements, values

    @staticmethod
    def is_native(form: Form) -> bool:
        return form.target is not None and "." not in form.target

    def read_result(self, code: str) -> str:
        if code == "d":
            return f"{self.use('read_double')}(d_result, 0)"
        return "tonumber(l_result[0])" if code == "l" else f"{code}_result[0]"

    def body(self, number: int, form: Form, present: list[Parameter]) -> list[str]:
        statements, values = self.values(form, present)
        if form.target and not self.is_native(form):
            module, name = form.target.split(".")
            function = self.use(f"{module}_{name}", f"require('torch.{module}').{name}")
            arguments = [values.get(argument, argument) for argument in form.arguments]
            return [*statements, f"return {function}({', '.join(arguments)})"]
        for parameter in form.parameters:
            if parameter.kind == "index" and values[parameter.name] != "nil":
                values[parameter.name] += " - 1"
        arguments = [values.get(argument, argument) for argument in form.arguments]
        results = ", ".join(values[parameter.name] for parameter in form.results)
        if form.target is None:
            call = f"python({', '.join([str(number), *arguments])})"
            return [*statements, call, f"return {results}"] if results else [f"return {call}"]

        codes, result = signature(form.target)
        if len(codes) != len(arguments):
            raise TypeError(f"{self.op.name}: the kernel {form.target} takes {codes}")
        kernel = self.use(f"{form.target}_kernel", f"support.kernel('{form.target}')")
        if result:
            arguments.append(self.use(f"{result}_result", f"support.results.{result}"))
        statements.append(f"local status = {kernel}({', '.join(arguments)})")
        if result:
            statements.append(f"local value = {self.read_result(result)}")
        attend = f"{self.use('attend')}(status, '{self.op.name}')"
        if self.place.cuda:
            attend = (
                f"if {attend} then return {self.use('retry')}(wrapper, {', '.join(self.slots)}) end"
            )
        statements.append(f"if status ~= 0 then {attend} end")
        return [*statements, f"return {'value' if result else results}"]

    def branch(self, number: int, form: Form, present: list[Parameter]) -> list[str]:
        tests = [self.test(parameter, position) for position, parameter in enumerate(present)]
        # Torch7's methods that have no function twin ignore surplus arguments.
        surplus = self.slots[len(present) : self.widest + 1]
        if self.op.styles == ("method",):
            surplus = surplus[:-1]
        if not _is_variadic(present):
            tests = [f"{slot} == nil" for slot in surplus] + tests
        body = self.body(number, form, present)
        return [f"if {' and '.join(tests)} then", *(f"  {line}" for line in body), "end"]

    def source(self) -> str:
        lines = [line for variant in self.variants for line in self.branch(*variant)]
        slots = ", ".join(self.slots)
        expected = self.op.expected(self.style, self.element)
        if self.place.cuda:
            expected = re.sub(r"\w+Tensor", lambda name: self.place.class_name(name[0]), expected)
        retried = f"'{self.op.name}'" if self.style == "function" else "nil"
        lines.append(
            f"return {self.use('keep_frame')}("
            f"{self.use('mismatch')}(wrapper, {retried}, '{expected}', {slots}))"
        )
        return "\n".join(
            [
                "local support, python = ...",
                "local type, tonumber, metatable = type, tonumber, getmetatable",
                *(f"local {name} = {value}" for name, value in self.upvalues.items()),
                f"local function wrapper({slots})",
                *(f"  {line}" for line in lines),
                "end",
                "return wrapper",
            ]
        )


def wrapper_source(op: Op, style: Style, element: ElementType, place: Place) -> str:
    """A chunk that takes the support module and the op's Python caller, and returns the wrapper."""
    return Wrapper(op, style, element, place).source()
