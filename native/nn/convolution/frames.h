// Convolution of sequences whose features lie together, as Torch7's temporal layers keep them. A
// window is then a run of whole frames, so each pass is a plain matrix product, and nothing is
// transposed.
#pragma once

#include "core/tensor.h"
#include "nn/convolution/job.h"

namespace lt {

// Whether all three, which have the engine's sizes, are contiguous as [first][last][middle].
bool lie_as_frames(const ConvolutionJob& job, const Tensor& input, const Tensor& output,
                   const Tensor& weight);

void convolve_frames(const ConvolutionJob& job, const Tensor& input, const Tensor& output,
                     const Tensor& weight);

}  // namespace lt
