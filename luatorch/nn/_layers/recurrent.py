"""Recurrent layers, and the cells that take one step."""

import math
from collections.abc import Sequence
from typing import Any, ClassVar

from luatorch._tensor import Tensor
from luatorch._tensor.joining import cat, stack
from luatorch.nn import functional as F
from luatorch.nn import init
from luatorch.nn._functions.dropout import require_probability
from luatorch.nn._functions.recurrent import gru_step, lstm_step
from luatorch.nn._layers.linear import changed_options
from luatorch.nn._module import Module
from luatorch.nn._parameter import uninitialised

State = Sequence[Tensor]  # The output, and for an LSTM the cell.


class _Recurrent(Module):
    _GATES: ClassVar[int]
    _STATES = 1

    def __init__(self, input_size: int, hidden_size: int, bias: bool) -> None:
        super().__init__()
        if hidden_size <= 0:
            raise ValueError("hidden_size must be greater than zero")
        self.input_size, self.hidden_size, self.bias = input_size, hidden_size, bias

    def _add_cell(self, suffix: str, inputs: int, **placement: Any) -> None:
        rows = self._GATES * self.hidden_size
        shapes = {"weight_ih": [rows, inputs], "weight_hh": [rows, self.hidden_size]}
        shapes |= {"bias_ih": [rows], "bias_hh": [rows]} if self.bias else {}
        for name, sizes in shapes.items():
            self.register_parameter(name + suffix, uninitialised(*sizes, **placement))

    def _affine(self, name: str) -> tuple[Tensor, Tensor | None]:
        return getattr(self, f"weight_{name}"), getattr(self, f"bias_{name}") if self.bias else None

    def reset_parameters(self) -> None:
        bound = 1 / math.sqrt(self.hidden_size)
        for parameter in self.parameters():
            init.uniform_(parameter, -bound, bound)

    def _check(self, input: Tensor, batched_dimensions: int) -> bool:
        """Whether the input is a batch."""
        if input.ndim not in (batched_dimensions - 1, batched_dimensions):
            raise ValueError(
                f"{type(self).__name__}: Expected input to be {batched_dimensions - 1}D or "
                f"{batched_dimensions}D, got {input.ndim}D instead"
            )
        if input._shape[-1] != self.input_size:
            raise RuntimeError(
                "input.size(-1) must be equal to input_size. "
                f"Expected {self.input_size}, got {input._shape[-1]}"
            )
        return input.ndim == batched_dimensions

    def _unpacked(self, hx: Any, input: Tensor, sizes: Sequence[int], batch: int | None) -> State:
        """The given state or zeros, always with a batch dimension after `sizes`."""
        shape = (*sizes, *(() if batch is None else (batch,)), self.hidden_size)
        if hx is None:
            hx = [input.new_zeros(shape)] * self._STATES
        elif self._STATES == 1:
            hx = [hx]
        found = [getattr(part, "_shape", None) for part in hx]
        if found != [shape] * self._STATES:
            raise RuntimeError(f"Expected {self._STATES} hidden of size {shape}, got {found}")
        return [part.unsqueeze(-2) for part in hx] if batch is None else list(hx)

    def _packed(self, state: State, batched: bool) -> Any:
        parts = tuple(state if batched else (part.squeeze(-2) for part in state))
        return parts[0] if self._STATES == 1 else parts

    def _step(self, from_input: Tensor, from_state: Tensor, state: State) -> State:
        raise NotImplementedError

    def _described(self, **defaults: Any) -> str:
        sizes = f"{self.input_size}, {self.hidden_size}"
        return ", ".join([sizes, *changed_options(self, **defaults)])


class _Cell(_Recurrent):
    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        bias: bool = True,
        device: Any = None,
        dtype: Any = None,
    ) -> None:
        super().__init__(input_size, hidden_size, bias)
        self._add_cell("", input_size, device=device, dtype=dtype)
        self.reset_parameters()

    def forward(self, input: Tensor, hx: Any = None) -> Any:
        batched = self._check(input, 2)
        state = self._unpacked(hx, input, (), len(input) if batched else None)
        from_input = F.linear(input if batched else input[None], *self._affine("ih"))
        state = self._step(from_input, F.linear(state[0], *self._affine("hh")), state)
        return self._packed(state, batched)

    def extra_repr(self) -> str:
        return self._described(bias=True)


class _Stack(_Recurrent):
    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        num_layers: int = 1,
        bias: bool = True,
        batch_first: bool = False,
        dropout: float = 0.0,
        bidirectional: bool = False,
        *,
        device: Any = None,
        dtype: Any = None,
    ) -> None:
        super().__init__(input_size, hidden_size, bias)
        require_probability(dropout)
        if num_layers <= 0:
            raise ValueError("num_layers must be greater than zero")
        self.num_layers, self.batch_first = num_layers, batch_first
        self.dropout, self.bidirectional = float(dropout), bidirectional
        for layer in range(num_layers):
            inputs = hidden_size * (1 + bidirectional) if layer else input_size
            for suffix in self._suffixes(layer):
                self._add_cell(suffix, inputs, device=device, dtype=dtype)
        self.reset_parameters()

    def _suffixes(self, layer: int) -> list[str]:
        return [f"_l{layer}", f"_l{layer}_reverse"][: 1 + self.bidirectional]

    def flatten_parameters(self) -> None:
        """Accepted for code that was written for GPUs, where the weights' layout matters."""

    def _sweep(self, sequence: Tensor, state: State, suffix: str) -> tuple[Tensor, State]:
        order = -1 if suffix.endswith("reverse") else 1
        recurrent, outputs = self._affine(f"hh{suffix}"), []
        for frame in list(F.linear(sequence, *self._affine(f"ih{suffix}")))[::order]:
            state = self._step(frame, F.linear(state[0], *recurrent), state)
            outputs.append(state[0])
        return stack(outputs[::order]), state

    def forward(self, input: Tensor, hx: Any = None) -> tuple[Tensor, Any]:
        """The last layer's output at each time, and the final state of each layer and direction."""
        batched = self._check(input, 3)
        sequence = input[:, None] if not batched else input.transpose(0, int(self.batch_first))
        if not len(sequence):
            raise RuntimeError("Expected sequence length to be larger than 0 in RNN")
        cells, batch = self.num_layers * (1 + self.bidirectional), sequence.size(1)
        starts = zip(*self._unpacked(hx, input, (cells,), batch if batched else None), strict=True)
        finals: list[State] = []
        for layer in range(self.num_layers):
            sequence = F.dropout(sequence, self.dropout, self.training and layer > 0)
            sweeps = [self._sweep(sequence, next(starts), name) for name in self._suffixes(layer)]
            sequence = cat([outputs for outputs, _ in sweeps], 2) if sweeps[1:] else sweeps[0][0]
            finals += [state for _, state in sweeps]
        output = sequence.transpose(0, int(self.batch_first)) if batched else sequence[:, 0]
        return output, self._packed([stack(parts) for parts in zip(*finals, strict=True)], batched)

    def extra_repr(self) -> str:
        return self._described(
            num_layers=1, bias=True, batch_first=False, dropout=0, bidirectional=False
        )


class _LongShortTerm(_Recurrent):
    _GATES, _STATES = 4, 2

    def _step(self, from_input: Tensor, from_state: Tensor, state: State) -> State:
        return lstm_step(from_input, from_state, state[1])


class _Gated(_Recurrent):
    _GATES = 3

    def _step(self, from_input: Tensor, from_state: Tensor, state: State) -> State:
        return [gru_step(from_input, from_state, state[0])]


class _Plain(_Recurrent):
    _GATES = 1

    def _choose(self, nonlinearity: str) -> None:
        if nonlinearity not in ("tanh", "relu"):
            raise ValueError(
                f"Unknown nonlinearity '{nonlinearity}'. Select from 'tanh' or 'relu'."
            )
        self.nonlinearity = nonlinearity

    def _step(self, from_input: Tensor, from_state: Tensor, state: State) -> State:
        return [getattr(from_input + from_state, self.nonlinearity)()]


class LSTM(_Stack, _LongShortTerm):
    """Layers of long short-term memory. The state is the pair of outputs and cells."""


class LSTMCell(_Cell, _LongShortTerm):
    """One step of an LSTM: from an input and (output, cell) to the next (output, cell)."""


class GRU(_Stack, _Gated):
    """Layers of gated recurrent units."""


class GRUCell(_Cell, _Gated):
    """One step of a GRU."""


class RNN(_Stack, _Plain):
    """Layers of plain recurrent units, with "tanh" or "relu"."""

    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        num_layers: int = 1,
        nonlinearity: str = "tanh",
        *rest: Any,
        **named: Any,
    ) -> None:
        super().__init__(input_size, hidden_size, num_layers, *rest, **named)
        self._choose(nonlinearity)


class RNNCell(_Cell, _Plain):
    """One step of an RNN."""

    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        bias: bool = True,
        nonlinearity: str = "tanh",
        **placement: Any,
    ) -> None:
        super().__init__(input_size, hidden_size, bias, **placement)
        self._choose(nonlinearity)
