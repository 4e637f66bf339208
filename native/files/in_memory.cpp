// A file in a CharStorage. Scripts hold that storage too, so its size is read afresh each time.
#include <algorithm>

#include "files/device.h"

namespace lt {
namespace {

class MemoryDevice : public Device {
 public:
  MemoryDevice(Storage& storage, bool terminated)
      : storage_(retain(&storage)), terminator_(terminated) {}
  ~MemoryDevice() override { release(storage_); }

  int64_t read(void* data, int64_t count) override {
    count = std::min(count, size() - position_);
    if (count <= 0) return 0;
    std::memmove(data, bytes() + position_, count);
    position_ += count;
    return count;
  }

  int64_t write(const void* data, int64_t count) override {
    if (count == 0) return 0;
    position_ = std::min(position_, size());
    const int64_t end = checked_sum(position_, count);
    if (end > size()) {
      storage_->resize(end + terminator_);
      if (terminator_) bytes()[end] = 0;
    }
    std::memmove(bytes() + position_, data, count);
    position_ = end;
    return count;
  }

  int get() override { return position_ < size() ? bytes()[position_++] : EOF; }
  void unget(int byte) override { position_ -= byte != EOF; }
  int64_t position() override { return position_; }
  int64_t size() override { return std::max<int64_t>(storage_->size - terminator_, 0); }

  bool seek(int64_t position) override {
    if (position < 0 || position > size()) return false;
    position_ = position;
    return true;
  }

 private:
  uint8_t* bytes() const { return static_cast<uint8_t*>(storage_->elements()); }

  Storage* storage_;
  const int64_t terminator_;
  int64_t position_ = 0;
};

}  // namespace

std::unique_ptr<Device> open_memory(Storage& storage, bool terminated) {
  require(element_size(storage.type) == 1, "a file in memory needs a storage of bytes");
  return std::make_unique<MemoryDevice>(storage, terminated);
}

}  // namespace lt
