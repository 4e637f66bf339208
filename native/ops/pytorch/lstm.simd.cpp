// The gates of an LSTM cell in one pass. Each row of `from_input` and `from_state` holds the sums
// for the input, forget, candidate and output gates, one after another. Backward computes the gates
// again, which costs less than keeping them.
#include "core/simd_math.h"
#include "nn/arguments.h"

namespace lt::python {
namespace {

// One vector's worth of units in one row.
template <class T>
struct Units {
  using V = simd::Vec<T>;

  LT_INLINE V load(const T* data, int64_t at) const {
    return count == simd::kLanes<T> ? simd::load(data + at) : simd::load_part(data + at, count);
  }
  LT_INLINE void store(T* data, int64_t at, V value) const {
    if (count == simd::kLanes<T>) return simd::store(data + at, value);
    simd::store_part(data + at, value, count);
  }
  int64_t unit() const { return row * width + column; }
  int64_t gate(int which) const { return (row * 4 + which) * width + column; }

  int64_t row, column, count, width;
  V admit{}, keep{}, candidate{}, emit{}, old_cell{}, cell{};
};

struct Cell {
  Cell(const Tensor& from_input, const Tensor& from_state, const Tensor& old)
      : input(from_input.contiguous()), state(from_state.contiguous()), cell(old.contiguous()) {
    require(cell.dim() == 2, "the cell state must be a matrix, not ", cell);
    const Shape gates{cell.size[0], 4 * cell.size[1]};
    require(input.shape() == gates && state.shape() == gates, "expected gates of size ", gates,
            ", got ", input, " and ", state);
  }

  template <class T, class Body>
  void each(Body body) const {
    const T *x = input.data<T>(), *h = state.data<T>(), *c = cell.data<T>();
    const int64_t width = cell.size[1], lanes = simd::kLanes<T>;
    parallel_for(cell.size[0], grain_for(16 * width), [&](int64_t begin, int64_t end) {
      for (int64_t row = begin; row < end; ++row) {
        for (int64_t column = 0; column < width; column += lanes) {
          Units<T> u{row, column, std::min(lanes, width - column), width};
          const auto sum = [&](int gate) {
            return u.load(x, u.gate(gate)) + u.load(h, u.gate(gate));
          };
          u.admit = simd::sigmoid(sum(0));
          u.keep = simd::sigmoid(sum(1));
          u.candidate = simd::tanh(sum(2));
          u.emit = simd::sigmoid(sum(3));
          u.old_cell = u.load(c, u.unit());
          u.cell = u.keep * u.old_cell + u.admit * u.candidate;
          body(u);
        }
      }
    });
  }

  Tensor input, state, cell;
};

Tensor fresh(Tensor& result, const Tensor& like) {
  nn::require_layer_type(result, like);
  result.set(Tensor(like.type, like.shape()));
  return result;
}

void lstm_cell(Tensor& hidden, Tensor& cell, const Tensor& from_input, const Tensor& from_state,
               const Tensor& old_cell) {
  const Cell step(from_input, from_state, old_cell);
  with_float(step.cell.type, [&](auto zero) {
    using T = decltype(zero);
    const Tensor new_hidden = fresh(hidden, step.cell), new_cell = fresh(cell, step.cell);
    T *h = new_hidden.data<T>(), *c = new_cell.data<T>();
    step.each<T>([=](const Units<T>& u) {
      u.store(c, u.unit(), u.cell);
      u.store(h, u.unit(), u.emit * simd::tanh(u.cell));
    });
  });
}
LT_KERNEL(lstm_cell);

// The gradient of a result that was not used is null.
void lstm_cell_backward(Tensor& grad_gates, Tensor& grad_old_cell, const Tensor* grad_hidden,
                        const Tensor* grad_cell, const Tensor& from_input, const Tensor& from_state,
                        const Tensor& old_cell) {
  const Cell step(from_input, from_state, old_cell);
  const auto dense = [&](const Tensor* gradient) {
    if (gradient) nn::require_paired(step.cell, "the cell state", *gradient, "its gradient");
    return gradient ? gradient->contiguous() : Tensor(step.cell.type);
  };
  const Tensor of_hidden = dense(grad_hidden), of_cell = dense(grad_cell);
  with_float(step.cell.type, [&](auto zero) {
    using T = decltype(zero);
    using V = simd::Vec<T>;
    const Tensor gates = fresh(grad_gates, step.input), old = fresh(grad_old_cell, step.cell);
    const T* dh = grad_hidden ? of_hidden.data<T>() : nullptr;
    const T* dc = grad_cell ? of_cell.data<T>() : nullptr;
    T *to_gates = gates.data<T>(), *to_old = old.data<T>();
    step.each<T>([=](const Units<T>& u) {
      const V squashed = simd::tanh(u.cell), outer = dh ? u.load(dh, u.unit()) : V{};
      const V inner =
          (dc ? u.load(dc, u.unit()) : V{}) + outer * u.emit * (T(1) - squashed * squashed);
      u.store(to_gates, u.gate(0), inner * u.candidate * u.admit * (T(1) - u.admit));
      u.store(to_gates, u.gate(1), inner * u.old_cell * u.keep * (T(1) - u.keep));
      u.store(to_gates, u.gate(2), inner * u.admit * (T(1) - u.candidate * u.candidate));
      u.store(to_gates, u.gate(3), outer * squashed * u.emit * (T(1) - u.emit));
      u.store(to_old, u.unit(), inner * u.keep);
    });
  });
}
LT_KERNEL(lstm_cell_backward);

}  // namespace
}  // namespace lt::python
