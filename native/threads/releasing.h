// For objects that hold references to others, as tds containers and parcels do.
#pragma once

#include <vector>

#include "core/object.h"

namespace lt {

// Like release_object. Releases that this one causes wait for their turn, so that freeing a chain
// of any length takes no more stack than freeing one link.
inline void release_in_turn(void* object) {
  thread_local std::vector<void*>* waiting = nullptr;
  if (waiting) return waiting->push_back(object);
  std::vector<void*> line;
  waiting = &line;
  release_object(object);
  while (!line.empty()) {
    void* const next = line.back();
    line.pop_back();
    release_object(next);
  }
  waiting = nullptr;
}

}  // namespace lt
