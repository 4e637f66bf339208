#include "core/streaming.h"

#include <atomic>
#include <cstdio>

#include "core/kernel.h"

namespace lt {
namespace {

// The C library's figure is that of the whole socket on AMD, so this asks the kernel.
int64_t last_level_bytes() {
  long kilobytes = 32768;
  if (FILE* file = std::fopen("/sys/devices/system/cpu/cpu0/cache/index3/size", "re")) {
    if (std::fscanf(file, "%ldK", &kilobytes) != 1) kilobytes = 32768;
    std::fclose(file);
  }
  return kilobytes << 10;
}

std::atomic<int64_t>& cache_bytes() {
  static std::atomic<int64_t> bytes{last_level_bytes()};
  return bytes;
}

// Lets tests reach the streaming loops with small tensors. Returns the size that it replaces.
int64_t assume_cache_bytes(int64_t bytes) { return cache_bytes().exchange(bytes); }
LT_KERNEL(assume_cache_bytes);

}  // namespace

bool overflows_cache(int64_t bytes) { return bytes > cache_bytes(); }

}  // namespace lt
