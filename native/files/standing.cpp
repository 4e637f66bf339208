// How far stored functions are trusted (lua/torch/t7/functions.lua). This is one record for the
// whole process, since a function that is copied in memory may be read by another Lua state.
#include <atomic>
#include <mutex>
#include <string>
#include <unordered_map>

#include "core/kernel.h"

namespace lt {
namespace {

std::atomic<bool> files_are_trusted{false};

void stored_trust_files() { files_are_trusted = true; }
LT_KERNEL(stored_trust_files);

bool stored_files_are_trusted() { return files_are_trusted; }
LT_KERNEL(stored_files_are_trusted);

// The standing that this bytecode was first given, or 0. If it has none, it takes `proposed`.
int stored_standing(const char* bytecode, int length, int proposed) {
  static std::mutex lock;
  // Never destroyed: a worker may still be running when the process exits.
  static auto& standings = *new std::unordered_map<std::string, int>;
  std::string key(bytecode, length);
  const std::lock_guard guard(lock);
  if (proposed) return standings.try_emplace(std::move(key), proposed).first->second;
  const auto found = standings.find(key);
  return found == standings.end() ? 0 : found->second;
}
LT_KERNEL(stored_standing);

}  // namespace
}  // namespace lt
