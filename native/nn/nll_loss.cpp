// The negative log-likelihood of class labels. The input is [class] or [batch][class][anything],
// and there is one label for each position outside the class dimension.
#include "core/kernel.h"
#include "core/loop.h"
#include "nn/arguments.h"

namespace lt::nn {
namespace {

struct Labels {
  Labels(const Tensor& x, const Tensor& target, std::optional<int64_t> ignored, int64_t base)
      : shape(x, x.dim() > 1), classes(target, shape.length, base, "target class", ignored) {
    require(classes.size() == shape.outer * shape.inner, "expected ", shape.outer * shape.inner,
            " targets for an input of size ", x, ", got ", target);
  }

  // Calls `body(i, offset, weight)` for each label that is not ignored, where `offset` locates its
  // class in a contiguous input.
  template <class T, class Body>
  void each(const Tensor* class_weights, Body body) const {
    const PerChannel<T> weights(class_weights, shape.length, "the weight tensor");
    for (int64_t sample = 0, i = 0; sample < shape.outer; ++sample) {
      for (int64_t place = 0; place < shape.inner; ++place, ++i) {
        if (classes[i] < 0) continue;
        body(i, (sample * shape.length + classes[i]) * shape.inner + place,
             weights.value_or(classes[i], 1));
      }
    }
  }

  Around shape;
  Indices classes;
};

struct Loss {
  double total = 0, weight = 0;
};

// `losses`, if given, is contiguous and has an element for each label.
Loss measure(const Tensor& x, const Labels& labels, const Tensor* weights, const Tensor* losses) {
  return with_float(x.type, [&](auto zero) {
    using T = decltype(zero);
    const Tensor in = x.contiguous();
    const T* scores = in.data<T>();
    T* each = losses ? losses->data<T>() : nullptr;
    Loss sum;
    labels.each<T>(weights, [&](int64_t i, int64_t offset, T weight) {
      if (each) each[i] = -scores[offset] * weight;
      sum.total -= scores[offset] * weight;
      sum.weight += weight;
    });
    return sum;
  });
}

// Each label's loss has the gradient `grad(i)`.
template <class Grad>
void scatter_gradient(Tensor& grad_x, const Tensor& x, const Labels& labels, const Tensor* weights,
                      Grad grad) {
  with_float(x.type, [&](auto zero) {
    using T = decltype(zero);
    shape_like(grad_x, x);
    const DenseResult result(grad_x);
    fill(result, 0);
    T* dx = result.data<T>();
    labels.each<T>(weights,
                   [&](int64_t i, int64_t offset, T weight) { dx[offset] = T(-weight * grad(i)); });
    result.finish();
  });
}

// Gives `losses` the shape of `target`, and 0 where that equals `ignored`. Returns the total weight
// of the other labels, by which a mean is divided.
double nll_loss(Tensor& losses, const Tensor& x, const Tensor& target, const Tensor* weights,
                int64_t ignored, int64_t base) {
  const Labels labels(x, target, ignored, base);
  const Tensor each(x.type, target.shape());
  fill(each, 0);
  const double weight = measure(x, labels, weights, &each).weight;
  shape_like(losses, each);
  copy(losses, each);
  return weight;
}
LT_KERNEL(nll_loss);

// `grad_losses` has an element for each label, or one for all.
void nll_loss_backward(Tensor& grad_x, const Tensor& grad_losses, const Tensor& x,
                       const Tensor& target, const Tensor* weights, int64_t ignored, int64_t base) {
  const Labels labels(x, target, ignored, base);
  const int64_t step = grad_losses.numel() != 1;
  if (step) require_same_count(grad_losses, target);
  const Tensor grads = grad_losses.to(LT_DOUBLE).clone();
  scatter_gradient(grad_x, x, labels, weights,
                   [step, data = grads.data<double>()](int64_t i) { return data[i * step]; });
}
LT_KERNEL(nll_loss_backward);

void criterion_output(const Tensor& input, const Labels& labels, Tensor& output, bool average,
                      const Tensor* weights, Tensor& total_weight) {
  const Loss loss = measure(input, labels, weights, nullptr);
  set_scalar(output, input, average && loss.weight != 0 ? loss.total / loss.weight : loss.total);
  set_scalar(total_weight, input, loss.weight);
}

void criterion_gradient(const Tensor& input, const Labels& labels, Tensor& grad_input, bool average,
                        const Tensor* weights, const Tensor& total_weight) {
  require(total_weight.numel() > 0, "the total weight is empty: call forward first");
  const double total = with_float(
      total_weight.type, [&](auto zero) -> double { return *total_weight.data<decltype(zero)>(); });
  const double share = total <= 0 ? 0 : average ? 1 / total : 1;
  scatter_gradient(grad_input, input, labels, weights, [share](int64_t) { return share; });
}

Labels class_labels(const Tensor& input, const Tensor& target, int64_t ignored) {
  require(input.dim() == 1 || input.dim() == 2, "input tensor should be 1D or 2D, but is ", input);
  require(target.dim() == 1, "multi-target not supported: expected a 1D target, got ", target);
  return Labels(input, input.dim() == 1 ? target.narrow(0, 0, 1) : target, ignored, 1);
}

void ClassNLLCriterion_updateOutput(const Tensor& input, const Tensor& target, Tensor& output,
                                    bool average, const Tensor* weights, Tensor& total_weight,
                                    int64_t ignored) {
  criterion_output(input, class_labels(input, target, ignored), output, average, weights,
                   total_weight);
}
LT_THNN(ClassNLLCriterion_updateOutput);

void ClassNLLCriterion_updateGradInput(const Tensor& input, const Tensor& target,
                                       Tensor& grad_input, bool average, const Tensor* weights,
                                       const Tensor& total_weight, int64_t ignored) {
  criterion_gradient(input, class_labels(input, target, ignored), grad_input, average, weights,
                     total_weight);
}
LT_THNN(ClassNLLCriterion_updateGradInput);

Labels pixel_labels(const Tensor& input, const Tensor& target) {
  require(input.dim() == 4, "only batches of spatial inputs supported (4D tensors), got ", input);
  const Shape expected{input.size[0], input.size[2], input.size[3]};
  require(target.shape() == expected, "expected a target of size ", expected,
          " for an input of size ", input, ", got ", target);
  return Labels(input, target, std::nullopt, 1);
}

void SpatialClassNLLCriterion_updateOutput(const Tensor& input, const Tensor& target,
                                           Tensor& output, bool average, const Tensor* weights,
                                           Tensor& total_weight) {
  criterion_output(input, pixel_labels(input, target), output, average, weights, total_weight);
}
LT_THNN(SpatialClassNLLCriterion_updateOutput);

void SpatialClassNLLCriterion_updateGradInput(const Tensor& input, const Tensor& target,
                                              Tensor& grad_input, bool average,
                                              const Tensor* weights, const Tensor& total_weight) {
  criterion_gradient(input, pixel_labels(input, target), grad_input, average, weights,
                     total_weight);
}
LT_THNN(SpatialClassNLLCriterion_updateGradInput);

}  // namespace
}  // namespace lt::nn
