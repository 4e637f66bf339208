// THBlas and THVector. Matrix products borrow the arrays as tensors, for luatorch's own gemm.
#include "ops/blas.h"
#include "th/support.h"

namespace lt::th {
namespace {

template <class Body>
void count_to(int64_t count, Body body) {
  for (int64_t i = 0; i < count; ++i) body(i);
}

template <class T>
T quotient(T a, T b) {
  if constexpr (!is_float<T>) {
    require(b != 0, "division by zero");
    if (std::is_signed_v<T> && b == T(-1)) return -a;  // the least number would trap
  }
  return a / b;
}

// As in BLAS, a negative step runs through the same elements from the far end.
template <class T, class Body>
void pairs(int64_t count, T* x, int64_t x_step, T* y, int64_t y_step, Body body) {
  if (count <= 0) return;
  if (x_step == 1 && y_step == 1) return count_to(count, [&](int64_t i) { body(x[i], y[i]); });
  if (x_step < 0) x -= (count - 1) * x_step;
  if (y_step < 0) y -= (count - 1) * y_step;
  count_to(count, [&](int64_t i) { body(x[i * x_step], y[i * y_step]); });
}

struct Matrix {
  void* first;
  int64_t rows, columns, row_step, column_step;
};

Matrix vector(void* first, int64_t count, int64_t step) { return {first, count, 1, step, 1}; }

Matrix turned(const Matrix& m, bool turn) {
  return turn ? Matrix{m.first, m.columns, m.rows, m.column_step, m.row_step} : m;
}

bool transposes(char flag) { return flag != 'n' && flag != 'N'; }

// The sizes are those after any transposition.
Matrix operand(void* first, int64_t rows, int64_t columns, int64_t step, char flag) {
  return transposes(flag) ? Matrix{first, rows, columns, step, 1}
                          : Matrix{first, rows, columns, 1, step};
}

Tensor borrowed(int type, const Matrix& m) {
  const Shape steps{m.rows > 1 ? m.row_step : 1, m.columns > 1 ? m.column_step : 1};
  require(m.first && steps[0] >= 0 && steps[1] >= 0, "an array is NULL, or its step is negative");
  const int64_t span =
      checked_sum(checked_product(m.rows - 1, steps[0]), checked_product(m.columns - 1, steps[1]));
  Tensor x(type);
  auto* elements = new Storage(type);
  x.set(elements, 0, {}, {});
  release(elements);
  elements->point_to(Block::adopt(m.first, 0, nullptr, nullptr), m.first, span + 1, false);
  x.set(elements, 0, {m.rows, m.columns}, steps);
  return x;
}

void multiply(int type, double beta, const Matrix& c, double alpha, const Matrix& a,
              const Matrix& b) {
  require(c.rows >= 0 && c.columns >= 0 && a.columns >= 0, "a size cannot be negative");
  if (c.rows == 0 || c.columns == 0) return;
  const Tensor out = borrowed(type, c);
  if (a.columns > 0) return gemm(out, beta, alpha, borrowed(type, a), borrowed(type, b));
  beta == 0 ? fill(out, 0) : run("mul_scalar", &out, &out, beta);
}

template <class T>
T dot(int64_t count, T* x, int64_t x_step, T* y, int64_t y_step) {
  // From here on, the vector kernel repays its setting up.
  if (is_float<T> && count >= 256 && x_step > 0 && y_step > 0) {
    const Tensor a = borrowed(kType<T>, vector(x, count, x_step));
    const Tensor b = borrowed(kType<T>, vector(y, count, y_step));
    return ask<double>("dot", &a, &b);
  }
  Accumulator<T> sum = 0;
  pairs(count, x, x_step, y, y_step, [&](T a, T b) { sum += a * b; });
  return sum;
}

}  // namespace
}  // namespace lt::th

#define TH_GENERIC_FILE "functions/arrays.h"
#include "TH/THGenerateAllTypes.h"
