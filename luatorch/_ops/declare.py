"""Op declarations, and the tables of name -> op that hold them."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypeVar

from luatorch._native.elements import NUMERIC, ElementType
from luatorch._ops.forms import Form, Style, parse

Function = TypeVar("Function", bound=Callable[..., Any])


Operands = Literal["numbers", "limits", "signed", "integers", "floats", "fractions"]


class Python:
    """Offers an elementwise op in Python, as functions, methods and in-place methods.

    `names` are separated by spaces. `gradient` has a rule for each operand: a function of the
    result's gradient `g`, and of whichever it names of the operands `x`, `y`, `z` and the result
    `out`. Only those are kept for backward. `y` may be a number.

    `operands` says what the op does with types that are not floating-point: "numbers" takes all,
    "limits" also refuses a number that the type cannot hold, "signed" refuses booleans, "integers"
    takes nothing else, "floats" converts them, and "fractions" leaves them as they are. The
    default follows from the op's `types`.
    """

    def __init__(
        self, names: str, *gradient: Callable[..., Any], operands: Operands | None = None
    ) -> None:
        self.names = names.split()
        self.gradient = gradient
        self.operands = operands


@dataclass
class Op:
    name: str
    doc: str
    notation: tuple[str, ...]
    types: Sequence[ElementType]
    styles: tuple[Style, ...]
    in_place: bool
    differentiable: bool
    implementation: Callable[..., Any] | None = None
    python: Python | None = None

    @functools.cached_property
    def _forms(self) -> list[Form]:
        return [parse(text) for text in self.notation]

    def forms(self, style: Style) -> list[Form]:
        """The overloads of the function or the method, in the order in which they are tried."""
        chosen = [form for form in self._forms if form.only in (None, style)]
        return [form.as_called(style, self.in_place) for form in chosen]

    def expected(self, style: Style, element: ElementType) -> str:
        return " | ".join(form.describe(element) for form in self.forms(style))


class OpTable(dict[str, Op]):
    """A family of ops. The keywords are defaults, which each declaration may override.

    `styles` says whether an op is a function (`torch.f(x)`), a method (`x:f()`) or both.
    With `in_place`, the method's receiver is its result. With `differentiable`, Variables in Lua
    have the op too, by way of Python's op of the same name.
    """

    def __init__(
        self,
        title: str,
        *,
        owner: str = "Tensor",
        types: Sequence[ElementType] = NUMERIC,
        styles: tuple[Style, ...] = ("function", "method"),
        in_place: bool = False,
        differentiable: bool = False,
    ) -> None:
        super().__init__()
        self.title = title
        self.owner = owner
        self._defaults: dict[str, Any] = {
            "types": types,
            "styles": styles,
            "in_place": in_place,
            "differentiable": differentiable,
        }

    def declare(self, name: str, doc: str, *forms: str, **options: Any) -> Op:
        if name in self:
            raise ValueError(f"{name} is declared twice")
        self[name] = Op(name, doc, forms, **(self._defaults | options))
        return self[name]

    def python(self, name: str, *forms: str, **options: Any) -> Callable[[Function], Function]:
        """Declares an op that the decorated function computes; its docstring is the help text.

        The function gets the parameters that it names, tensors and storages as NumPy views.
        It returns an array for each of the form's results, or plain values if there are none.
        """

        def decorate(function: Function) -> Function:
            self.declare(name, function.__doc__ or "", *forms, implementation=function, **options)
            return function

        return decorate
