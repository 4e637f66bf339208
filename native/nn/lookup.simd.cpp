// Rows of a weight matrix, picked by index.
#include <cmath>
#include <unordered_map>

#include "core/simd.h"
#include "nn/arguments.h"

namespace lt::nn {
namespace {

void require_matrix(const Tensor& weight) {
  require(weight.dim() == 2, "the weight should be a matrix, but is ", weight);
}

// `out` gets the shape of `indices`, and then the width of a row.
void embedding(Tensor& out, const Tensor& weight, const Tensor& indices, int64_t base) {
  require_matrix(weight);
  require_layer_type(out, weight);
  const Indices rows(indices, weight.size[0], base, "index");
  const Tensor table = weight.stride[1] == 1 ? weight : weight.contiguous();
  Shape shape = indices.dim() ? indices.shape() : Shape{0};
  shape.push_back(table.size[1]);
  out.resize(shape);
  if (out.numel() == 0) return;
  const DenseResult result(out, {&table});
  const int64_t width = table.size[1] * element_size(table.type);
  const int64_t step = table.stride[0] * element_size(table.type);
  char *to = result.bytes(), *from = table.bytes();
  parallel_for(rows.size(), grain_for(table.size[1]), [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) std::memcpy(to + i * width, from + rows[i] * step, width);
  });
  result.finish();
}
LT_KERNEL(embedding);

// Adds `scale` times each row of `grad_out` to the row of `grad_weight` that its index names,
// unless that index is `padding`. With `by_frequency`, the rows for one index are averaged.
void embedding_backward(Tensor& grad_weight, const Tensor& grad_out, const Tensor& indices,
                        int64_t padding, bool by_frequency, double scale, int64_t base) {
  require_matrix(grad_weight);
  const Indices rows(indices, grad_weight.size[0], base, "index");
  const int64_t width = grad_weight.size[1];
  require(grad_out.numel() == checked_product(rows.size(), width), "gradOutput should have ", width,
          " elements for each of ", rows.size(), " indices, but is ", grad_out);
  if (grad_out.numel() == 0) return;
  std::unordered_map<int64_t, int64_t> uses;
  for (int64_t i = 0; by_frequency && i < rows.size(); ++i) ++uses[rows[i]];
  with_float(grad_weight.type, [&](auto zero) {
    using T = decltype(zero);
    const Tensor grads = grad_out.contiguous();
    const DenseResult result(grad_weight, {&grads}, DenseResult::kAccumulate);
    T *totals = result.data<T>(), *dy = grads.data<T>();
    // Each row belongs to one thread, which adds to it in the order of the indices.
    const int64_t parts = part_count(rows.size(), grain_for(width));
    parallel_tasks(parts, [&](int64_t part) {
      for (int64_t i = 0; i < rows.size(); ++i) {
        if (rows[i] % parts != part || rows[i] + base == padding) continue;
        const T factor = T(by_frequency ? scale / double(uses.at(rows[i])) : scale);
        T* row = totals + rows[i] * width;
        const auto add = [factor](auto total, auto g) { return total + g * factor; };
        simd::map_run(width, add, row, row, dy + i * width);
      }
    });
    result.finish();
  });
}
LT_KERNEL(embedding_backward);

// Shrinks each row that is named, and whose `power`-norm exceeds `limit`, to that norm.
void embedding_renorm(Tensor& weight, const Tensor& indices, double limit, double power,
                      int64_t base) {
  require_matrix(weight);
  require(power > 0, "non-positive-norm not supported: the norm type is ", power);
  const Indices rows(indices, weight.size[0], base, "index");
  std::sort(rows.begin(), rows.end());
  const int64_t count = std::unique(rows.begin(), rows.end()) - rows.begin();
  with_float(weight.type, [&](auto zero) {
    using T = decltype(zero);
    const int64_t width = weight.size[1], step = weight.stride[1];
    T* data = weight.data<T>();
    const int64_t grain = may_self_overlap(weight) ? INT64_MAX : grain_for(4 * width);
    parallel_for(count, grain, [&](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i) {
        T* row = data + rows[i] * weight.stride[0];
        double total = 0;
        for (int64_t j = 0; j < width; ++j) {
          const double size = std::abs(row[j * step]);
          total += power == 2 ? size * size : std::pow(size, power);
        }
        const double norm = std::pow(total, 1 / power);
        if (!(norm > limit)) continue;
        const T factor = T(limit / (norm + 1e-7));
        for (int64_t j = 0; j < width; ++j) row[j * step] *= factor;
      }
    });
  });
}
LT_KERNEL(embedding_renorm);

void LookupTable_updateOutput(const Tensor& input, Tensor& output, const Tensor& weight) {
  embedding(output, weight, input, 1);
}
LT_THNN(LookupTable_updateOutput);

void LookupTable_accGradParameters(const Tensor& input, const Tensor& grad_output,
                                   Tensor& grad_weight, Tensor* /*counts*/, Tensor* /*sorted*/,
                                   Tensor* /*order*/, bool by_frequency, int64_t padding,
                                   double scale) {
  embedding_backward(grad_weight, grad_output, input, padding, by_frequency, scale, 1);
}
LT_THNN(LookupTable_accGradParameters);

void LookupTable_renorm(const Tensor& input, Tensor& weight, double limit, double power) {
  embedding_renorm(weight, input, limit, power, 1);
}
LT_THNN(LookupTable_renorm);

}  // namespace
}  // namespace lt::nn
