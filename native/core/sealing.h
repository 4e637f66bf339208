// A sealed storage holds a copy of an array that could not be shared. A write to it would never
// reach the array, and so is an error. While there is one, the door checks what kernels write.
#pragma once

#include "core/storage.h"

namespace lt {

void require_unsealed(const Storage* storage);

}  // namespace lt
