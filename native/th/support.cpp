#include "th/support.h"

#include <atomic>

extern "C" const char* lt_last_error() noexcept;

namespace lt::th {
namespace {

bool fits(const char* signature, const char* codes) {
  for (; *signature && *codes; ++signature, ++codes) {
    const bool is_pointer = (*signature >= 'A' && *signature <= 'Z') || *signature == 's';
    if (*codes != (is_pointer ? 'p' : *signature)) return false;
  }
  return *signature == *codes;
}

}  // namespace

void hold(void* object) {
  if (object) run("user_retain", object);
}

void let_go(void* object) {
  if (object) run("user_free", object);
}

Shape list(const THLongStorage* numbers) {
  if (!numbers) return {};
  const Storage& source = storage(numbers);
  require(source.type == LT_LONG, "expected a LongStorage");
  return {static_cast<const int64_t*>(source.elements()), source.size};
}

Shape sizes_only(const Shape& sizes) {
  const int64_t* end = std::find_if(sizes.begin(), sizes.end(), [](int64_t n) { return n <= 0; });
  return {sizes.begin(), end - sizes.begin()};
}

THDescBuff describe(const std::string& text) {
  THDescBuff buffer{};
  text.copy(buffer.str, sizeof buffer.str - 1);
  return buffer;
}

Entry entry_of(const char* kernel, const char* codes) {
  // Names are literals, so their addresses make a cache's key. Packages call from many threads.
  static std::atomic<const KernelRecord*> recent[509];
  auto& slot = recent[reinterpret_cast<uintptr_t>(kernel) % std::size(recent)];
  const KernelRecord* record = slot.load(std::memory_order_relaxed);
  if (!record || std::strcmp(record->name, kernel) != 0) {
    record = &find_kernel(kernel);
    slot.store(record, std::memory_order_relaxed);
  }
  require(fits(record->signature, codes), "the kernel ", kernel, " takes ", record->signature,
          ", not ", codes);
  return record->entry;
}

// Ctrl-C and a due collection stay pending until Lua runs again.
void require_success(int status) {
  if (status == kFailed) fail(lt_last_error());
}

}  // namespace lt::th
