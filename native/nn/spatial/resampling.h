// Padding and upsampling in 1, 2 or 3 dimensions: each output element comes from input elements
// that are chosen along each axis separately.
#pragma once

#include <vector>

#include "nn/spatial/planes.h"

namespace lt::spatial {

// An Entry for each output position along each axis.
template <class Entry>
struct AxisTables {
  // `make(d, i, input size, output size)` is the entry for position i along spatial dimension d.
  template <class Make>
  AxisTables(const Shape& input_sizes, const Shape& last_output_sizes, const Make& make)
      : input(input_sizes, last_output_sizes.dim()),
        output(ending_in(input_sizes, last_output_sizes), input.rank) {
    output.require_room();
    for (int a = 0; a < kAxes; ++a) {
      const int d = a - (kAxes - input.rank);
      along[a].resize(output.axis[a]);
      for (int64_t i = 0; d >= 0 && i < output.axis[a]; ++i) {
        along[a][i] = make(d, i, input.axis[a], output.axis[a]);
      }
    }
  }

  Planes input, output;
  std::array<std::vector<Entry>, kAxes> along;
};

// Each output element is the input element at the listed positions, or a constant.
struct Selection : AxisTables<int64_t> {
  static constexpr int64_t kConstant = -1;
  using AxisTables::AxisTables;

  void apply(Tensor& result, const Tensor& source, double constant = 0) const;  // of any type
  void gradient(Tensor& grad_input, const Tensor& grad_output) const;
};

// A point between two neighbours.
struct Blend {
  static Blend at(double position, int64_t size) {
    const double inside = std::clamp<double>(position, 0, size - 1);
    return {static_cast<int64_t>(inside), inside - static_cast<int64_t>(inside)};
  }

  int64_t low = 0;
  double weight = 0;  // of the element after `low`, which is not read if this is 0
};

// Each output element is interpolated linearly along each axis.
struct Interpolation : AxisTables<Blend> {
  using AxisTables::AxisTables;

  void apply(Tensor& result, const Tensor& source) const;
  void gradient(Tensor& grad_input, const Tensor& grad_output) const;
};

}  // namespace lt::spatial
