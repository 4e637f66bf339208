// What the image kernels share: the three pixel types, and the layout of a picture.
#pragma once

#include "core/kernel.h"
#include "core/parallel.h"

namespace lt::image {

// Calls `body(T{})` for the C++ type of a Byte, Float or Double tensor.
template <class Body>
void with_pixel(int type, Body&& body) {
  if (type == LT_BYTE) return body(uint8_t{});
  require(type == LT_FLOAT || type == LT_DOUBLE,
          "expected a ByteTensor, FloatTensor or DoubleTensor, got a ", type_name(type), "Tensor");
  with_float(type, body);
}

// What pixels of type T are mixed in.
template <class T>
using Mix = std::conditional_t<std::is_same_v<T, double>, double, float>;

// Bytes are rounded and saturate; NaN becomes 0.
template <class T, class Real>
[[gnu::always_inline]] inline T to_pixel(Real value) {
  if constexpr (is_float<T>) {
    return static_cast<T>(value);
  } else {
    const Real raised = value + Real(0.5);
    const Real positive = raised > 0 ? raised : 0;
    return static_cast<T>(static_cast<int>(positive < 255 ? positive : 255));
  }
}

// The sizes of an HxW or CxHxW tensor.
struct Layout {
  int64_t channels, height, width;

  Layout(const Tensor& picture, const char* role) {
    const int dims = picture.dim();
    require((dims == 2 || dims == 3) && picture.numel() > 0, role, " must be HxW or CxHxW, got ",
            picture);
    channels = dims == 3 ? picture.size[0] : 1;
    height = picture.size[dims - 2];
    width = picture.size[dims - 1];
  }

  int64_t area() const { return height * width; }
};

inline void require_same_type(const Tensor& out, const Tensor& source) {
  require(out.type == source.type, "the result is a ", type_name(out.type),
          "Tensor, but the image is a ", type_name(source.type), "Tensor");
}

// For kernels whose result's sizes are an input.
inline void require_same_depth(const Layout& out, const Layout& source) {
  require(out.channels == source.channels, "src and dst depths do not match (", source.channels,
          " and ", out.channels, ")");
}

}  // namespace lt::image
