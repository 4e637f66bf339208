// Torch7's layers store the place of a maximum in four ways, which users read and saved models
// hold. These convert between them and the places in a plane, from 1, that the kernels use.
#pragma once

#include "nn/spatial/pooling.h"

namespace lt::spatial {

enum class Stored {
  kPlace,       // Spatial: the kernels' own form
  kFrame,       // Temporal: the frame within the window, from 0
  kPacked,      // Volumetric: the tap along each axis, from 0, a byte each, outermost axis lowest
  kRowsColumns  // adaptive: all rows within windows, from 1, then all columns, along a new
                // dimension
};

// Max pooling that leaves its indices in the form `stored`.
void max_pool_storing(Tensor& output, Tensor& indices, const Tensor& input, const Regions& regions,
                      Stored stored);

// Fails if an index lies outside its window's part of the input.
Tensor stored_places(const Tensor& indices, const Regions& regions, Stored stored);

}  // namespace lt::spatial
