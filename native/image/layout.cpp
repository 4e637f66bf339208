// Moves pixels about: from a decoder's interleaved samples into planes, and into mirror images.
#include <array>

#include "image/pixels.h"

namespace lt::image {
namespace {

template <class T>
T from_sample(unsigned sample, unsigned largest) {
  if constexpr (is_float<T>) return T(sample) / T(largest);
  return largest > 255 ? sample >> 8 : sample;
}

// Fills the CxHxW `out` from `length` bytes of HxWxC samples, which have 8 bits or 16 big-endian.
void image_deinterleave(Tensor& out, const char* bytes, int64_t length) {
  const Layout layout(out, "the result");
  const int64_t channels = layout.channels, area = layout.area();
  const bool wide = length == 2 * out.numel();
  require(out.is_contiguous() && (wide || length == out.numel()), length,
          " bytes are not the samples of an image of size ", out);
  with_pixel(out.type, [&](auto zero) {
    using T = decltype(zero);
    std::array<T, 256> levels;
    for (unsigned sample = 0; sample < 256; ++sample) levels[sample] = from_sample<T>(sample, 255);
    T* const planes = out.data<T>();
    for (int64_t c = 0; c < channels; ++c) {
      T* plane = planes + c * area;
      const uint8_t* sample = reinterpret_cast<const uint8_t*>(bytes) + (wide ? 2 * c : c);
      if (wide) {
        for (int64_t i = 0; i < area; ++i, sample += 2 * channels) {
          plane[i] = from_sample<T>(sample[0] << 8 | sample[1], 65535);
        }
      } else {
        for (int64_t i = 0; i < area; ++i, sample += channels) plane[i] = levels[*sample];
      }
    }
  });
}
LT_KERNEL(image_deinterleave);

void image_flip(Tensor& out, const Tensor& source, int64_t dimension) {
  require_same_type(out, source);
  source.require_dim(dimension);
  const Tensor in = source.contiguous();
  out.resize_as(in);
  if (in.numel() == 0) return;
  const DenseResult result(out, {&in});
  const int64_t count = in.size[dimension];
  int64_t run = 1;
  for (int d = dimension + 1; d < in.dim(); ++d) run *= in.size[d];
  const int64_t block = count * run;
  with_width(element_size(in.type), [&](auto zero) {
    using T = decltype(zero);
    const T* const all = reinterpret_cast<const T*>(in.bytes());
    T* const flipped = reinterpret_cast<T*>(result.bytes());
    parallel_for(in.numel() / block, grain_for(block), [&](int64_t begin, int64_t end) {
      for (int64_t start = begin * block; start < end * block; start += block) {
        const T* from = all + start;
        T* to = flipped + start;
        if (run == 1) {
          std::reverse_copy(from, from + count, to);
          continue;
        }
        for (int64_t i = 0; i < count; ++i) {
          std::copy_n(from + (count - 1 - i) * run, run, to + i * run);
        }
      }
    });
  });
  result.finish();
}
LT_KERNEL(image_flip);

}  // namespace
}  // namespace lt::image
