"""Random numbers. The generators here are separate from Lua's."""

import operator
from collections.abc import Callable
from typing import Any, Self

from luatorch._autograd.graph import record_write, zero
from luatorch._native.handles import GeneratorHandle
from luatorch._native.library import kernels
from luatorch._tensor import dtypes
from luatorch._tensor.conversion import converted, put_values
from luatorch._tensor.devices import CPU, number_of
from luatorch._tensor.dtypes import DType
from luatorch._tensor.export import function, method, public
from luatorch._tensor.factories import add_like, empty, finished
from luatorch._tensor.shapes import broadcast
from luatorch._tensor.tensor import Tensor

_FIRST_SEED = 67280421310721  # what a new generator has in PyTorch


def _signed(value: int) -> int:
    return (value + 2**63) % 2**64 - 2**63


class Generator(GeneratorHandle):
    """A stream of random numbers."""

    __module__ = "luatorch"
    device = CPU

    def __new__(cls, device: Any = "cpu") -> Self:
        number_of(device)  # A GPU's numbers come from the host's generators too.
        return cls._new().manual_seed(_FIRST_SEED)

    def manual_seed(self, seed: int) -> Self:
        if not -(2**63) <= (seed := int(seed)) < 2**64:
            raise ValueError(f"a seed must fit in 64 bits, but got {seed}")
        kernels.manual_seed(self, _signed(seed))
        return self

    def seed(self) -> int:
        """Starts from a seed that the operating system picks, and returns it."""
        return int(kernels.reseed(self))

    def initial_seed(self) -> int:
        return int(kernels.initial_seed(self) % 2**64)

    def get_state(self) -> Tensor:
        state = Tensor._blank(dtypes.uint8)
        kernels.get_rng_state(self, state)
        return state

    def set_state(self, new_state: Tensor) -> Self:
        if getattr(new_state, "dtype", None) is not dtypes.uint8:
            raise TypeError("RNG state must be a torch.ByteTensor")
        kernels.set_rng_state(self, new_state)
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return Generator, (), self.get_state()

    def __setstate__(self, state: Tensor) -> None:
        self.set_state(state)


default_generator = Generator()
default_generator.seed()

function("manual_seed")(default_generator.manual_seed)
function("seed")(default_generator.seed)
function("initial_seed")(default_generator.initial_seed)
function("get_rng_state")(default_generator.get_state)
function("set_rng_state")(default_generator.set_state)


def _draw(
    x: Tensor, working: DType, kernel: Callable[..., None], generator: Any, *parameters: Any
) -> Tensor:
    """Fills `x` from a kernel that writes the type `working`."""
    x._before_write()
    target = x if x.dtype is working else Tensor._allocate(x._shape, working, x._device)
    kernel(target, generator or default_generator, *parameters)
    if target is not x:
        put_values(x, target)
    return record_write(x, "Random", (x, zero))


def _real(name: str, x: Tensor) -> DType:
    if not x.dtype.is_floating_point:
        raise NotImplementedError(f"\"{name}\" not implemented for '{x.dtype._title}'")
    return dtypes.computed_as(x.dtype)


@method()
def uniform_(x: Tensor, a: float = 0, to: float = 1, *, generator: Any = None) -> Tensor:
    """Fills `x` from the interval [a, to)."""
    if not a <= to:
        raise RuntimeError(f"uniform_ expects to return a [from, to) range, but found {a} > {to}")
    return _draw(x, _real("uniform_", x), kernels.half_open_uniform, generator, float(a), float(to))


@method()
def normal_(x: Tensor, mean: float = 0, std: float = 1, *, generator: Any = None) -> Tensor:
    """Fills `x` from a normal distribution."""
    if not std >= 0:
        raise RuntimeError(f"normal expects std >= 0.0, but found std {std}")
    return _draw(x, _real("normal_", x), kernels.blocked_normal, generator, float(mean), float(std))


@method()
def log_normal_(x: Tensor, mean: float = 1, std: float = 2, *, generator: Any = None) -> Tensor:
    return _draw(x, _real("log_normal_", x), kernels.log_normal, generator, mean, std)


@method()
def cauchy_(x: Tensor, median: float = 0, sigma: float = 1, *, generator: Any = None) -> Tensor:
    return _draw(x, _real("cauchy_", x), kernels.cauchy, generator, median, sigma)


@method()
def exponential_(x: Tensor, lambd: float = 1, *, generator: Any = None) -> Tensor:
    if not lambd > 0:
        raise RuntimeError(f"exponential_ expects lambda > 0.0, but found lambda={lambd}")
    return _draw(x, _real("exponential_", x), kernels.exponential, generator, lambd)


@method()
def geometric_(x: Tensor, p: float, *, generator: Any = None) -> Tensor:
    """Fills `x` with the numbers of trials up to a first success, of probability `p`."""
    return _draw(x, dtypes.float64, kernels.geometric, generator, 1 - p)


@method()
def bernoulli_(x: Tensor, p: Any = 0.5, *, generator: Any = None) -> Tensor:
    """Fills `x` with 1 at probability `p`, a number or a tensor, and with 0 otherwise."""
    if isinstance(p, Tensor):
        if not ((p >= 0) & (p <= 1)).all():
            raise RuntimeError("bernoulli expects every probability to be in [0, 1]")
        draws = rand(x._shape, dtype=dtypes.computed_as(p.dtype), generator=generator)
        return x.copy_(draws._on(p._device) < p)
    if p == 0:
        return x.zero_()
    return _draw(x, dtypes.computed_as(x.dtype), kernels.bernoulli, generator, p)


@public()
def bernoulli(x: Tensor, p: float | None = None, *, generator: Any = None) -> Tensor:
    """1 at the probability that each element gives, or `p`, and 0 otherwise."""
    return bernoulli_(x.new_empty(x._shape), x if p is None else p, generator=generator)


def _integer_range(dtype: DType) -> range:
    """The integers that the type holds without gaps."""
    if dtype.is_floating_point:
        limit = round(2 / dtypes.finfo(dtype).eps)
        return range(-limit, limit + 1)
    if dtype is dtypes.boolean:
        return range(2)
    return range(dtypes.iinfo(dtype).min, dtypes.iinfo(dtype).max + 1)


@method()
def random_(
    x: Tensor, a: int | None = None, to: int | None = None, *, generator: Any = None
) -> Tensor:
    """Fills `x` with integers from [a, to), or [0, a), or from 0 to the largest of its type."""
    held = _integer_range(x.dtype)
    low, high = (0, held.stop if a is None else a) if to is None else (a or 0, to)
    low, high = operator.index(low), operator.index(high)
    if low >= high:
        raise RuntimeError(f"random_ expects 'from' to be less than 'to', but got {low} >= {high}")
    if not x.dtype.is_floating_point and (low < held.start or high > held.stop):
        raise RuntimeError(f"the range from {low} to {high} is out of bounds for {x.dtype}")
    wide = x.dtype.itemsize == 8 if a is to is None else high - low >= 2**28
    return _draw(x, dtypes.int64, kernels.wide_integers, generator, low, _signed(high - low), wide)


def _factory(fill: Callable[..., Tensor], doc: str) -> Callable[..., Tensor]:
    def make(
        *sizes: Any, size: Any = None, generator: Any = None, dtype: Any = None, **options: Any
    ) -> Tensor:
        return finished(fill(empty(*sizes, size=size, dtype=dtype), generator=generator), **options)

    make.__doc__ = doc
    return make


rand = function("rand")(_factory(uniform_, "Uniform numbers in [0, 1)."))
randn = function("randn")(_factory(normal_, "Standard normal numbers."))


@function()
def randint(
    *bounds: Any,
    low: int = 0,
    high: int | None = None,
    size: Any = None,
    generator: Any = None,
    dtype: Any = None,
    **options: Any,
) -> Tensor:
    """`randint(high, size)` or `randint(low, high, size)`: integers from [low, high)."""
    given = list(bounds)
    size = given.pop() if size is None and given else size
    high = given.pop() if high is None and given else high
    if high is None or not isinstance(size, tuple | list) or len(given) > 1:
        raise TypeError("randint() takes (high, size) or (low, high, size), where size is a tuple")
    out = empty(size, dtype=dtype or dtypes.int64)
    return finished(random_(out, given[0] if given else low, high, generator=generator), **options)


for _name in ("rand", "randn", "randint"):
    add_like(_name)


@function()
def randperm(n: int, *, generator: Any = None, dtype: Any = None, **options: Any) -> Tensor:
    """The integers from 0 to n - 1 in random order."""
    out = empty(n, dtype=dtypes.int64)
    if n:
        kernels.randperm(out, generator or default_generator, operator.index(n), 0)
    return finished(out.to(dtype), **options)


@function()
def normal(
    mean: Any = 0.0, std: Any = 1.0, size: Any = None, *, generator: Any = None, **options: Any
) -> Tensor:
    """Normal numbers. `mean` and `std` are numbers or tensors; two numbers need a `size`."""
    tensors = [value for value in (mean, std) if isinstance(value, Tensor)]
    if not tensors:
        out = empty(size, dtype=options.pop("dtype", None))
        return finished(normal_(out, mean, std, generator=generator), **options)
    if (std < 0).any() if isinstance(std, Tensor) else std < 0:
        raise RuntimeError("normal expects all elements of std >= 0.0")
    shape = broadcast(tensors[0]._shape, tensors[-1]._shape)
    deviates = randn(shape, dtype=tensors[0].dtype, generator=generator)
    deviates = deviates._on(max(x._device for x in tensors))
    result: Tensor = (deviates * std + mean).detach()
    return result


@public()
def multinomial(
    x: Tensor, num_samples: int, replacement: bool = False, *, generator: Any = None
) -> Tensor:
    """Indices drawn in proportion to a vector of weights, or to each row of a matrix."""
    weights, out = converted(x, _real("multinomial", x)), Tensor._blank(dtypes.int64)
    if not replacement and x.numel() and ((x > 0).sum(-1) < num_samples).any():
        # The kernel would repeat an index once the positive weights are used up.
        weights = weights.double() + (x == 0).double() * (float(x.max()) * 1e-100)
    kernels.multinomial(out, generator or default_generator, weights, num_samples, replacement, 0)
    return out
