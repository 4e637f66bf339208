// Diagonals, triangles and cross products.
#include "core/kernel.h"
#include "core/loop.h"

namespace lt::ops {
namespace {

void require_matrix(const Tensor& x) { require(x.dim() == 2, "expected a matrix, got size ", x); }

// A view of the diagonal `k` places above the main one.
Tensor diagonal(const Tensor& x, int64_t k) {
  require(k == 0 || (k > -x.size[0] && k < x.size[1]), "a matrix of size ", x, " has no diagonal ",
          k);
  const int64_t row = std::max<int64_t>(-k, 0), column = std::max<int64_t>(k, 0);
  Tensor view = x;
  view.storageOffset += row * x.stride[0] + column * x.stride[1];
  view.size[0] = std::min(x.size[0] - row, x.size[1] - column);
  view.stride[0] += x.stride[1];
  view.nDimension = 1;
  return view;
}

void eye(Tensor& out, int64_t rows, int64_t columns) {
  require(rows > 0, "invalid argument: a matrix cannot have ", rows, " rows");
  out.resize({rows, columns > 0 ? columns : rows});
  fill(out, 0);
  fill(diagonal(out, 0), 1);
}
LT_KERNEL(eye);

void diag(Tensor& out, const Tensor& x, int64_t k) {
  require(x.dim() == 1 || x.dim() == 2, "matrix or a vector expected, got size ", x);
  const Tensor values = (x.dim() == 2 ? diagonal(x, k) : x).clone();
  if (x.dim() == 2) {
    out.resize_as(values);
    return copy(out, values);
  }
  const int64_t side = checked_sum(x.size[0], checked_product(k, k < 0 ? -1 : 1));
  out.resize({side, side});
  fill(out, 0);
  copy(diagonal(out, k), values);
}
LT_KERNEL(diag);

template <bool Upper>
void triangle(Tensor& out, const Tensor& source, int64_t k) {
  require_matrix(source);
  const Tensor x = source;
  const int64_t rows = x.size[0], columns = x.size[1], width = element_size(x.type);
  out.require_type(x.type);
  out.resize_as(x);
  const DenseResult result(out, {&x});
  copy(result, x);
  k = std::clamp(k, -rows, columns);
  char* data = result.bytes();
  for (int64_t row = 0; data && row < rows; ++row) {
    const int64_t edge = std::clamp<int64_t>(row + k + !Upper, 0, columns);
    const int64_t first = Upper ? 0 : edge, last = Upper ? edge : columns;
    std::memset(data + (row * columns + first) * width, 0, (last - first) * width);
  }
  result.finish();
}
LT_KERNEL_NAMED("triu", triangle<true>);
LT_KERNEL_NAMED("tril", triangle<false>);

double trace(const Tensor& x) {
  require_matrix(x);
  const Tensor values = diagonal(x, 0);
  return with_numeric(x.type, [&](auto zero) {
    const auto* data = values.data<decltype(zero)>();
    Accumulator<decltype(zero)> sum = 0;
    for (int64_t i = 0; i < values.size[0]; ++i) sum += data[i * values.stride[0]];
    return static_cast<double>(sum);
  });
}
LT_KERNEL(trace);

// A negative `d` means the first dimension of size 3.
void cross(Tensor& out, const Tensor& left, const Tensor& right, int64_t d) {
  require(left.has_shape_of(right), "inconsistent tensor sizes ", left, ", ", right);
  const Tensor x = left.contiguous(), y = right.contiguous();
  if (d < 0) {
    d = std::find(x.size, x.size + x.dim(), 3) - x.size;
    require(d < x.dim(), "no dimension of size 3 in a: ", x);
  }
  const Around around(x, d);
  require(around.length == 3, "dimension ", d + 1, " does not have size 3 in ", x);
  out.resize_as(x);
  const DenseResult result(out, {&x, &y});
  with_numeric(x.type, [&](auto zero) {
    using T = decltype(zero);
    const T *a = x.data<T>(), *b = y.data<T>();
    T* to = result.data<T>();
    const int64_t step = around.inner;
    for (int64_t block = 0; block < around.outer; ++block) {
      for (int64_t i = 3 * block * step, end = i + step; i < end; ++i) {
        const int64_t j = i + step, k = j + step;
        to[i] = a[j] * b[k] - a[k] * b[j];
        to[j] = a[k] * b[i] - a[i] * b[k];
        to[k] = a[i] * b[j] - a[j] * b[i];
      }
    }
  });
  result.finish();
}
LT_KERNEL(cross);

}  // namespace
}  // namespace lt::ops
