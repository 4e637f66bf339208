// The entries of a tds container. They lie outside any Lua state, so threads can share them, and
// belong to an empty storage, whose references keep them alive.
#include <map>
#include <memory>
#include <mutex>
#include <tuple>

#include "core/kernel.h"
#include "threads/releasing.h"

namespace lt {
namespace {

constexpr int kNil = 0;

// A key or a value as Lua passes it; lua/tds/entries.lua declares this too.
struct Cell {
  int kind;
  double number;
  const char* text;
  int64_t length;
  void* object;
};

struct Value {
  Value() = default;
  explicit Value(const Cell& cell)
      : kind(cell.kind),
        number(cell.number),
        text(cell.text, cell.length),
        object(cell.object ? retain_object(cell.object) : nullptr) {}

  // The text lasts until this thread's next read, and the caller gets a reference to the object.
  Cell read() const {
    thread_local std::string last_text;
    last_text = text;
    return {kind, number, last_text.data(), static_cast<int64_t>(text.size()),
            object ? retain_object(object.get()) : nullptr};
  }

  bool operator<(const Value& other) const {
    return std::tie(kind, number, text, object) <
           std::tie(other.kind, other.number, other.text, other.object);
  }

  struct Release {
    void operator()(void* held) const { release_in_turn(held); }
  };

  int kind = kNil;
  double number = 0;
  std::string text;
  std::unique_ptr<void, Release> object;
};

using Map = std::map<Value, Value>;

struct Entries {
  // Roughly what an entry takes, for Lua's collector to know.
  void count(const Map::value_type& entry, int sign) {
    const int64_t size = sizeof entry + entry.first.text.size() + entry.second.text.size();
    bytes += sign * size;
    count_bytes(sign * size);
  }
  ~Entries() { count_bytes(-bytes); }

  std::mutex lock;
  Map map;
  int64_t bytes = 0;
};

char entries_mark;  // its address is the owner of every block of entries

Entries& entries_of(const Storage& owner) {
  require(owner.block() && owner.block()->owner == &entries_mark, "not a tds container");
  return *reinterpret_cast<Entries*>(owner.block()->data);
}

void entries_make(Storage& owner) {
  const auto discard = [](Block& block) { delete reinterpret_cast<Entries*>(block.data); };
  Block* block = Block::adopt(new Entries, 0, discard, &entries_mark);
  owner.point_to(block, block->data, 0, false);
}
LT_KERNEL(entries_make);

int64_t entries_count(const Storage& owner) {
  Entries& entries = entries_of(owner);
  std::lock_guard<std::mutex> guard(entries.lock);
  return entries.map.size();
}
LT_KERNEL(entries_count);

// `cells` is a key and then a value, here and below. Setting nil removes the entry.
void entries_set(const Storage& owner, void* cells) {
  Entries& entries = entries_of(owner);
  Value key(static_cast<Cell*>(cells)[0]), value(static_cast<Cell*>(cells)[1]);
  Map::node_type old;  // outlives the guard, since freeing a tensor may wait for Python's GIL
  std::lock_guard<std::mutex> guard(entries.lock);
  if (const auto found = entries.map.find(key); found != entries.map.end()) {
    entries.count(*found, -1);
    old = entries.map.extract(found);
  }
  if (value.kind == kNil) return;
  entries.count(*entries.map.emplace(std::move(key), std::move(value)).first, +1);
}
LT_KERNEL(entries_set);

// Gives the key's value or, with `next_key`, the key that follows it.
void entries_get(const Storage& owner, void* cells, bool next_key) {
  Entries& entries = entries_of(owner);
  const Value key(static_cast<Cell*>(cells)[0]);
  std::lock_guard<std::mutex> guard(entries.lock);
  const auto found = next_key ? entries.map.upper_bound(key) : entries.map.find(key);
  Cell& result = static_cast<Cell*>(cells)[1];
  result = found == entries.map.end() ? Cell{} : (next_key ? found->first : found->second).read();
}
LT_KERNEL(entries_get);

}  // namespace
}  // namespace lt
