// The gates of an LSTM or GRU cell in one pass. A state is [...][units], and each row of a tensor
// of gates holds one run of units for each gate. `input` and `hidden` are the products of the
// cell's input and of its last state with their weights. Biases are optional, with one value a gate
// unit.
#include "core/simd_math.h"
#include "nn/arguments.h"

namespace lt::nn {
namespace {

using namespace simd;

// One vector's worth of units in one row.
template <class T>
struct Units {
  int64_t row, column, count, width;

  // Part `part` of a row of `parts` runs of units.
  LT_INLINE Vec<T> get(const T* data, int parts = 1, int part = 0) const {
    return from(data + (row * parts + part) * width);
  }
  LT_INLINE Vec<T> bias(const T* data, int part) const {
    return data ? from(data + part * width) : Vec<T>{};
  }
  LT_INLINE void put(Vec<T> value, T* data, int parts = 1, int part = 0) const {
    T* to = data + (row * parts + part) * width + column;
    count == kLanes<T> ? store(to, value) : store_part(to, value, count);
  }

 private:
  LT_INLINE Vec<T> from(const T* run) const {
    return count == kLanes<T> ? load(run + column) : load_part(run + column, count);
  }
};

// The sizes of a step, which its state gives. It checks the other operands, and makes them dense.
class Step {
 public:
  explicit Step(const Tensor& given) : state(given.contiguous()) {
    require(state.dim() > 0, "the state of a recurrent cell cannot be empty");
    width_ = state.size[state.dim() - 1];
  }

  Tensor read(const Tensor& tensor, int parts, const char* name) const {
    require_parts(tensor, parts, name);
    return tensor.contiguous();
  }

  Tensor read_bias(const Tensor* bias, int parts) const {
    if (!bias) return state.blank();
    require_layer_type(*bias, state);
    require(bias->numel() == parts * width_, "expected a bias of ", parts * width_,
            " elements, got size ", *bias);
    return bias->contiguous();
  }

  void require_parts(const Tensor& tensor, int parts, const char* name) const {
    require_layer_type(tensor, state);
    require(tensor.numel() == parts * state.numel(), name, " should have ", parts,
            " elements for each of a state of size ", state, ", but has size ", tensor);
  }

  // Resizes a result, unless it has the right number of elements, and returns a view of it.
  Tensor sized(Tensor& result, int parts) const {
    require_layer_type(result, state);
    Shape sizes = state.shape();
    sizes[sizes.dim() - 1] *= parts;
    if (parts == 1 || result.numel() != parts * state.numel()) result.resize(sizes);
    return result;
  }

  template <class T, class Body>
  void each(Body body) const {
    const int64_t width = width_, rows = width ? state.numel() / width : 0;
    parallel_for(rows, grain_for(16 * width), [&](int64_t begin, int64_t end) {
      for (int64_t row = begin; row < end; ++row) {
        for (int64_t column = 0; column < width; column += kLanes<T>) {
          body(Units<T>{row, column, std::min<int64_t>(kLanes<T>, width - column), width});
        }
      }
    });
  }

  const Tensor state;

 private:
  int64_t width_;
};

// The gates are input, forget, candidate and output. Their values replace `input`, which backward
// then takes as `gates`.
void LSTMFused_updateOutput(Tensor& input, const Tensor& hidden, const Tensor* input_bias,
                            const Tensor* hidden_bias, const Tensor& old_cell, Tensor& output,
                            Tensor& cell) {
  const Step step(old_cell);
  step.require_parts(input, 4, "input");
  const Tensor given = input, from_state = step.read(hidden, 4, "hidden");
  const Tensor bias1 = step.read_bias(input_bias, 4), bias2 = step.read_bias(hidden_bias, 4);
  const Tensor sized_output = step.sized(output, 1), sized_cell = step.sized(cell, 1);
  const DenseResult gates(given, {&from_state, &bias1, &bias2, &step.state},
                          DenseResult::kAccumulate);
  const DenseResult new_cell(sized_cell, {&gates, &from_state, &bias1, &bias2, &step.state});
  const DenseResult out(sized_output,
                        {&gates, &from_state, &bias1, &bias2, &step.state, &new_cell});
  with_float(given.type, [&](auto zero) {
    using T = decltype(zero);
    const T *h = from_state.data<T>(), *b1 = bias1.data<T>(), *b2 = bias2.data<T>();
    const T* old = step.state.data<T>();
    T *x = gates.data<T>(), *c = new_cell.data<T>(), *y = out.data<T>();
    step.each<T>([=](const Units<T>& u) LT_LAMBDA {
      Vec<T> gate[4];
      for (int i = 0; i < 4; ++i) {
        const Vec<T> total = u.get(x, 4, i) + u.get(h, 4, i) + u.bias(b1, i) + u.bias(b2, i);
        gate[i] = i == 2 ? tanh(total) : sigmoid(total);
        u.put(gate[i], x, 4, i);
      }
      const Vec<T> kept = gate[1] * u.get(old) + gate[0] * gate[2];
      u.put(kept, c);
      u.put(gate[3] * tanh(kept), y);
    });
  });
  gates.finish();
  new_cell.finish();
  out.finish();
}
LT_THNN(LSTMFused_updateOutput);

// `grad_gates` is the gradient of both `input` and `hidden`, and its rows sum to that of each bias.
void LSTMFused_updateGradInput(const Tensor& gates, Tensor& grad_gates, const Tensor& old_cell,
                               const Tensor& cell, const Tensor& grad_output,
                               const Tensor& grad_cell, Tensor& grad_old_cell) {
  const Step step(grad_output);
  const Tensor values = step.read(gates, 4, "storage"), before = step.read(old_cell, 1, "cx");
  const Tensor after = step.read(cell, 1, "cy"), later = step.read(grad_cell, 1, "gradOutputCell");
  const Tensor sized_gates = step.sized(grad_gates, 4), sized_cell = step.sized(grad_old_cell, 1);
  const DenseResult of_gates(sized_gates, {&values, &before, &after, &later, &step.state});
  const DenseResult of_cell(sized_cell, {&values, &before, &after, &later, &step.state, &of_gates});
  with_float(values.type, [&](auto zero) {
    using T = decltype(zero);
    using V = Vec<T>;
    const T *g = values.data<T>(), *old = before.data<T>(), *c = after.data<T>();
    const T *dy = step.state.data<T>(), *dc = later.data<T>();
    T *to_gates = of_gates.data<T>(), *to_cell = of_cell.data<T>();
    step.each<T>([=](const Units<T>& u) LT_LAMBDA {
      const V admit = u.get(g, 4, 0), keep = u.get(g, 4, 1), candidate = u.get(g, 4, 2);
      const V emit = u.get(g, 4, 3), squashed = tanh(u.get(c)), outer = u.get(dy);
      const V inner = u.get(dc) + outer * emit * (T(1) - squashed * squashed);
      u.put(inner * candidate * admit * (T(1) - admit), to_gates, 4, 0);
      u.put(inner * u.get(old) * keep * (T(1) - keep), to_gates, 4, 1);
      u.put(inner * admit * (T(1) - candidate * candidate), to_gates, 4, 2);
      u.put(outer * squashed * emit * (T(1) - emit), to_gates, 4, 3);
      u.put(inner * keep, to_cell);
    });
  });
  of_gates.finish();
  of_cell.finish();
}
LT_THNN(LSTMFused_updateGradInput);

// The gates are reset, update and candidate. `storage` gets five runs a row, for backward: those
// three, the old state, and the candidate's part of `hidden` with its bias.
void GRUFused_updateOutput(const Tensor& input, const Tensor& hidden, const Tensor* input_bias,
                           const Tensor* hidden_bias, const Tensor& old_state, Tensor& output,
                           Tensor& storage) {
  const Step step(old_state);
  const Tensor from_input = step.read(input, 3, "input"),
               from_state = step.read(hidden, 3, "hidden");
  const Tensor bias1 = step.read_bias(input_bias, 3), bias2 = step.read_bias(hidden_bias, 3);
  const Tensor sized_output = step.sized(output, 1), sized_storage = step.sized(storage, 5);
  const DenseResult out(sized_output, {&from_input, &from_state, &bias1, &bias2, &step.state});
  const DenseResult kept(sized_storage,
                         {&from_input, &from_state, &bias1, &bias2, &step.state, &out});
  with_float(out.type, [&](auto zero) {
    using T = decltype(zero);
    using V = Vec<T>;
    const T *x = from_input.data<T>(), *h = from_state.data<T>(), *old = step.state.data<T>();
    const T *b1 = bias1.data<T>(), *b2 = bias2.data<T>();
    T *y = out.data<T>(), *saved = kept.data<T>();
    step.each<T>([=](const Units<T>& u) LT_LAMBDA {
      const auto of_input = [&](int i) LT_LAMBDA { return u.get(x, 3, i) + u.bias(b1, i); };
      const auto of_state = [&](int i) LT_LAMBDA { return u.get(h, 3, i) + u.bias(b2, i); };
      const V reset = sigmoid(of_input(0) + of_state(0));
      const V update = sigmoid(of_input(1) + of_state(1));
      const V recalled = of_state(2), candidate = tanh(of_input(2) + reset * recalled);
      const V before = u.get(old), parts[] = {reset, update, candidate, before, recalled};
      u.put(candidate + update * (before - candidate), y);
      for (int i = 0; i < 5; ++i) u.put(parts[i], saved, 5, i);
    });
  });
  out.finish();
  kept.finish();
}
LT_THNN(GRUFused_updateOutput);

// `grad_old_state` is the part that does not pass through `hidden`.
void GRUFused_updateGradInput(Tensor& grad_input, Tensor& grad_hidden, const Tensor& grad_output,
                              Tensor& grad_old_state, const Tensor& storage) {
  const Step step(grad_output);
  const Tensor kept = step.read(storage, 5, "storage");
  const Tensor sized_input = step.sized(grad_input, 3), sized_hidden = step.sized(grad_hidden, 3);
  const Tensor sized_state = step.sized(grad_old_state, 1);
  const DenseResult of_input(sized_input, {&kept, &step.state});
  const DenseResult of_hidden(sized_hidden, {&kept, &step.state, &of_input});
  const DenseResult of_state(sized_state, {&kept, &step.state, &of_input, &of_hidden});
  with_float(kept.type, [&](auto zero) {
    using T = decltype(zero);
    using V = Vec<T>;
    const T *saved = kept.data<T>(), *dy = step.state.data<T>();
    T *dx = of_input.data<T>(), *dh = of_hidden.data<T>(), *to_state = of_state.data<T>();
    step.each<T>([=](const Units<T>& u) LT_LAMBDA {
      const V reset = u.get(saved, 5, 0), update = u.get(saved, 5, 1);
      const V candidate = u.get(saved, 5, 2), outer = u.get(dy);
      const V of_candidate = outer * (T(1) - update) * (T(1) - candidate * candidate);
      const V shared[] = {of_candidate * u.get(saved, 5, 4) * reset * (T(1) - reset),
                          outer * (u.get(saved, 5, 3) - candidate) * update * (T(1) - update)};
      for (int i = 0; i < 2; ++i) u.put(shared[i], dx, 3, i), u.put(shared[i], dh, 3, i);
      u.put(of_candidate, dx, 3, 2);
      u.put(of_candidate * reset, dh, 3, 2);
      u.put(outer * update, to_state);
    });
  });
  of_input.finish();
  of_hidden.finish();
  of_state.finish();
}
LT_THNN(GRUFused_updateGradInput);

}  // namespace
}  // namespace lt::nn
