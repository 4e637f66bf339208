// Convolution over a table of connections. Row c of the table joins an input plane to an output
// plane through the kernel weight[c]. The work is that of the listed connections alone.
#include <vector>

#include "core/loop.h"
#include "nn/spatial/bias.h"
#include "nn/spatial/planes.h"

namespace lt::spatial {
namespace {

// A convolution maps large planes to small ones; a full convolution, small to large.
enum Side { kLarge, kSmall };

struct Map {
  Map(const Tensor& input, const Tensor& weight, const Tensor& table, Int inputs, Int outputs,
      Int dW, Int dH, bool full)
      : from(full ? kSmall : kLarge), to(full ? kLarge : kSmall), step_x(dW), step_y(dH) {
    const Planes planes(sample_or_batch(input, 2), 2);
    require_layer_type(weight, input);
    require_steps({dH, dW}, 2, 1, "stride");
    require_steps({inputs, outputs}, 2, 1, "numbers of planes");
    require(weight.dim() == 3 && table.shape() == Shape{weight.size[0], 2},
            "expected a kernel for each row of a table with two columns, got weights ", weight,
            " and a table ", table);
    require(input.size[input.dim() - 3] >= inputs, "expected an input with ", inputs,
            " planes, got ", input);
    const Planes kernel(weight.shape(), 2);
    kernel_y = kernel.axis[1], kernel_x = kernel.axis[2];
    const int64_t height = planes.axis[1], width = planes.axis[2];
    require(full || (height >= kernel_y && width >= kernel_x), "an input of size ", input,
            " is smaller than the kernel, ", kernel_y, " x ", kernel_x);
    const int64_t batch = input.dim() == 4 ? input.size[0] : 1;
    sizes[from] = {batch, input.size[input.dim() - 3], height, width};
    sizes[to] =
        full ? Shape{batch, outputs, (height - 1) * dH + kernel_y, (width - 1) * dW + kernel_x}
             : Shape{batch, outputs, (height - kernel_y) / dH + 1, (width - kernel_x) / dW + 1};
    output_sizes = sizes[to];
    if (input.dim() == 3) output_sizes.erase(0);
    read(table, inputs, outputs);
  }

  void read(const Tensor& table, Int inputs, Int outputs) {
    const Tensor dense = table.to(LT_DOUBLE).contiguous();
    const double* row = dense.data<double>();
    ends.resize(table.size[0]);
    for (auto& end : ends) {
      require(row[0] >= 1 && row[0] <= inputs && row[1] >= 1 && row[1] <= outputs,
              "the connection from plane ", row[0], " to plane ", row[1], " is outside the ",
              inputs, " input and ", outputs, " output planes");
      end[from] = static_cast<int64_t>(row[0]) - 1;
      end[to] = static_cast<int64_t>(row[1]) - 1;
      row += 2;
    }
  }

  // For each tap of connection c and each row of its small plane, calls `visit(tap, large, small)`
  // with the offsets of the weight, and of the first elements that it joins.
  template <class Visit>
  void for_each_row(int64_t sample, int64_t c, const Visit& visit) const {
    const auto first_row = [&](Side side) {
      return (sample * sizes[side][1] + ends[c][side]) * sizes[side][2];
    };
    for (int64_t y = 0; y < sizes[kSmall][2]; ++y) {
      const int64_t small = (first_row(kSmall) + y) * sizes[kSmall][3];
      for (int64_t i = 0; i < kernel_y; ++i) {
        const int64_t large = (first_row(kLarge) + y * step_y + i) * sizes[kLarge][3];
        for (int64_t j = 0; j < kernel_x; ++j) {
          visit((c * kernel_y + i) * kernel_x + j, large + j, small);
        }
      }
    }
  }

  int64_t cost_per_connection() const {
    return sizes[kSmall][2] * sizes[kSmall][3] * kernel_y * kernel_x;
  }

  // Overwrites the dense planes of side `target` with what the other side's give them.
  void carry(const Tensor& result, const Tensor& source, const Tensor& weight, Side target) const {
    const Tensor kernels = weight.contiguous();
    fill(result, 0);
    with_float(source.type, [&](auto zero) {
      using T = decltype(zero);
      T *const out = result.data<T>(), *const in = source.data<T>(), *const w = kernels.data<T>();
      const int64_t width = sizes[kSmall][3], connections = ends.size(), step = step_x;
      const auto row = [=](int64_t tap, int64_t large, int64_t small) {
        const T factor = w[tap];
        if (target == kSmall) {
          for (int64_t x = 0; x < width; ++x) out[small + x] += factor * in[large + x * step];
        } else {
          for (int64_t x = 0; x < width; ++x) out[large + x * step] += factor * in[small + x];
        }
      };
      // Each thread takes the connections that end in its own planes.
      const int64_t planes = sizes[target][1], cost = cost_per_connection() * connections / planes;
      parallel_for(sizes[target][0] * planes, grain_for(cost), [&](int64_t begin, int64_t end) {
        for (int64_t sample = begin / planes; sample * planes < end; ++sample) {
          for (int64_t c = 0; c < connections; ++c) {
            const int64_t plane = sample * planes + ends[c][target];
            if (plane >= begin && plane < end) for_each_row(sample, c, row);
          }
        }
      });
    });
  }

  void add_weight_gradient(const Tensor& grad_weight, const Tensor& large_planes,
                           const Tensor& small_planes, double scale) const {
    with_float(grad_weight.type, [&](auto zero) {
      using T = decltype(zero);
      T* const w = grad_weight.data<T>();
      const T *const a = large_planes.data<T>(), *const b = small_planes.data<T>();
      const int64_t batch = sizes[kSmall][0], width = sizes[kSmall][3];
      const auto row = [&](int64_t tap, int64_t large, int64_t small) {
        T total = 0;
        for (int64_t x = 0; x < width; ++x) total += a[large + x * step_x] * b[small + x];
        w[tap] += scale * total;
      };
      parallel_for(ends.size(), grain_for(batch * cost_per_connection()), [&](Int begin, Int end) {
        for (int64_t c = begin; c < end; ++c) {
          for (int64_t sample = 0; sample < batch; ++sample) for_each_row(sample, c, row);
        }
      });
    });
  }

  Side from, to;
  int64_t step_x, step_y, kernel_x, kernel_y;
  Shape sizes[2];  // by Side, with a batch dimension
  Shape output_sizes;
  std::vector<std::array<int64_t, 2>> ends;  // each connection's planes, by Side
};

template <bool kFull>
struct Entries {
  static void forward(const Tensor& input, Tensor& output, const Tensor& weight, const Tensor* bias,
                      const Tensor& table, Int inputs, Int outputs, Int dW, Int dH) {
    const Map map(input, weight, table, inputs, outputs, dW, dH, kFull);
    nn::require_separate(output, &weight, "the weight");
    produce(output, map.output_sizes, input, [&](const Tensor& result, const Tensor& source) {
      map.carry(result, source, weight, map.to);
      if (bias) add_bias(result.view(map.sizes[map.to]), *bias);
    });
  }

  static void backward(const Tensor& input, const Tensor& grad_output, Tensor& grad_input,
                       const Tensor& weight, const Tensor*, const Tensor& table, Int inputs,
                       Int outputs, Int dW, Int dH) {
    const Map map(input, weight, table, inputs, outputs, dW, dH, kFull);
    require_sizes(grad_output, map.output_sizes, "gradOutput");
    nn::require_separate(grad_input, &weight, "the weight");
    produce(grad_input, input.shape(), grad_output, [&](const Tensor& result, const Tensor& given) {
      map.carry(result, given, weight, map.from);
    });
  }

  static void accumulate(const Tensor& input, const Tensor& grad_output, Tensor& grad_weight,
                         Tensor* grad_bias, const Tensor& table, Int inputs, Int outputs, Int dW,
                         Int dH, double scale) {
    const Map map(input, grad_weight, table, inputs, outputs, dW, dH, kFull);
    require_sizes(grad_output, map.output_sizes, "gradOutput");
    const Tensor in = input.contiguous(), given = grad_output.contiguous();
    if (grad_bias) add_bias_gradient(*grad_bias, given.view(map.sizes[map.to]), scale);
    const DenseResult dense(grad_weight, {&in, &given}, DenseResult::kAccumulate);
    map.add_weight_gradient(dense, kFull ? given : in, kFull ? in : given, scale);
    dense.finish();
  }
};
LT_THNN_LAYER(SpatialConvolutionMap, Entries<false>);
LT_KERNEL_NAMED("THNN.SpatialConvolutionMap_accGradParameters", Entries<false>::accumulate);
LT_THNN_LAYER(SpatialFullConvolutionMap, Entries<true>);
LT_KERNEL_NAMED("THNN.SpatialFullConvolutionMap_accGradParameters", Entries<true>::accumulate);

}  // namespace
}  // namespace lt::spatial
