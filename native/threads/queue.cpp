// Bounded queues of messages between threads, known by number and counted by their users.
#include <algorithm>
#include <deque>
#include <map>
#include <memory>

#include "core/kernel.h"
#include "threads/waiting.h"

namespace lt {
namespace {

constexpr int64_t kAnyone = 0;

enum Outcome : int { kNotYet = 0, kDone = 1, kClosed = 2 };

// lua/threads/channel.lua declares this too.
struct Message {
  Storage* contents;
  int64_t recipient, sender, job;
};

struct Queue {
  explicit Queue(int64_t capacity) : capacity(capacity) {}
  ~Queue() {
    for (const Message& message : messages) {
      if (message.contents) release(message.contents);
    }
  }

  bool has_room(int64_t recipient) { return held[recipient] < capacity; }

  const int64_t capacity;  // for each recipient
  int64_t users = 1;       // guarded by `registry_lock`
  std::mutex lock;
  std::condition_variable filled, drained;
  std::deque<Message> messages;
  std::map<int64_t, int64_t> held;  // by recipient
  int64_t taken = 0;
  bool closed = false;
};

std::mutex registry_lock;
int64_t last_id = 0;
auto& queues = *new std::map<int64_t, std::shared_ptr<Queue>>;

std::shared_ptr<Queue> find_queue(int64_t id, int64_t more_users = 0) {
  Guard guard(registry_lock);
  const auto found = queues.find(id);
  require(found != queues.end(), "there is no queue with the id ", id);
  const std::shared_ptr<Queue> queue = found->second;
  if ((queue->users += more_users) == 0) queues.erase(found);
  return queue;
}

int64_t queue_new(int64_t capacity) {
  require(capacity >= 1, "a queue must hold at least 1 job, got ", capacity);
  Guard guard(registry_lock);
  queues[++last_id] = std::make_shared<Queue>(capacity);
  return last_id;
}
LT_KERNEL(queue_new);

void queue_add_users(int64_t id, int64_t change) { find_queue(id, change); }
LT_KERNEL(queue_add_users);

// Waits end, and messages are neither given nor taken any more.
void queue_close(int64_t id) {
  const auto queue = find_queue(id);
  Guard guard(queue->lock);
  queue->closed = true;
  queue->filled.notify_all();
  queue->drained.notify_all();
}
LT_KERNEL(queue_close);

// A message without contents says that its sender has ended, and does not wait for room.
int queue_put(int64_t id, Storage* contents, int64_t recipient, int64_t sender, int64_t job) {
  const auto queue = find_queue(id);
  Guard guard(queue->lock);
  const auto ready = [&] { return queue->closed || !contents || queue->has_room(recipient); };
  if (!wait_until(guard, queue->drained, ready)) return kNotYet;
  if (queue->closed) return kClosed;
  queue->messages.push_back({contents ? retain(contents) : nullptr, recipient, sender, job});
  ++queue->held[recipient];
  guard.unlock();
  recipient == kAnyone ? queue->filled.notify_one() : queue->filled.notify_all();
  return kDone;
}
LT_KERNEL(queue_put);

// Takes the first message for anyone or for `recipient`, and with it a reference to its contents.
int queue_take(int64_t id, int64_t recipient, double seconds, void* out) {
  const auto queue = find_queue(id);
  Guard guard(queue->lock);
  auto next = queue->messages.end();
  const auto ready = [&] {
    next = std::find_if(queue->messages.begin(), queue->messages.end(), [&](const Message& m) {
      return m.recipient == kAnyone || m.recipient == recipient;
    });
    return queue->closed || next != queue->messages.end();
  };
  if (!wait_until(guard, queue->filled, ready, seconds)) return kNotYet;
  if (queue->closed) return kClosed;
  *static_cast<Message*>(out) = *next;
  --queue->held[next->recipient];
  ++queue->taken;
  queue->messages.erase(next);
  guard.unlock();
  queue->drained.notify_one();
  return kDone;
}
LT_KERNEL(queue_take);

// Writes the capacity, how many messages wait for `recipient`, and how many were ever put and
// taken.
void queue_counts(int64_t id, int64_t recipient, void* out) {
  const auto queue = find_queue(id);
  Guard guard(queue->lock);
  const int64_t put = queue->taken + static_cast<int64_t>(queue->messages.size());
  const int64_t counts[] = {queue->capacity, queue->held[recipient], put, queue->taken};
  std::memcpy(out, counts, sizeof counts);
}
LT_KERNEL(queue_counts);

}  // namespace
}  // namespace lt
