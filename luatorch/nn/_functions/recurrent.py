"""One step of each recurrent cell, given the affine maps of its input and of its state."""

from typing import Any

from luatorch._autograd.graph import Gradients, tracks
from luatorch._autograd.mode import state
from luatorch._native.library import kernels
from luatorch._tensor import Tensor
from luatorch.nn._functions.nodes import Fused, Wanted, recorded_gradients


def _composed_lstm(from_input: Tensor, from_state: Tensor, cell: Tensor) -> tuple[Tensor, Tensor]:
    admit, keep, candidate, emit = (from_input + from_state).chunk(4, 1)
    cell = keep.sigmoid() * cell + admit.sigmoid() * candidate.tanh()
    return emit.sigmoid() * cell.tanh(), cell


class LstmCellBackward0(Fused):
    _outputs = 2

    def _differentiate(self, gradients: Gradients, wanted: Wanted, *inputs: Any) -> Gradients:
        if state.enabled:
            return recorded_gradients(_composed_lstm, inputs, gradients, wanted)
        grad_gates, grad_cell = Tensor._blank(inputs[0].dtype), Tensor._blank(inputs[0].dtype)
        kernels.lstm_cell_backward(grad_gates, grad_cell, *gradients, *inputs)
        return grad_gates, grad_gates, grad_cell


def lstm_step(from_input: Tensor, from_state: Tensor, cell: Tensor) -> tuple[Tensor, Tensor]:
    """The new output and cell. The gates are in the order input, forget, candidate, output."""
    inputs = from_input, from_state, cell
    results = Tensor._blank(cell.dtype), Tensor._blank(cell.dtype)
    kernels.lstm_cell(*results, *inputs)
    if tracks(*inputs):
        node = LstmCellBackward0(inputs, *inputs)
        for position, result in enumerate(results):
            result._attach(node, position)
    return results


def gru_step(from_input: Tensor, from_state: Tensor, hidden: Tensor) -> Tensor:
    """The new output. The gates are in the order reset, update, candidate."""
    sizes = [2 * hidden.size(1), hidden.size(1)]
    (gates_x, new_x), (gates_h, new_h) = from_input.split(sizes, 1), from_state.split(sizes, 1)
    reset, update = (gates_x + gates_h).sigmoid().chunk(2, 1)
    candidate = new_x.addcmul(reset, new_h).tanh()
    return candidate.addcmul(update, hidden - candidate)
