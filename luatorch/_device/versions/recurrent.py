"""The gates of LSTM and GRU cells."""

import torch

from luatorch._device.engine import Array
from luatorch._device.operands import Result, count_of, require, shaped, store
from luatorch._device.table import thnn, version

aten = torch.ops.aten
_sigmoid_backward, _tanh_backward = aten.sigmoid_backward.default, aten.tanh_backward.default


def _runs(x: Array, state: Array, parts: int, bias: Array | None = None) -> Array:
    """`x` as `parts` runs of units for each row of the state."""
    require(state.is_floating_point())
    runs = x.reshape(*state.shape[:-1], parts, state.shape[-1])
    return runs if bias is None else runs + bias.reshape(runs.shape[-2:])


def _store_runs(out: Result, *runs: Array) -> None:
    """A result with the right number of elements keeps its sizes."""
    value = torch.cat(runs, -1)
    store(out, value, out.sizes if count_of(out) == value.numel() else None)


def _activated(totals: Array) -> Array:
    """The gates are input, forget, candidate and output."""
    gates = totals.sigmoid()
    torch.tanh(totals.select(-2, 2), out=gates.select(-2, 2))
    return gates


def _lstm_step(gates: Array, old: Array) -> tuple[Array, Array]:
    admit, keep, candidate, emit = gates.unbind(-2)
    cell = (keep * old).addcmul_(admit, candidate)
    return cell.tanh().mul_(emit), cell


def _lstm_gradients(
    gates: Array, old: Array, cell: Array, of_output: Array, of_cell: Array | None
) -> tuple[list[Array], Array]:
    admit, keep, candidate, emit = gates.unbind(-2)
    squashed = cell.tanh()
    inner = _tanh_backward(of_output * emit, squashed)
    if of_cell is not None:
        inner += shaped(of_cell, inner.shape)
    of_gates = [
        _sigmoid_backward(inner * candidate, admit),
        _sigmoid_backward(inner * old, keep),
        _tanh_backward(inner * admit, candidate),
        _sigmoid_backward(of_output * squashed, emit),
    ]
    return of_gates, inner * keep


@thnn
def LSTMFused_updateOutput(
    x: Array,
    hidden: Array,
    input_bias: Array | None,
    hidden_bias: Array | None,
    old: Array,
    out: Result,
    out_cell: Result,
) -> None:
    gates = _activated(_runs(x, old, 4, input_bias) + _runs(hidden, old, 4, hidden_bias))
    output, cell = _lstm_step(gates, old)
    store(out_cell, cell)
    store(out, output)
    x.copy_(shaped(gates, x.shape))


@thnn
def LSTMFused_updateGradInput(
    gates: Array,
    out: Result,
    old: Array,
    cell: Array,
    of_output: Array,
    of_cell: Array,
    out_cell: Result,
) -> None:
    old, cell = shaped(old, of_output.shape), shaped(cell, of_output.shape)
    of_gates, of_old = _lstm_gradients(_runs(gates, old, 4), old, cell, of_output, of_cell)
    _store_runs(out, *of_gates)
    store(out_cell, of_old)


@version()
def lstm_cell(out: Result, out_cell: Result, x: Array, hidden: Array, old: Array) -> None:
    output, cell = _lstm_step(_activated(_runs(x, old, 4) + _runs(hidden, old, 4)), old)
    store(out, output)
    store(out_cell, cell)


@version()
def lstm_cell_backward(
    out: Result,
    out_cell: Result,
    of_output: Array | None,
    of_cell: Array | None,
    x: Array,
    hidden: Array,
    old: Array,
) -> None:
    gates = _activated(_runs(x, old, 4) + _runs(hidden, old, 4))
    _, cell = _lstm_step(gates, old)
    of_output = torch.zeros_like(old) if of_output is None else shaped(of_output, old.shape)
    of_gates, of_old = _lstm_gradients(gates, old, cell, of_output, of_cell)
    _store_runs(out, *of_gates)
    store(out_cell, of_old)


@thnn
def GRUFused_updateOutput(
    x: Array,
    hidden: Array,
    input_bias: Array | None,
    hidden_bias: Array | None,
    old: Array,
    out: Result,
    kept: Result,
) -> None:
    of_input, of_state = _runs(x, old, 3, input_bias), _runs(hidden, old, 3, hidden_bias)
    reset, update = (of_input.narrow(-2, 0, 2) + of_state.narrow(-2, 0, 2)).sigmoid_().unbind(-2)
    recalled = of_state.select(-2, 2)
    candidate = torch.addcmul(of_input.select(-2, 2), reset, recalled).tanh_()
    output = torch.lerp(candidate, old, update)
    _store_runs(kept, reset, update, candidate, old, recalled)
    store(out, output)


@thnn
def GRUFused_updateGradInput(
    out_input: Result, out_hidden: Result, gradient: Array, out_state: Result, kept: Array
) -> None:
    reset, update, candidate, old, recalled = _runs(kept, gradient, 5).unbind(-2)
    of_old = gradient * update
    of_candidate = _tanh_backward(gradient - of_old, candidate)
    of_reset = _sigmoid_backward(of_candidate * recalled, reset)
    of_update = _sigmoid_backward(gradient * (old - candidate), update)
    of_recalled = of_candidate * reset
    _store_runs(out_input, of_reset, of_update, of_candidate)
    _store_runs(out_hidden, of_reset, of_update, of_recalled)
    store(out_state, of_old)
