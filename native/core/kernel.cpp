#include "core/kernel.h"

#include <cstdio>
#include <cstdlib>
#include <map>
#include <new>
#include <string_view>

#include "core/interrupt.h"
#include "core/worker.h"

extern "C" [[gnu::visibility("hidden")]] const lt::KernelRecord* const __start_lt_kernels[];
extern "C" [[gnu::visibility("hidden")]] const lt::KernelRecord* const __stop_lt_kernels[];

namespace lt {
namespace {

constexpr const char* kLevelNames[] = {"baseline", "avx2", "avx512"};

thread_local char last_error[1024];

int highest_cpu_level() {
#ifdef __x86_64__
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma")) return 0;
  const bool avx512 = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
                      __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl");
  return avx512 ? 2 : 1;
#else
  return 0;
#endif
}

// LUATORCH_SIMD lowers the level. OpenBLAS has a setting of its own, OPENBLAS_CORETYPE.
int allowed_level() {
  const char* wanted = std::getenv("LUATORCH_SIMD");
  const int highest = highest_cpu_level();
  for (int level = 0; wanted && level < highest; ++level) {
    if (std::string_view(wanted) == kLevelNames[level]) return level;
  }
  return highest;
}

struct Registry {
  Registry() {
    const int allowed = allowed_level();
    for (auto slot = __start_lt_kernels; slot != __stop_lt_kernels; ++slot) {
      const KernelRecord* record = *slot;
      if (record->level > allowed) continue;
      const KernelRecord*& best = kernels[record->name];
      if (!best || best->level < record->level) best = record;
      level = std::max(level, record->level);
    }
    for (const auto& [name, record] : kernels) names.append(name).append(" ");
  }

  std::map<std::string_view, const KernelRecord*> kernels;
  std::string names;
  int level = 0;
};

const Registry& registry() {
  static const auto* instance = new Registry;
  return *instance;
}

const char* simd_level() { return kLevelNames[registry().level]; }
LT_KERNEL(simd_level);

}  // namespace

const KernelRecord& find_kernel(const char* name) {
  const auto found = registry().kernels.find(name);
  require(found != registry().kernels.end(), "there is no kernel named ", name);
  return *found->second;
}

const Tensor& TensorList::operator[](int64_t i) const {
  return abi::Parameter<Tensor&>::get(reinterpret_cast<void*>(packed_[i + 1]), i + 1);
}

int abi::succeeded() noexcept {
  if (interrupted() || stop_due()) return kInterrupted;
  return collection_due() ? kCollectionDue : kOk;
}

int abi::failed(const std::exception& error) noexcept {
  const bool no_memory = dynamic_cast<const std::bad_alloc*>(&error);
  std::snprintf(last_error, sizeof last_error, "%s",
                no_memory ? "not enough memory" : error.what());
  return kFailed;
}

}  // namespace lt

// The whole C ABI: everything else is reached through a record's entry point.
LT_EXPORT const lt::KernelRecord* lt_find_kernel(const char* name) noexcept {
  const auto found = lt::registry().kernels.find(name);
  return found == lt::registry().kernels.end() ? nullptr : found->second;
}

LT_EXPORT const char* lt_kernel_names() noexcept { return lt::registry().names.c_str(); }

LT_EXPORT const char* lt_last_error() noexcept { return lt::last_error; }
