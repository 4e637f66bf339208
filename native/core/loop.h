// The shared loops. A kernel supplies the arithmetic for a contiguous run; strides, threads and
// overlap are dealt with here, once for every op and type.
#pragma once

#include <utility>

#include "core/parallel.h"
#include "core/streaming.h"
#include "core/tensor.h"

namespace lt {

constexpr int kMostOperands = 5;

// Presents tensors with equal element counts as contiguous runs, each in its own row-major order.
// Strided operands pass through small buffers.
struct Walk {
  using Run = void (*)(const void* context, char* const* data, int64_t count);
  enum Mode {
    kRead,           // every operand is read
    kWriteInOrder,   // operand 0 is written, on one thread, in row-major order
    kWriteAnyOrder,  // operand 0 is written, from any thread
  };

  const Tensor* const* operands;
  int operand_count;
  Mode mode;
  Run run;
  const void* context;

  // Positions [begin, end), on this thread.
  void range(int64_t begin, int64_t end) const;
  // Every position, with threads if the mode allows. Where the result overlaps itself or an input,
  // elements go one at a time, as in Torch7.
  void all(int64_t grain) const;
};

namespace detail {

template <class Body, class... T, size_t... I>
Walk::Run run_of(std::index_sequence<I...>) {
  return [](const void* body, char* const* data, int64_t count) {
    (*static_cast<const Body*>(body))(count, reinterpret_cast<T*>(data[I])...);
  };
}

template <class... T, class Body, size_t N>
Walk make_walk(const Tensor* const (&operands)[N], Walk::Mode mode, const Body& body) {
  static_assert(N == sizeof...(T) && N <= kMostOperands);
  int i = 0;
  (operands[i++]->require_type(type_of<std::remove_const_t<T>>), ...);
  return {operands, N, mode, run_of<Body, T...>(std::index_sequence_for<T...>{}), &body};
}

template <class>
using AnyTensor = Tensor;

}  // namespace detail

// Calls `body(count, Out* out, const In* in...)` on runs. It must write all of `out` and never read
// it: pass the result as an input too for that. `out` may equal an input.
template <class Out, class... In, class Body>
void map_runs(int64_t grain, const Body& body, const Tensor& out,
              const detail::AnyTensor<In>&... in) {
  const Tensor* const operands[] = {&out, &in...};
  detail::make_walk<Out, const In...>(operands, Walk::kWriteAnyOrder, body).all(grain);
}

// out[i] = f(in[i]...). The compiler vectorises `f` if it has no calls; see also simd::map.
template <class Out, class... In, class F>
void map(int64_t grain, const F& f, const Tensor& out, const detail::AnyTensor<In>&... in) {
  const auto body = [f](int64_t count, Out* to, const In*... from) {
    const F local = f;  // so that stores cannot alias what it captured
#pragma GCC ivdep
    for (int64_t i = 0; i < count; ++i) to[i] = static_cast<Out>(local(from[i]...));
  };
  map_runs<Out, In...>(grain, [&](auto... run) { write_run(body, out, run...); }, out, in...);
}

// Like map_runs, on one thread and in row-major order.
template <class Out, class... In, class Body>
void write_in_order(const Body& body, const Tensor& out, const detail::AnyTensor<In>&... in) {
  const Tensor* const operands[] = {&out, &in...};
  detail::make_walk<Out, const In...>(operands, Walk::kWriteInOrder, body).all(0);
}

// Calls `body(count, const In* in...)` on the runs that cover positions [begin, end), in order.
template <class... In, class Body>
void read_range(int64_t begin, int64_t end, const Body& body, const detail::AnyTensor<In>&... in) {
  const Tensor* const operands[] = {&in...};
  detail::make_walk<const In...>(operands, Walk::kRead, body).range(begin, end);
}

// Combines `part(begin, end)` over [0, count). The parts have a fixed size and are combined in
// order, so the result does not depend on the number of threads.
template <class Result, class Part, class Combine>
Result reduce_ranges(int64_t count, const Part& part, const Combine& combine) {
  if (count <= kGrain) return part(0, count);
  const int64_t parts = (count - 1) / kGrain + 1;
  Scratch<Result> results(parts);
  parallel_for(parts, 1, [&](int64_t begin, int64_t end) {
    for (int64_t p = begin; p < end; ++p) {
      results[p] = part(p * kGrain, std::min(count, (p + 1) * kGrain));
    }
  });
  Result total = results[0];
  for (int64_t p = 1; p < parts; ++p) total = combine(total, results[p]);
  return total;
}

// The sum of `run(count, const In* in...)` over all runs.
template <class Result, class... In, class Run>
Result sum_runs(const Run& run, const detail::AnyTensor<In>&... in) {
  const Tensor* const operands[] = {&in...};
  const auto part = [&](int64_t begin, int64_t end) {
    Result total = 0;
    read_range<In...>(
        begin, end, [&](int64_t count, const In*... data) { total += run(count, data...); }, in...);
    return total;
  };
  return reduce_ranges<Result>(operands[0]->numel(), part,
                               [](Result a, Result b) { return a + b; });
}

// A contiguous tensor seen as [outer][length][inner] around one of its dimensions.
struct Around {
  Around(const Tensor& tensor, int64_t d) {
    tensor.require_dim(d);
    length = tensor.size[d];
    for (int e = 0; e < d; ++e) outer *= tensor.size[e];
    for (int e = static_cast<int>(d) + 1; e < tensor.dim(); ++e) inner *= tensor.size[e];
  }

  int64_t outer = 1, length, inner = 1;
};

}  // namespace lt
