#include "nn/convolution/convolution.h"

#include "core/kernel.h"
#include "core/parallel.h"
#include "nn/convolution/frames.h"

namespace lt {
namespace {

Axis make_axis(const Shape& input, const Tensor& weight, const Window& window, int d) {
  Axis axis{input[d + 2],      0, weight.size[d + 2], window.stride[d], window.padding[d],
            window.dilation[d]};
  require(axis.stride > 0, "stride should be greater than zero, got ", window.stride);
  require(axis.dilation > 0, "dilation should be greater than zero, got ", window.dilation);
  require(axis.padding >= 0, "padding cannot be negative, got ", window.padding);
  const int64_t padded = checked_sum(axis.in, checked_product(2, axis.padding));
  const int64_t reach = checked_product(axis.kernel - 1, axis.dilation);
  require(axis.in > 0 && reach < padded, "Output size is too small: an input of size ", input,
          " with padding ", window.padding, " is smaller than a kernel of size ", weight,
          " with dilation ", window.dilation);
  axis.out = (padded - reach - 1) / axis.stride + 1;
  return axis;
}

// Checks the shapes, and gives those of the output.
ConvolutionJob describe(ConvolutionJob::Pass pass, const Shape& input, const Tensor& weight,
                        const Window& window, Shape& output) {
  const int dims = weight.dim() - 2;
  require(dims >= 1 && dims <= 3 && weight.numel() > 0,
          "expected a weight of 3 to 5 dimensions, got ", weight);
  require(input.dim() == weight.dim(), "expected a ", weight.dim(), "D input, got ", input);
  require(
      window.stride.dim() == dims && window.padding.dim() == dims && window.dilation.dim() == dims,
      "expected ", dims, " values each of stride, padding and dilation");
  require(window.groups > 0 && weight.size[0] % window.groups == 0, "cannot split ", weight.size[0],
          " filters into ", window.groups, " groups");
  require(input[1] == weight.size[1] * window.groups, "expected an input with ",
          weight.size[1] * window.groups, " planes, got size ", input);
  with_float(weight.type, [](auto) {});

  ConvolutionJob job{};
  job.pass = pass;
  job.type = weight.type;
  job.batch = input[0];
  job.groups = window.groups;
  job.channels = weight.size[1];
  job.filters = weight.size[0] / window.groups;
  output = {input[0], weight.size[0]};
  Axis* const axes[] = {&job.depth, &job.height, &job.width};
  for (int d = 0; d < dims; ++d) {
    *axes[3 - dims + d] = make_axis(input, weight, window, d);
    output.push_back(axes[3 - dims + d]->out);
  }
  return job;
}

// A 1x1 kernel is a matrix product as it stands. And with many filters and few pixels, one image
// cannot repay a pass over the weights.
bool suits_unfolding(const ConvolutionJob& job) {
  const bool pointwise = job.depth.kernel * job.height.kernel * job.width.kernel == 1;
  const int64_t pixels = job.depth.out * job.output_plane();
  return job.groups == 1 && ((pointwise && job.filters * job.channels >= 256) ||
                             (job.filters >= 128 && pixels <= 256) || pixels <= 4);
}

void run_dense(ConvolutionJob& job, const Tensor& input, const Tensor& output,
               const Tensor& weight) {
  static const auto direct = tuned<void(void*)>("convolve_directly");
  static const auto correlate = tuned<bool(void*)>("correlate_by_winograd");
  static const auto add_gradient = tuned<bool(void*)>("add_weight_gradient_by_winograd");
  static const auto unfolded =
      tuned<void(void*, const Tensor&, const Tensor&, const Tensor&)>("convolve_unfolded");
  job.input = input.bytes();
  job.output = output.bytes();
  job.weight = weight.bytes();
  if (job.batch == 0) return;
  const auto& winograd = job.pass == ConvolutionJob::kWeightGradient ? add_gradient : correlate;
  if (job.type == LT_FLOAT && winograd(&job)) return;
  if (suits_unfolding(job)) return unfolded(&job, input, output, weight);
  direct(&job);
}

// The pass's own result has its sizes already.
void run(ConvolutionJob& job, const Tensor& input, const Tensor& output, const Tensor& weight,
         const Tensor* bias = nullptr) {
  input.require_type(job.type);
  output.require_type(job.type);
  const Tensor offsets = !bias                        ? weight.blank()
                         : may_overlap(*bias, output) ? bias->clone()
                                                      : bias->contiguous();
  job.bias = offsets.bytes();
  if (lie_as_frames(job, input, output, weight)) return convolve_frames(job, input, output, weight);
  const bool forward = job.pass == ConvolutionJob::kForward;
  if (job.pass == ConvolutionJob::kWeightGradient) {
    const Tensor in = input.contiguous(), out = output.contiguous();
    const DenseResult result(weight, {&in, &out}, DenseResult::kAccumulate);
    run_dense(job, in, out, result);
    return result.finish();
  }
  const Tensor source = (forward ? input : output).contiguous(), filters = weight.contiguous();
  const DenseResult result(forward ? output : input, {&source, &filters});
  forward ? run_dense(job, source, result, filters) : run_dense(job, result, source, filters);
  result.finish();
}

void require_per_filter(const Tensor& values, const Tensor& weight) {
  values.require_type(weight.type);
  require(values.numel() == weight.size[0], "expected a bias of ", weight.size[0],
          " elements, got size ", values);
}

void require_gradient_shape(const Tensor& grad_output, const Shape& output) {
  require(grad_output.shape() == output, "expected a gradOutput of size ", output, ", got ",
          grad_output);
}

void add_bias_gradient(const Tensor& grad_bias, const Tensor& grad_output, double scale) {
  static const auto sum = tuned<void(Tensor&, const Tensor&, int64_t)>("sum");
  static const auto add = tuned<void(Tensor&, const Tensor&, double, const Tensor&)>("add");
  if (grad_output.size[0] == 0) return;
  Tensor per_image(grad_bias.type), total(grad_bias.type), target = grad_bias;
  const int64_t filters = grad_output.size[1];
  if (grad_output.dim() == 3 && !grad_output.is_contiguous()) {
    per_image = grad_output.transpose(1, 2).contiguous().view({-1, filters});
  } else {
    sum(per_image, grad_output.contiguous().view({grad_output.size[0], filters, -1}), 2);
  }
  sum(total, per_image, 0);
  add(target, target, scale, total);
}

void convolution(Tensor& output, const Tensor& input, const Tensor& weight, const Tensor* bias,
                 const Shape& stride, const Shape& padding, const Shape& dilation, int64_t groups) {
  Shape sizes;
  ConvolutionJob job = describe(ConvolutionJob::kForward, input.shape(), weight,
                                {stride, padding, dilation, groups}, sizes);
  if (bias) require_per_filter(*bias, weight);
  input.require_type(weight.type);
  // These views outlast the resizing of a result that is one of the operands.
  const Tensor in = input, filters = weight, offsets = bias ? *bias : weight.blank();
  output.resize(sizes);
  run(job, in, output, filters, bias ? &offsets : nullptr);
}
LT_KERNEL(convolution);

void convolution_input_gradient(Tensor& grad_input, const Shape& input_sizes,
                                const Tensor& grad_output, const Tensor& weight,
                                const Shape& stride, const Shape& padding, const Shape& dilation,
                                int64_t groups) {
  Shape sizes;
  ConvolutionJob job = describe(ConvolutionJob::kInputGradient, input_sizes, weight,
                                {stride, padding, dilation, groups}, sizes);
  require_gradient_shape(grad_output, sizes);
  const Tensor gradient = grad_output, filters = weight;
  grad_input.resize(input_sizes);
  run(job, grad_input, gradient, filters);
}
LT_KERNEL(convolution_input_gradient);

void convolution_weight_gradient(Tensor& grad_weight, Tensor* grad_bias, const Tensor& input,
                                 const Tensor& grad_output, double scale, const Shape& stride,
                                 const Shape& padding, const Shape& dilation, int64_t groups) {
  Shape sizes;
  ConvolutionJob job = describe(ConvolutionJob::kWeightGradient, input.shape(), grad_weight,
                                {stride, padding, dilation, groups}, sizes);
  require_gradient_shape(grad_output, sizes);
  if (grad_bias) require_per_filter(*grad_bias, grad_weight);
  job.scale = scale;
  run(job, input, grad_output, grad_weight);
  if (grad_bias) add_bias_gradient(*grad_bias, grad_output, scale);
}
LT_KERNEL(convolution_weight_gradient);

}  // namespace

// Every layer of the family meets the door in these three calls.
void convolve(Tensor& output, const Tensor& input, const Tensor& weight, const Tensor* bias,
              const Window& window) {
  static const tuned<decltype(convolution)> kernel("convolution");
  kernel(output, input, weight, bias, window.stride, window.padding, window.dilation,
         window.groups);
}

void convolve_input_gradient(Tensor& grad_input, const Shape& input_sizes,
                             const Tensor& grad_output, const Tensor& weight,
                             const Window& window) {
  static const tuned<decltype(convolution_input_gradient)> kernel("convolution_input_gradient");
  kernel(grad_input, input_sizes, grad_output, weight, window.stride, window.padding,
         window.dilation, window.groups);
}

void convolve_weight_gradient(const Tensor& grad_weight, const Tensor* grad_bias,
                              const Tensor& input, const Tensor& grad_output, double scale,
                              const Window& window) {
  static const tuned<decltype(convolution_weight_gradient)> kernel("convolution_weight_gradient");
  kernel(const_cast<Tensor&>(grad_weight), const_cast<Tensor*>(grad_bias), input, grad_output,
         scale, window.stride, window.padding, window.dilation, window.groups);
}

}  // namespace lt
