// Torch7's matrix and vector products, each as a general matrix product.
#include "ops/blas.h"

#include "core/kernel.h"
#include "core/parallel.h"

namespace lt {

void gemm(const Tensor& out, double beta, double alpha, const Tensor& a, const Tensor& b) {
  static const auto kernel =
      tuned<void(Tensor&, double, double, const Tensor&, const Tensor&)>("gemm");
  kernel(const_cast<Tensor&>(out), beta, alpha, a, b);
}

void multiply(const BiasedProduct& product) {
  static const auto kernel = tuned<void(void*)>("multiply_with_bias");
  kernel(const_cast<BiasedProduct*>(&product));
}

namespace {

// A product knows the sizes of its result, and adds itself to beta times that result.
struct MatrixMatrix {
  static Shape sizes(const Tensor& a, const Tensor& b) {
    require(a.dim() == 2 && b.dim() == 2 && a.size[1] == b.size[0], "size mismatch, m1: ", a,
            ", m2: ", b);
    return {a.size[0], b.size[1]};
  }
  static constexpr auto add = gemm;
};

struct MatrixVector {
  static Shape sizes(const Tensor& a, const Tensor& b) {
    require(a.dim() == 2 && b.dim() == 1 && a.size[1] == b.size[0], "size mismatch, ", a, ", ", b);
    return {a.size[0]};
  }
  static void add(const Tensor& out, double beta, double alpha, const Tensor& a, const Tensor& b) {
    gemm(out.unsqueeze(0), beta, alpha, b.contiguous().unsqueeze(0), a.transpose(0, 1));
  }
};

struct Outer {
  static Shape sizes(const Tensor& a, const Tensor& b) {
    require(a.dim() == 1 && b.dim() == 1, "expected two vectors, got ", a, " and ", b);
    return {a.size[0], b.size[0]};
  }
  static void add(const Tensor& out, double beta, double alpha, const Tensor& a, const Tensor& b) {
    gemm(out, beta, alpha, a.contiguous().unsqueeze(1), b.contiguous().unsqueeze(0));
  }
};

struct Batched {
  static Shape sizes(const Tensor& a, const Tensor& b) {
    require(a.dim() == 3 && b.dim() == 3 && a.size[2] == b.size[1],
            "size mismatch: wrong matrix size, batch1: ", a, ", batch2: ", b);
    require(a.size[0] == b.size[0], "equal number of batches expected, got ", a.size[0], ", ",
            b.size[0]);
    return {a.size[0], a.size[1], b.size[2]};
  }
  static void add(const Tensor& out, double beta, double alpha, const Tensor& a, const Tensor& b) {
    const DenseResult result(out, {&a, &b}, DenseResult::kAccumulate);
    const int64_t cost = a.size[1] * a.size[2] * b.size[2] / 8 + 256;
    parallel_for(a.size[0], grain_for(cost), [&](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i) {
        gemm(result.select(0, i), beta, alpha, a.select(0, i), b.select(0, i));
      }
    });
    result.finish();
  }
};

struct BatchSum {
  static Shape sizes(const Tensor& a, const Tensor& b) {
    Shape sizes = Batched::sizes(a, b);
    sizes.erase(0);
    return sizes;
  }
  static void add(const Tensor& out, double beta, double alpha, const Tensor& a, const Tensor& b) {
    const DenseResult result(out, {&a, &b}, DenseResult::kAccumulate);
    for (int64_t i = 0; i < a.size[0]; ++i) {
      gemm(result, i ? 1 : beta, alpha, a.select(0, i), b.select(0, i));
    }
    result.finish();
  }
};

// Only an empty result is resized, so that a mistake cannot spill from a view into its parent.
template <class Product>
void product(Tensor& out, const Tensor& a, const Tensor& b) {
  const Shape sizes = Product::sizes(a, b);
  if (out.dim() == 0) out.resize(sizes);
  require(out.shape() == sizes, "size mismatch, t: ", out, ", m1: ", a, ", m2: ", b);
  Product::add(out, 0, 1, a, b);
}

// out = beta * x + alpha * a * b
template <class Product>
void add_product(Tensor& out, double beta, const Tensor& x, double alpha, const Tensor& a,
                 const Tensor& b) {
  const Shape sizes = Product::sizes(a, b);
  require(x.shape() == sizes, "size mismatch, t: ", x, ", m1: ", a, ", m2: ", b);
  if (&out == &x) return Product::add(out, beta, alpha, a, b);
  if (out.storage && (out.storage == a.storage || out.storage == b.storage)) {
    const Tensor separate = x.clone();
    Product::add(separate, beta, alpha, a, b);
    out.resize(sizes);
    return copy(out, separate);
  }
  out.resize(sizes);
  if (beta != 0) copy(out, x);
  Product::add(out, beta, alpha, a, b);
}

LT_KERNEL_NAMED("mm", product<MatrixMatrix>);
LT_KERNEL_NAMED("mv", product<MatrixVector>);
LT_KERNEL_NAMED("ger", product<Outer>);
LT_KERNEL_NAMED("bmm", product<Batched>);
LT_KERNEL_NAMED("addmm", add_product<MatrixMatrix>);
LT_KERNEL_NAMED("addmv", add_product<MatrixVector>);
LT_KERNEL_NAMED("addr", add_product<Outer>);
LT_KERNEL_NAMED("baddbmm", add_product<Batched>);
LT_KERNEL_NAMED("addbmm", add_product<BatchSum>);

}  // namespace
}  // namespace lt
