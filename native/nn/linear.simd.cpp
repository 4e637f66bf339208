// nn.Linear's three passes, each one call. The input is a vector, or a matrix with a row per
// sample.
#include "core/kernel.h"
#include "core/parallel.h"
#include "core/small_jobs.h"
#include "nn/arguments.h"
#include "ops/blas.h"

namespace lt::nn {
namespace {

// With fewer products than this, plain loops finish before a matrix product has been set up.
constexpr int64_t kFewProducts = 512;

struct Sizes {
  Sizes(const Tensor& input, const Tensor& weight) {
    require(weight.dim() == 2, "the weight must be a matrix, not ", weight);
    out = weight.size[0];
    in = weight.size[1];
    require(input.dim() == 1 || input.dim() == 2, "input must be vector or matrix, not ", input);
    require(input.size[input.dim() - 1] == in, "size mismatch: expected ", in,
            " features, got an input of size ", input);
    input.require_type(weight.type);
    batched = input.dim() == 2;
    batch = batched ? input.size[0] : 1;
  }

  Shape with_width(int64_t width) const { return batched ? Shape{batch, width} : Shape{width}; }
  Tensor rows(const Tensor& tensor) const { return batched ? tensor : tensor.unsqueeze(0); }
  bool few() const { return in * out <= kFewProducts / std::max<int64_t>(batch, 1); }

  void check_gradient(const Tensor& gradOutput) const {
    require(gradOutput.dim() == 1 + batched && gradOutput.size[batched] == out &&
                gradOutput.numel() == batch * out,
            "size mismatch: expected a gradOutput of size ", with_width(out), ", got ", gradOutput);
  }
  void check_bias(const Tensor& bias) const {
    require(bias.numel() == out, "size mismatch: expected ", out, " biases, got ", bias);
  }

  int64_t batch, in, out;
  bool batched;
};

template <class T>
void add_scaled(T* to, T scale, const T* from, int64_t count) {
  for (int64_t i = 0; i < count; ++i) to[i] += scale * from[i];
}

template <class T>
void forward(const Sizes& n, const Tensor& input, const Tensor& output, const Tensor& weight,
             const Tensor* bias) {
  T* y = output.data<T>();
  const Tensor dense_bias = bias ? bias->contiguous() : weight.blank();
  const T* b = dense_bias.data<T>();
  if (!n.few() || !input.is_contiguous() || !weight.is_contiguous()) {
    return multiply({n.rows(output), n.rows(input), weight.transpose(0, 1), 0, 1, nullptr, b});
  }
  const T *x = input.data<T>(), *w = weight.data<T>();
  for (int64_t row = 0; row < n.batch; ++row, x += n.in, y += n.out) {
    for (int64_t o = 0; o < n.out; ++o) {
      T sum = 0;
      for (int64_t i = 0; i < n.in; ++i) sum += w[o * n.in + i] * x[i];
      y[o] = bias ? b[o] + sum : sum;
    }
  }
}

void Linear_updateOutput(const Tensor& input, Tensor& output, const Tensor& weight,
                         const Tensor* bias, const Tensor* /*addBuffer*/) {
  const Sizes n(input, weight);
  if (bias) n.check_bias(*bias);
  require_separate(output, &weight, "the weight");
  require_separate(output, bias, "the bias");
  const Tensor x = input;
  output.resize(n.with_width(n.out));
  const DenseResult y(output, {&x, &weight, bias});
  with_float(weight.type, [&](auto zero) { forward<decltype(zero)>(n, x, y, weight, bias); });
  y.finish();
}
LT_THNN(Linear_updateOutput);

template <class T>
void backward(const Sizes& n, const Tensor& gradOutput, const Tensor& gradInput,
              const Tensor& weight) {
  const T *g = gradOutput.data<T>(), *w = weight.data<T>();
  T* to = gradInput.data<T>();
  if (!n.few() || !gradOutput.is_contiguous() || !weight.is_contiguous()) {
    return gemm(n.rows(gradInput), 0, 1, n.rows(gradOutput), weight);
  }
  std::fill_n(to, n.batch * n.in, T{0});
  for (int64_t row = 0; row < n.batch; ++row, g += n.out, to += n.in) {
    for (int64_t o = 0; o < n.out; ++o) add_scaled(to, g[o], w + o * n.in, n.in);
  }
}

void Linear_updateGradInput(const Tensor& input, const Tensor& gradOutput, Tensor& gradInput,
                            const Tensor& weight) {
  const Sizes n(input, weight);
  n.check_gradient(gradOutput);
  require_separate(gradInput, &weight, "the weight");
  const Tensor g = gradOutput;
  gradInput.resize(n.with_width(n.in));
  const DenseResult result(gradInput, {&g, &weight});
  with_float(weight.type, [&](auto zero) { backward<decltype(zero)>(n, g, result, weight); });
  result.finish();
}
LT_THNN(Linear_updateGradInput);

template <class T>
void accumulate_weight(const Sizes& n, const Tensor& input, const Tensor& gradOutput,
                       const Tensor& gradWeight, double scale) {
  const T *x = input.data<T>(), *g = gradOutput.data<T>();
  T* to = gradWeight.data<T>();
  if (!n.few() || !input.is_contiguous() || !gradWeight.is_contiguous()) {
    return gemm(gradWeight, 1, scale, n.rows(gradOutput).transpose(0, 1), n.rows(input));
  }
  for (int64_t row = 0; row < n.batch; ++row, x += n.in, g += n.out) {
    for (int64_t o = 0; o < n.out; ++o) add_scaled(to + o * n.in, T(scale) * g[o], x, n.in);
  }
}

template <class T>
void accumulate_bias(const Sizes& n, const Tensor& gradOutput, const Tensor& gradBias, T scale) {
  const DenseResult dense(gradBias, {&gradOutput}, DenseResult::kAccumulate);
  const T* g = gradOutput.data<T>();
  T* to = dense.data<T>();
  // Rows are summed apart from the total, which may be the much larger bias itself.
  constexpr int64_t kColumns = 256;
  // Just after the weights' product, each thread has its share of the columns in its cache.
  int64_t parts = fine_part_count(n.out, std::max(kColumns, grain_for(n.batch)));
  if (parts == 1 && n.out >= 64 && n.batch * n.out >= kGrain / 8 && admit_small_job())
    parts = part_count(n.out, 32);
  parallel_parts(n.out, parts, [&](int64_t begin, int64_t end) {
    for (int64_t first = begin; first < end; first += kColumns) {
      const int64_t width = std::min(kColumns, end - first);
      T sums[kColumns];
      std::fill_n(sums, width, T{0});
      for (int64_t row = 0; row < n.batch; ++row) {
        add_scaled(sums, T{1}, g + row * n.out + first, width);
      }
      add_scaled(to + first, scale, sums, width);
    }
  });
  dense.finish();
}

void Linear_accGradParameters(const Tensor& input, const Tensor& gradOutput,
                              const Tensor* /*gradInput*/, const Tensor* /*weight*/,
                              const Tensor* bias, Tensor& gradWeight, Tensor* gradBias,
                              const Tensor* /*addBuffer*/, double scale) {
  const Sizes n(input, gradWeight);
  n.check_gradient(gradOutput);
  require(!bias || gradBias, "the layer has a bias but no gradBias");
  if (bias) n.check_bias(*gradBias);
  const Tensor g = gradOutput.contiguous();
  with_float(gradWeight.type, [&](auto zero) {
    using T = decltype(zero);
    accumulate_weight<T>(n, input, g, gradWeight, scale);
    if (bias) accumulate_bias<T>(n, g, *gradBias, T(scale));
  });
}
LT_THNN(Linear_accGradParameters);

}  // namespace
}  // namespace lt::nn
