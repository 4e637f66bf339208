#include "nn/spatial/convolution_layer.h"

#include "nn/spatial/bias.h"

namespace lt::spatial {
namespace {

using Filters = ConvolutionLayer::Filters;

// A layer on one input, with everything checked, in the engine's terms.
class Call {
 public:
  Call(const ConvolutionLayer& layer, const Tensor& given, const Tensor& weight)
      : window(layer.window),
        transposed(layer.extra.dim() > 0),
        input(given.blank()),
        layer_(layer),
        rank_(window.stride.dim()),
        batched_(sample_or_batch(given, rank_).dim() == rank_ + 2) {
    require_layer_type(weight, given);
    input = inward(given);
    size_filters(weight);
    const int64_t planes = transposed ? filter_sizes[0] : filter_sizes[1] * window.groups;
    require(input.size[1] == planes, "expected an input with ", planes,
            layer.features_last ? " features per frame" : " planes", ", got ", given);
    size_output(given);
  }

  // A view of one of the layer's inputs or outputs as [batch][features][spatial...].
  Tensor inward(const Tensor& tensor) const {
    const Tensor batch = batched_ ? tensor : tensor.unsqueeze(0);
    return layer_.features_last ? batch.transpose(1, 2) : batch;
  }

  Shape outward(Shape sizes) const {
    if (layer_.features_last) std::swap(sizes[1], sizes[2]);
    if (!batched_) sizes.erase(0);
    return sizes;
  }

  Tensor checked_gradient(const Tensor& grad_output) const {
    require_sizes(grad_output, outward(output_sizes), "gradOutput");
    require_layer_type(input, grad_output);
    return inward(grad_output);
  }

  // Gives `result` the value that `compute(Tensor&)` makes in the engine's layout and `sizes`.
  template <class Compute>
  void deliver(Tensor& result, const Shape& sizes, const Compute& compute) const {
    require_layer_type(result, input);
    result.resize(outward(sizes));
    Tensor view = inward(result);
    compute(view);
  }

  // Views of a dense weight and bias with their elements in the engine's order.
  Tensor ordered_weight(const Tensor& dense) const {
    if (layer_.filters == Filters::kFrames) {
      return dense.view({filter_sizes[0], filter_sizes[2], filter_sizes[1]}).transpose(1, 2);
    }
    if (layer_.filters != Filters::kDepthwise) return dense;
    return dense.view({dense.size[0], window.groups, -1}).transpose(0, 1);
  }
  Tensor ordered_bias(const Tensor& dense) const {
    require(dense.numel() == output_sizes[1], "expected a bias for each of ", output_sizes[1],
            " output planes, got ", dense);
    if (layer_.filters != Filters::kDepthwise) return dense;
    return dense.view({-1, window.groups}).transpose(0, 1);
  }

  Tensor filters(const Tensor& weight) const {
    const Tensor ordered = ordered_weight(weight.contiguous());
    return layer_.filters == Filters::kFrames ? ordered : ordered.contiguous().view(filter_sizes);
  }

  Window window;
  bool transposed;
  Tensor input;
  Shape filter_sizes, output_sizes;

 private:
  void size_filters(const Tensor& weight) {
    const Shape kernel = layer_.kernel.dim() ? layer_.kernel : last_sizes(weight.shape(), rank_);
    require_steps(kernel, rank_, 1, "kernel size");
    const int64_t taps = Planes(kernel, rank_).area;
    require(weight.numel() > 0 && weight.numel() / weight.size[0] % taps == 0, "a weight of size ",
            weight, " does not hold kernels of size ", kernel);
    int64_t count = weight.size[0], depth = weight.numel() / count / taps;
    if (layer_.filters == Filters::kRows) window.groups = count;
    if (layer_.filters == Filters::kDepthwise) window.groups = depth, count *= depth, depth = 1;
    require(window.groups >= 1 && count % window.groups == 0, "a weight of size ", weight,
            " cannot be split into ", window.groups, " groups");
    filter_sizes = kernel;
    filter_sizes.insert(0, depth);
    filter_sizes.insert(0, count);
  }

  void size_output(const Tensor& given) {
    require_steps(window.stride, rank_, 1, "stride");
    require_steps(window.padding, rank_, 0, "padding");
    require_steps(window.dilation, rank_, 1, "dilation");
    const Planes planes(input.shape(), rank_);
    output_sizes = {input.size[0], transposed ? filter_sizes[1] * window.groups : filter_sizes[0]};
    for (int d = 0; d < rank_; ++d) {
      const int64_t size = input.size[d + 2], stride = window.stride[d];
      const int64_t reach = (filter_sizes[d + 2] - 1) * window.dilation[d] + 1;
      const int64_t margin = reach - 2 * window.padding[d];
      require(!transposed || (layer_.extra[d] >= 0 && layer_.extra[d] < stride),
              "the output adjustment ", layer_.extra, " must be smaller than the stride ",
              window.stride);
      output_sizes.push_back(transposed      ? (size - 1) * stride + margin + layer_.extra[d]
                             : size < margin ? 0
                                             : (size - margin) / stride + 1);
      require(output_sizes[d + 2] >= 1, "Output size is too small: nothing is left of an input of ",
              "size ", given, " with kernel ", last_sizes(filter_sizes, rank_), " and padding ",
              window.padding);
    }
  }

  const ConvolutionLayer& layer_;
  int rank_;
  bool batched_;
};

// Calls `add(dense)` on a stand-in for a gradient with its elements ordered by `order`.
template <class Order, class Add>
void accumulate_into(const Tensor& gradient, const Order& order, const Add& add) {
  const DenseResult dense(gradient, {}, DenseResult::kAccumulate);
  const Tensor ordered = order(dense);
  const DenseResult dense_ordered(ordered, {}, DenseResult::kAccumulate);
  add(dense_ordered);
  dense_ordered.finish();
  dense.finish();
}

}  // namespace

void ConvolutionLayer::forward(Tensor& output, const Tensor& input, const Tensor& weight,
                               const Tensor* bias) const {
  const Call call(*this, input, weight);
  const Tensor kernels = call.filters(weight);
  Tensor biases = weight.blank();
  if (bias) biases = call.ordered_bias(bias->contiguous()).contiguous().view({-1});
  call.deliver(output, call.output_sizes, [&](Tensor& result) {
    if (call.transposed) {
      convolve_input_gradient(result, call.output_sizes, call.input, kernels, call.window);
      if (bias) add_bias(result, biases);
    } else {
      convolve(result, call.input, kernels, bias ? &biases : nullptr, call.window);
    }
  });
}

void ConvolutionLayer::backward(Tensor& grad_input, const Tensor& input, const Tensor& grad_output,
                                const Tensor& weight) const {
  const Call call(*this, input, weight);
  const Tensor kernels = call.filters(weight), given = call.checked_gradient(grad_output);
  call.deliver(grad_input, call.input.shape(), [&](Tensor& result) {
    if (call.transposed) {
      convolve(result, given, kernels, nullptr, call.window);
    } else {
      convolve_input_gradient(result, call.input.shape(), given, kernels, call.window);
    }
  });
}

void ConvolutionLayer::accumulate(const Tensor& grad_weight, const Tensor* grad_bias,
                                  const Tensor& input, const Tensor& grad_output,
                                  double scale) const {
  const Call call(*this, input, grad_weight);
  const Tensor given = call.checked_gradient(grad_output);
  const auto add_both = [&](const Tensor* biases) {
    if (filters == Filters::kFrames && grad_weight.is_contiguous()) {
      return convolve_weight_gradient(call.filters(grad_weight), biases, call.input, given, scale,
                                      call.window);
    }
    const auto order = [&](const Tensor& dense) { return call.ordered_weight(dense); };
    accumulate_into(grad_weight, order, [&](const Tensor& dense) {
      const Tensor kernels = dense.view(call.filter_sizes);
      if (call.transposed) {
        // First, since a GPU that runs out of memory here gets the whole call again.
        convolve_weight_gradient(kernels, nullptr, given, call.input, scale, call.window);
        if (biases) add_bias_gradient(*biases, given, scale);
      } else {
        convolve_weight_gradient(kernels, biases, call.input, given, scale, call.window);
      }
    });
  };
  if (!grad_bias) return add_both(nullptr);
  const auto order = [&](const Tensor& dense) { return call.ordered_bias(dense); };
  accumulate_into(*grad_bias, order, [&](const Tensor& dense) {
    const Tensor biases = dense.view({-1});
    add_both(&biases);
  });
}

}  // namespace lt::spatial
